//! Divides the time that `--minutes` allows among the stages of a run.

use anyhow::{Result, ensure};
use std::time::{Duration, Instant};

/// The time that is always reserved for writing checkpoints and the model.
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

    /// Measures how long `work` takes. Without a time limit, `work` is skipped and the result is
    /// zero.
    pub fn time<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Duration> {
        if self.length.is_none() {
            return Ok(Duration::ZERO);
        }
        let began = Instant::now();
        work()?;
        Ok(began.elapsed())
    }

    /// Fails if no time is left for training, once `reserve` is set aside for all other remaining
    /// work.
    pub fn check(&self, reserve: Duration) -> Result<()> {
        let needed = self.began.elapsed() + reserve + MARGIN;
        ensure!(
            self.length.is_none_or(|length| needed < length),
            "reading and scoring this data take about {:.1} minutes, which leaves no time to train; give more --minutes",
            needed.as_secs_f32() / 60.0
        );
        Ok(())
    }

    /// The deadline of a stage that is `share` of the remaining training, with `reserve` set aside
    /// for other work.
    pub fn deadline(&self, share: f32, reserve: Duration) -> Option<Instant> {
        let left = self
            .length?
            .saturating_sub(self.began.elapsed() + reserve + MARGIN);
        Some(Instant::now() + left.mul_f32(share))
    }
}
