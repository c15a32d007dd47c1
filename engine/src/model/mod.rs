//! A model: a manifest, ONNX graphs with their weights, a tokenizer and rules.

mod built_in;
pub mod files;
mod manifest;

pub use manifest::{Decision, DescribedDecision, FORMAT, Kind, Manifest, Relation};

use crate::error::ModelError;
use crate::link::Lexicon;
use crate::rules::RuleTable;
use files::{CHECKED, MANIFEST, RULES};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use tokenizers::Tokenizer;

#[derive(Clone)]
pub struct Model {
    id: String,
    manifest: Manifest,
    rules: RuleTable,
    lexicon: Lexicon,
    files: BTreeMap<&'static str, Arc<[u8]>>,
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl Model {
    pub fn open(folder: &Path) -> Result<Self, ModelError> {
        let read = |name| {
            let path = folder.join(name);
            std::fs::read(&path)
                .map(Arc::from)
                .map_err(|cause| ModelError::Unreadable { path, cause })
        };
        Self::from_files(read).map_err(|cause| ModelError::InFolder {
            folder: folder.into(),
            cause: cause.into(),
        })
    }

    /// Reads each file through `read`, and checks it against the manifest.
    pub fn from_files(
        read: impl Fn(&'static str) -> Result<Arc<[u8]>, ModelError>,
    ) -> Result<Self, ModelError> {
        let manifest = Manifest::parse(&read(MANIFEST)?)?;
        let rules = RuleTable::parse(&String::from_utf8_lossy(&read(RULES)?), &manifest.relations)?;
        let mut files = BTreeMap::new();
        for file in CHECKED.into_iter().filter(|file| manifest.needs(file)) {
            let bytes = read(file)?;
            if manifest.files.get(file) != Some(&sha256(&bytes)) {
                return Err(ModelError::Damaged {
                    file,
                    cause: "its hash is not the one in the manifest".into(),
                });
            }
            files.insert(file, bytes);
        }
        // The id is a hash of the parsed files, so line ends and comments do not change it.
        let content = serde_json::json!([manifest, rules.to_text(&manifest.relations)]);
        Ok(Self {
            id: sha256(content.to_string().as_bytes()),
            manifest,
            rules,
            lexicon: Lexicon::parse(&String::from_utf8_lossy(&files[files::LEXICON])),
            files,
        })
    }

    /// The same model, with more relations after its own. They have no rules.
    pub fn with_relations(&self, relations: Vec<Relation>) -> Self {
        let mut model = self.clone();
        let Decision { scale, shift, .. } = self.manifest.decision;
        model
            .rules
            .append(RuleTable::scaled(relations.len(), scale, shift));
        model.manifest.relations.extend(relations);
        model
    }

    /// A hash of everything that decides the model's results.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn rules(&self) -> &RuleTable {
        &self.rules
    }

    pub fn lexicon(&self) -> &Lexicon {
        &self.lexicon
    }

    /// The bytes of one of [`files::CHECKED`]. They are empty if the model lacks the file.
    pub fn file(&self, name: &str) -> Arc<[u8]> {
        self.files.get(name).cloned().unwrap_or_default()
    }

    pub fn tokenizer(&self) -> Result<Tokenizer, ModelError> {
        Tokenizer::from_bytes(self.file(files::TOKENIZER)).map_err(|error| ModelError::Damaged {
            file: files::TOKENIZER,
            cause: error.to_string(),
        })
    }
}
