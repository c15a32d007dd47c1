//! Shares out the time that `--minutes` gives.

use anyhow::{Result, ensure};
use std::time::{Duration, Instant};

/// For writing checkpoints and the model, whatever the data.
const MARGIN: Duration = Duration::from_secs(4);

pub struct Budget {
    began: Instant,
    length: Option<Duration>,
}

impl Budget {
    pub fn new(minutes: Option<f32>) -> Self {
        Self {
            began: Instant::now(),
            length: minutes.map(|minutes| Duration::from_secs_f32(60.0 * minutes)),
        }
    }

    pub fn minutes(&self) -> Option<f32> {
        self.length.map(|length| length.as_secs_f32() / 60.0)
    }

    /// Refuses a budget that leaves no time to train, beside the `reserve` for all other work to come.
    pub fn check(&self, reserve: Duration) -> Result<()> {
        let needed = self.began.elapsed() + reserve + MARGIN;
        ensure!(
            self.length.is_none_or(|length| needed < length),
            "reading and scoring this data take about {:.1} minutes, which leaves no time to train; give more --minutes",
            needed.as_secs_f32() / 60.0
        );
        Ok(())
    }

    /// When a stage must end that is this share of the training still to do.
    pub fn deadline(&self, share: f32, reserve: Duration) -> Option<Instant> {
        let left = self
            .length?
            .saturating_sub(self.began.elapsed() + reserve + MARGIN);
        Some(Instant::now() + left.mul_f32(share))
    }
}

pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let began = Instant::now();
    Ok((work()?, began.elapsed()))
}
