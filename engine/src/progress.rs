use crate::error::Error;
use std::fmt;

/// The stages of a job, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Read,
    Link,
    Plan,
    Encode,
    Reason,
    Rules,
    Write,
}

impl Stage {
    /// Roughly what share of the whole job is done, when `share` of this stage is.
    pub fn overall(self, share: f32) -> f32 {
        const STARTS: [f32; 8] = [0.0, 0.03, 0.06, 0.08, 0.7, 0.85, 0.9, 1.0];
        let (start, end) = (STARTS[self as usize], STARTS[self as usize + 1]);
        start + (end - start) * share.min(1.0)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Receives a job's progress, from any of its threads. `()` ignores it.
pub trait Progress: Sync {
    /// Called when a stage begins, with its number of steps.
    fn begin(&self, _stage: Stage, _steps: usize) {}

    /// Called as steps are worked on. Returning [`Error::Cancelled`] stops the job.
    fn advance(&self, _steps: usize) -> Result<(), Error> {
        Ok(())
    }
}

impl Progress for () {}
