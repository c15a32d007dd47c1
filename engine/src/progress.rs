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

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Watches a job from any of its threads. `()` watches nothing.
pub trait Progress: Sync {
    /// A stage of this many steps begins.
    fn begin(&self, _stage: Stage, _steps: usize) {}

    /// Returning [`Error::Cancelled`] stops the job.
    fn advance(&self, _steps: usize) -> Result<(), Error> {
        Ok(())
    }
}

impl Progress for () {}
