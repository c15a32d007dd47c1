//! The default model, which is compiled into the program.

use super::{Manifest, Model};
use crate::error::ModelError;

macro_rules! embedded {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../../../models/default/", $name)))),*]
    };
}

static FILES: [(&str, &[u8]); 11] = embedded!(
    "manifest.json",
    "rules.txt",
    "tokenizer.json",
    "ordinary-words.txt",
    "window.int8.onnx",
    "window.float.onnx",
    "local.onnx",
    "global.onnx",
    "description.onnx",
    "meaning.onnx",
    "weights.bin"
);

fn file(name: &str) -> &'static [u8] {
    FILES
        .iter()
        .find(|(own, _)| *own == name)
        .map_or(&[], |(_, bytes)| bytes)
}

impl Model {
    pub fn built_in() -> Result<Self, ModelError> {
        Self::from_files(|name| Ok(file(name).into()))
    }
}

impl Manifest {
    /// The built-in model's manifest, without the cost of opening the model.
    pub fn built_in() -> Result<Self, ModelError> {
        Self::parse(file(super::files::MANIFEST))
    }
}
