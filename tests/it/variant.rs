//! Copies of the built-in model that differ from it in a few settings.

use relweave_engine::model::files::{LEXICON, MANIFEST, RULES};
use relweave_engine::model::{Manifest, sha256};
use relweave_plugin::Model;
use std::fs;
use std::path::Path;

pub struct Variant {
    pub manifest: Manifest,
    pub rules: String,
    /// The ordinary words, one on a line.
    pub words: String,
}

fn built_in(file: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("models/default");
    fs::read(folder.join(file)).unwrap()
}

impl Variant {
    /// With 1, all that it finds is a candidate. With None, all is a fact.
    pub fn sure_from(threshold: Option<f32>) -> Self {
        let mut manifest = Manifest::built_in().unwrap();
        manifest.decision.sure_threshold = threshold;
        let [rules, words] =
            [RULES, LEXICON].map(|file| String::from_utf8(built_in(file)).unwrap());
        Self {
            manifest,
            rules,
            words,
        }
    }

    fn file(&self, name: &str) -> Vec<u8> {
        match name {
            MANIFEST => {
                let mut manifest = self.manifest.clone();
                let hash = sha256(self.words.as_bytes());
                manifest.files.insert(LEXICON.into(), hash);
                serde_json::to_vec(&manifest).unwrap()
            }
            RULES => self.rules.clone().into(),
            LEXICON => self.words.clone().into(),
            _ => built_in(name),
        }
    }

    pub fn model(&self) -> Model {
        Model::from_files(|name| Ok(self.file(name).into())).unwrap()
    }

    pub fn save(&self, folder: &Path) {
        fs::create_dir(folder).unwrap();
        let listed = self.manifest.files.keys().map(String::as_str);
        for name in listed.chain([MANIFEST, RULES]) {
            fs::write(folder.join(name), self.file(name)).unwrap();
        }
    }
}
