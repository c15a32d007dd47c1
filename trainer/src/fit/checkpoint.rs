//! A folder with the parameters after each finished stage, and the state of the running stage. Each
//! file is written whole and then renamed, so a killed run leaves the last good version.

use super::optimizer::Optimizer;
use crate::parameters::{Parameters, Weights};
use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor, safetensors};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Starts the name of each file that holds work.
const STAGE: &str = "stage-";
const MOMENTS: &str = "moments:";
const STEP: &str = "step:";
const DONE: &str = "done:";

pub struct Checkpoints {
    /// The time between two checkpoints of a running stage.
    pub(super) interval: Duration,
    folder: PathBuf,
    _lock: File,
}

#[derive(Default)]
pub struct State {
    pub optimizer: Optimizer,
    /// The next step of the stage.
    pub step: usize,
    /// The share of the stage that is done, by steps or by time.
    pub done: f32,
}

/// Whether a folder holds anything that a run could resume from.
fn has_work(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name().to_string_lossy().starts_with(STAGE))
}

/// A run that fails before it has saved anything leaves no folder.
impl Drop for Checkpoints {
    fn drop(&mut self) {
        if !has_work(&self.folder) {
            _ = self.remove();
        }
    }
}

impl Checkpoints {
    /// `run` is a hash of the data and settings, in hex. A folder with the work of another run is refused.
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
        let is_free = |earlier: &[u8]| {
            let is_hash = earlier.len() == run.len() && hex::decode(earlier).is_ok();
            earlier == run.as_bytes() || (is_hash && !has_work(folder))
        };
        ensure!(
            !name.exists() || is_free(&fs::read(&name)?),
            "{place} holds checkpoints of a run with other data or settings; delete it, or give another --checkpoints"
        );
        let checkpoints = Self {
            interval: Duration::from_secs(60),
            folder: folder.into(),
            _lock: lock,
        };
        checkpoints.write(&name, |draft| Ok(fs::write(draft, run)?))?;
        Ok(checkpoints)
    }

    /// Removes the checkpoints, and their folder unless it holds something else.
    pub fn remove(&self) -> Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if ["lock", "run", "draft"].contains(&&*name) || name.starts_with(STAGE) {
                fs::remove_file(entry.path())?;
            }
        }
        _ = fs::remove_dir(&self.folder);
        Ok(())
    }

    fn path(&self, stage: usize, finished: bool) -> PathBuf {
        self.folder.join(format!(
            "{STAGE}{}{}.safetensors",
            stage + 1,
            if finished { "" } else { ".running" }
        ))
    }

    pub fn is_finished(&self, stage: usize) -> bool {
        self.path(stage, true).exists()
    }

    pub(super) fn save_running(
        &self,
        stage: usize,
        parameters: &Parameters,
        state: &State,
    ) -> Result<()> {
        let mut extra = HashMap::from([
            (STEP.into(), Tensor::new(state.step as i64, &Device::Cpu)?),
            (DONE.into(), Tensor::new(state.done, &Device::Cpu)?),
        ]);
        for (name, moments) in &state.optimizer.moments {
            extra.insert(
                format!("{MOMENTS}{name}"),
                Tensor::new(&moments[..], &Device::Cpu)?,
            );
        }
        self.save(&self.path(stage, false), parameters, extra)
    }

    pub(super) fn save_finished(&self, stage: usize, parameters: &Parameters) -> Result<()> {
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
        tensors.extend(parameters.trained()?);
        self.write(path, |draft| Ok(safetensors::save(&tensors, draft)?))
    }

    /// Runs `work` and saves its result under `name`, or loads the result that an earlier run
    /// saved.
    pub fn kept<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let path = self.folder.join(name);
        if let Some(value) = fs::read(&path)
            .ok()
            .and_then(|bytes| postcard::from_bytes(&bytes).ok())
        {
            return Ok(value);
        }
        let value = work()?;
        self.write(&path, |draft| {
            Ok(fs::write(draft, postcard::to_stdvec(&value)?)?)
        })?;
        Ok(value)
    }

    fn write(&self, path: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let draft = self.folder.join("draft");
        write(&draft).with_context(|| format!("cannot write {}", draft.display()))?;
        File::open(&draft)?.sync_all()?;
        Ok(fs::rename(draft, path)?)
    }

    pub(super) fn load(&self, stage: usize, finished: bool) -> Result<Option<(Weights, State)>> {
        let path = self.path(stage, finished);
        if !path.exists() {
            return Ok(None);
        }
        let mut weights = Weights::new();
        let mut state = State::default();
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
                None if name == DONE => state.done = tensor.to_scalar()?,
                None => weights.push((name, tensor)),
            }
        }
        Ok(Some((weights, state)))
    }
}
