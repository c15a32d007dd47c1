//! The models that a plugin may use. Each is opened and started when it is first needed.

use crate::error::{Error, Result};
use parking_lot::Mutex;
use relweave_engine::model::{Manifest, Relation};
use relweave_engine::{Device, Engine, Model};
use std::sync::Arc;

/// The name of the model that is built into the program.
pub const BUILT_IN: &str = "default";

struct Entry {
    name: String,
    /// None for the built-in one.
    model: Option<Model>,
    engine: Mutex<Option<Arc<Engine>>>,
}

pub struct Models {
    entries: Vec<Entry>,
    device: Device,
}

impl Models {
    /// The first model is the default. The built-in one comes last, so it is the default only if no
    /// other is given.
    pub fn new(given: Vec<(String, Model)>, device: Device) -> Self {
        let all = given
            .into_iter()
            .map(|(name, model)| (name, Some(model)))
            .chain([(BUILT_IN.into(), None)]);
        Self {
            entries: all
                .map(|(name, model)| Entry {
                    name,
                    model,
                    engine: Mutex::default(),
                })
                .collect(),
            device,
        }
    }

    /// The engine of the model of that name, or else of the default one.
    pub fn engine(&self, name: Option<&str>) -> Result<Arc<Engine>> {
        let entry = self
            .entries
            .iter()
            .find(|entry| name.is_none_or(|name| entry.name == name))
            .ok_or_else(|| {
                let names: Vec<&str> = self.entries.iter().map(|entry| &*entry.name).collect();
                Error::Invalid(format!(
                    "there is no model {:?}; relweave was started with {names:?}",
                    name.unwrap_or_default()
                ))
            })?;
        let mut engine = entry.engine.lock();
        if let Some(engine) = &*engine {
            return Ok(engine.clone());
        }
        let model = entry
            .model
            .clone()
            .map_or_else(Model::built_in, Ok)
            .map_err(relweave_engine::Error::from)?;
        Ok(engine
            .insert(Arc::new(Engine::new(model, self.device)?))
            .clone())
    }

    /// The relations of all models.
    pub fn relations(&self) -> Result<Vec<Relation>> {
        let mut relations = Manifest::built_in()
            .map_err(relweave_engine::Error::from)?
            .relations;
        relations.extend(
            self.entries
                .iter()
                .flat_map(|entry| &entry.model)
                .flat_map(|model| model.manifest().relations.clone()),
        );
        Ok(relations)
    }
}
