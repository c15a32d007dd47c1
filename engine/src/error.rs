use std::path::PathBuf;

/// Why a model could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    #[error("cannot use the model in {}: {cause}", folder.display())]
    InFolder {
        folder: PathBuf,
        cause: Box<ModelError>,
    },
    #[error("cannot read {}: {cause}. A model is a folder that `relweave-train` wrote", path.display())]
    Unreadable {
        path: PathBuf,
        cause: std::io::Error,
    },
    #[error("the model's {file} is damaged: {cause}. Copy or train the model again")]
    Damaged { file: &'static str, cause: String },
    #[error("the model's rules.txt has an error on line {line}: {cause}")]
    Rule { line: usize, cause: String },
    #[error(
        "the model has format {found}, and this relweave reads up to format {known}. Upgrade relweave"
    )]
    Newer { found: u32, known: u32 },
}

/// Why the engine could not start or finish.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(
        "ONNX Runtime is not installed. Run `relweave setup`, or set ORT_DYLIB_PATH to the library"
    )]
    RuntimeMissing,
    #[error("ONNX Runtime does not start: {0}. Run `relweave setup`, or correct ORT_DYLIB_PATH")]
    RuntimeBroken(String),
    #[error(
        "this model cannot read relations from their descriptions. Use the built-in model, or one that was trained from it"
    )]
    CannotDescribe,
    /// The string says what is missing, and how to get it.
    #[error("CUDA does not work here: {0}. To go without it, use --device cpu")]
    Cuda(String),
    #[error("ONNX Runtime failed: {0}")]
    Inference(String),
    #[error("the model ran out of memory: {0}. Free some, or use another --device")]
    OutOfMemory(String),
    #[error("cannot keep vectors in a temporary file: {0}. Set TMPDIR to a folder with more room")]
    Spill(std::io::Error),
    #[error("the tokenizer failed: {0}")]
    Tokenizer(tokenizers::Error),
    #[error("the job was cancelled")]
    Cancelled,
}

impl<R> From<ort::Error<R>> for Error {
    fn from(error: ort::Error<R>) -> Self {
        // ONNX Runtime has no error code for running out of memory, so this looks for the messages
        // of its allocator, of CUDA and of cuBLAS.
        let signs = [
            "Failed to allocate memory",
            "out of memory",
            "CUBLAS failure 3:",
        ];
        match error.to_string() {
            cause if signs.iter().any(|sign| cause.contains(sign)) => Self::OutOfMemory(cause),
            cause => Self::Inference(cause),
        }
    }
}
