//! The files in a model's folder.

pub const MANIFEST: &str = "manifest.json";
pub const RULES: &str = "rules.txt";
pub const CARD: &str = "README.md";
pub const TOKENIZER: &str = "tokenizer.json";
/// The words that the linker takes for ordinary words and not for names.
pub const LEXICON: &str = "ordinary-words.txt";
/// The window graph for a CPU.
pub const WINDOW_INT8: &str = "window.int8.onnx";
/// The window graph for a GPU.
pub const WINDOW_FLOAT: &str = "window.float.onnx";
pub const LOCAL: &str = "local.onnx";
pub const GLOBAL: &str = "global.onnx";
pub const DESCRIPTION: &str = "description.onnx";
pub const MEANING: &str = "meaning.onnx";
/// The weights of all graphs, as ONNX external data.
pub const WEIGHTS: &str = "weights.bin";

/// The files whose hashes the manifest lists, if the model has them. Users may edit the other
/// files.
pub const CHECKED: [&str; 9] = [
    TOKENIZER,
    LEXICON,
    WINDOW_INT8,
    WINDOW_FLOAT,
    LOCAL,
    GLOBAL,
    DESCRIPTION,
    MEANING,
    WEIGHTS,
];
