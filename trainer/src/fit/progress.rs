//! Shows a stage's progress: a bar on a terminal, and a line at intervals for logs.

use super::objective::Outcome;
use crate::metrics::Tally;
use indicatif::{HumanDuration, ProgressBar, ProgressFinish};
use std::time::{Duration, Instant};

const BETWEEN_LINES: Duration = Duration::from_secs(30);
const TICKS: f32 = 1000.0;

pub struct ProgressDisplay<'a> {
    title: &'a str,
    bar: ProgressBar,
    /// When the last line was printed, and how much was done by then.
    since: (Instant, f32),
    examples: usize,
    tokens: usize,
    loss: f32,
    tally: Tally,
}

impl<'a> ProgressDisplay<'a> {
    pub fn new(title: &'a str, done: f32) -> Self {
        if done > 0.0 {
            eprintln!("{title}: resuming at {:.0}%", 100.0 * done);
        }
        let bar = ProgressBar::new(TICKS as u64).with_finish(ProgressFinish::AndClear);
        Self {
            title,
            bar,
            since: (Instant::now(), done),
            examples: 0,
            tokens: 0,
            loss: 0.0,
            tally: Tally::default(),
        }
    }

    pub fn step(&mut self, outcomes: &[Outcome], done: f32) {
        self.bar.set_position((done * TICKS) as u64);
        for outcome in outcomes {
            self.examples += 1;
            self.tokens += outcome.tokens;
            self.loss += outcome.loss;
            self.tally.add(outcome.tally);
        }
        let elapsed = self.since.0.elapsed();
        if elapsed >= BETWEEN_LINES || done >= 1.0 {
            let left = elapsed.as_secs_f32() * (1.0 - done) / (done - self.since.1);
            let line = format!(
                "{}: {:.0}%, loss {:.1}, training F1 {:.1}, {:.0} tokens a second, {} left",
                self.title,
                100.0 * done,
                std::mem::take(&mut self.loss) / std::mem::take(&mut self.examples).max(1) as f32,
                std::mem::take(&mut self.tally).f1(),
                std::mem::take(&mut self.tokens) as f32 / elapsed.as_secs_f32(),
                HumanDuration(Duration::try_from_secs_f32(left).unwrap_or_default()),
            );
            self.bar.suspend(|| eprintln!("{line}"));
            self.since = (Instant::now(), done);
        }
    }

    pub fn end(self, taken: usize, planned: usize) {
        drop(self.bar);
        if taken < planned {
            eprintln!(
                "{}: the time ran out after {taken} of {planned} steps; more --minutes may give a better model",
                self.title
            );
        }
    }
}
