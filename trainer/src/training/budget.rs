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

    /// How long `work` takes. With no limit it is not done, and takes no time.
    pub fn time<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Duration> {
        if self.length.is_none() {
            return Ok(Duration::ZERO);
        }
        let began = Instant::now();
        work()?;
        Ok(began.elapsed())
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
