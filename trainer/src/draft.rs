//! A *draft* is a model whose files are still in memory. It can be changed, run or saved.

use crate::learner::Learner;
use crate::onnx;
use crate::parameters::Parameters;
use anyhow::{Context, Result, anyhow};
use relweave_engine::link::Lexicon;
use relweave_engine::model::{Decision, FORMAT, Kind, Manifest, Relation, files, sha256};
use relweave_engine::reason::LOWEST_SCORE;
use relweave_engine::rules::RuleTable;
use relweave_engine::{Device, Engine, Model};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

pub struct Draft {
    pub manifest: Manifest,
    pub rules: RuleTable,
    checked: BTreeMap<&'static str, Arc<[u8]>>,
}

impl Draft {
    /// Exports the network. The draft has no rules, a gate that every pair passes, and a threshold
    /// at score 0.
    pub fn new(learner: &Learner, parameters: &Parameters) -> Result<Self> {
        Self::exported(learner, onnx::export(parameters, learner.shape, false)?)
    }

    /// As [`Self::new`], but the weights are not quantised.
    pub fn exact(learner: &Learner, parameters: &Parameters) -> Result<Self> {
        Self::exported(learner, onnx::export(parameters, learner.shape, true)?)
    }

    fn exported(learner: &Learner, mut files: Vec<(&'static str, Vec<u8>)>) -> Result<Self> {
        let Learner { encoder, shape, .. } = learner;
        let tokenizer = encoder
            .tokenizer
            .to_string(false)
            .map_err(|error| anyhow!(error))?;
        files.push((files::TOKENIZER, tokenizer.into()));
        let mut draft = Self::of_files(files, &learner.relations, &learner.lexicon);
        draft.manifest = Manifest {
            kind: shape.kind,
            encoder: encoder.name.clone(),
            network: serde_json::to_value(shape)?,
            framing: Some(encoder.framing),
            described: learner.described,
            ..draft.manifest
        };
        Ok(draft)
    }

    /// A model with no network, and no rules yet.
    pub fn without_network(relations: &[Relation], lexicon: &Lexicon) -> Self {
        Self::of_files(Vec::new(), relations, lexicon)
    }

    pub fn copy_of(model: &Model) -> Self {
        let manifest = Manifest {
            format: FORMAT,
            ..model.manifest().clone()
        };
        let own = files::CHECKED
            .into_iter()
            .filter(|name| manifest.files.contains_key(*name));
        Self {
            checked: own.map(|name| (name, model.file(name))).collect(),
            rules: model.rules().clone(),
            manifest,
        }
    }

    fn of_files(
        mut checked: Vec<(&'static str, Vec<u8>)>,
        relations: &[Relation],
        lexicon: &Lexicon,
    ) -> Self {
        checked.push((files::LEXICON, lexicon.to_text().into()));
        let manifest = Manifest {
            format: FORMAT,
            kind: Kind::Rules,
            encoder: "rules".into(),
            network: serde_json::Value::Null,
            framing: None,
            described: None,
            decision: Decision {
                gate: LOWEST_SCORE,
                threshold: 0.5,
                threshold_without_rules: 0.5,
                sure_threshold: None,
                scale: 1.0,
                shift: 0.0,
            },
            files: checked
                .iter()
                .map(|(name, bytes)| ((*name).into(), sha256(bytes)))
                .collect(),
            relations: relations.to_vec(),
            dropped_relations: Vec::new(),
        };
        let checked = checked
            .into_iter()
            .map(|(name, bytes)| (name, bytes.into()))
            .collect();
        Self {
            manifest,
            rules: RuleTable::scaled(relations.len(), 1.0, 0.0),
            checked,
        }
    }

    fn files(&self) -> Result<BTreeMap<&'static str, Arc<[u8]>>> {
        let mut all = self.checked.clone();
        all.insert(
            files::MANIFEST,
            (serde_json::to_string_pretty(&self.manifest)? + "\n")
                .into_bytes()
                .into(),
        );
        all.insert(
            files::RULES,
            self.rules
                .to_text(&self.manifest.relations)
                .into_bytes()
                .into(),
        );
        Ok(all)
    }

    pub fn model(&self) -> Result<Model> {
        let files = self.files()?;
        Ok(Model::from_files(|name| Ok(files[name].clone()))?)
    }

    /// An engine that runs the int8 graphs as users do, so that the thresholds chosen on dev are
    /// right for them.
    pub fn engine(&self) -> Result<Engine> {
        Ok(Engine::new(self.model()?, Device::Cpu)?)
    }

    /// Writes the model and its report `pages`. The folder appears whole or not at all.
    pub fn save(&self, folder: &Path, pages: [(&'static str, String); 2]) -> Result<()> {
        let write = move || -> Result<()> {
            let folder = std::path::absolute(folder)?;
            let parent = folder.parent().context("it has no parent folder")?;
            fs::create_dir_all(parent)?;
            let scratch = tempfile::tempdir_in(parent)?;
            let draft = scratch.path().join("model");
            fs::create_dir(&draft)?;
            for (name, bytes) in self
                .files()?
                .into_iter()
                .chain(pages.map(|(name, page)| (name, page.into_bytes().into())))
            {
                let mut file = File::create(draft.join(name))?;
                file.write_all(&bytes)?;
                file.sync_all()?;
            }
            Ok(fs::rename(draft, folder)?)
        };
        write().with_context(|| format!("cannot write the model to {}", folder.display()))
    }
}
