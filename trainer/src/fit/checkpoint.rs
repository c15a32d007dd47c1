//! A folder with the parameters after each finished stage, and the state of the running one.
//! Each file is written whole and then renamed, so a killed run leaves the last good one.

use super::optimizer::Optimizer;
use crate::parameters::{Parameters, WORDS};
use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor, safetensors};
use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

const MOMENTS: &str = "moments:";
const STEP: &str = "step:";

pub struct Checkpoints {
    folder: PathBuf,
    _lock: File,
}

pub struct State {
    pub weights: Vec<(String, Tensor)>,
    pub optimizer: Optimizer,
    /// The next step of the stage.
    pub step: usize,
}

impl Checkpoints {
    /// `run` stands for the data and settings. A folder from another run is refused.
    pub fn open(folder: &Path, run: &str) -> Result<Self> {
        let place = folder.display();
        fs::create_dir_all(folder).with_context(|| format!("cannot create {place}"))?;
        let lock = File::create(folder.join("lock"))
            .with_context(|| format!("cannot write to {place}"))?;
        ensure!(
            lock.try_lock().is_ok(),
            "another run is using {place}; wait for it, or give another --checkpoints"
        );
        let name = folder.join("run");
        if !name.exists() {
            fs::write(&name, run)?;
        }
        ensure!(
            fs::read_to_string(name)? == run,
            "{place} holds checkpoints of a run with other data or settings; delete it, or give another --checkpoints"
        );
        Ok(Self {
            folder: folder.into(),
            _lock: lock,
        })
    }

    fn path(&self, stage: usize, finished: bool) -> PathBuf {
        self.folder.join(format!(
            "stage-{}{}.safetensors",
            stage + 1,
            if finished { "" } else { ".running" }
        ))
    }

    pub fn is_finished(&self, stage: usize) -> bool {
        self.path(stage, true).exists()
    }

    pub fn save_running(
        &self,
        stage: usize,
        parameters: &Parameters,
        optimizer: &Optimizer,
        step: usize,
    ) -> Result<()> {
        let mut extra = HashMap::from([(STEP.into(), Tensor::new(step as i64, &Device::Cpu)?)]);
        for (name, moments) in &optimizer.moments {
            extra.insert(
                format!("{MOMENTS}{name}"),
                Tensor::new(&moments[..], &Device::Cpu)?,
            );
        }
        self.save(&self.path(stage, false), parameters, extra)
    }

    pub fn save_finished(&self, stage: usize, parameters: &Parameters) -> Result<()> {
        self.save(&self.path(stage, true), parameters, HashMap::new())?;
        _ = fs::remove_file(self.path(stage, false));
        Ok(())
    }

    fn save(
        &self,
        path: &Path,
        parameters: &Parameters,
        mut tensors: HashMap<String, Tensor>,
    ) -> Result<()> {
        tensors.extend(
            parameters
                .all()
                .into_iter()
                .filter(|(name, _)| name != WORDS),
        );
        let draft = self.folder.join("draft");
        safetensors::save(&tensors, &draft)
            .with_context(|| format!("cannot write {}", draft.display()))?;
        File::open(&draft)?.sync_all()?;
        Ok(fs::rename(draft, path)?)
    }

    pub fn load(&self, stage: usize, finished: bool) -> Result<Option<State>> {
        let path = self.path(stage, finished);
        if !path.exists() {
            return Ok(None);
        }
        let mut state = State {
            weights: Vec::new(),
            optimizer: Optimizer::default(),
            step: 0,
        };
        let tensors = safetensors::load(&path, &Device::Cpu);
        for (name, tensor) in
            tensors.with_context(|| format!("{} is damaged; delete it", path.display()))?
        {
            match name.strip_prefix(MOMENTS) {
                Some(name) => {
                    _ = state
                        .optimizer
                        .moments
                        .insert(name.into(), tensor.to_vec1()?)
                }
                None if name == STEP => state.step = tensor.to_scalar::<i64>()?.try_into()?,
                None => state.weights.push((name, tensor)),
            }
        }
        Ok(Some(state))
    }
}
