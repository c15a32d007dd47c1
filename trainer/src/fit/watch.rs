//! Shows a stage's progress: a bar on a terminal, and a line now and then for logs.

use super::objective::Outcome;
use crate::metrics::Tally;
use indicatif::{HumanDuration, ProgressBar, ProgressFinish};
use std::time::Instant;

/// The lines printed in a stage, at most.
const LINES: u64 = 20;
const FEWEST_STEPS_IN_LINE: u64 = 20;

pub struct Watch<'a> {
    title: &'a str,
    bar: ProgressBar,
    steps: u64,
    since: Instant,
    articles: usize,
    loss: f32,
    tally: Tally,
}

impl<'a> Watch<'a> {
    pub fn new(title: &'a str, first: usize, steps: usize) -> Self {
        if first > 0 {
            eprintln!("{title}: resuming at step {first}");
        }
        let bar = ProgressBar::new(steps as u64)
            .with_position(first as u64)
            .with_finish(ProgressFinish::AndClear);
        Self {
            title,
            bar,
            steps: steps as u64,
            since: Instant::now(),
            articles: 0,
            loss: 0.0,
            tally: Tally::default(),
        }
    }

    pub fn step(&mut self, outcomes: &[Outcome], articles: usize) {
        self.bar.inc(1);
        self.articles += articles;
        for outcome in outcomes {
            self.loss += outcome.loss;
            self.tally.add(outcome.tally);
        }
        let step = self.bar.position();
        if step.is_multiple_of((self.steps / LINES).max(FEWEST_STEPS_IN_LINE)) || step == self.steps
        {
            let articles = std::mem::take(&mut self.articles) as f32;
            let line = format!(
                "{}: step {step} of {}, loss {:.1}, training F1 {:.1}, {:.1} articles a second, {} left",
                self.title,
                self.steps,
                std::mem::take(&mut self.loss) / articles,
                std::mem::take(&mut self.tally).f1(),
                articles / self.since.elapsed().as_secs_f32(),
                HumanDuration(self.bar.eta()),
            );
            self.bar.suspend(|| eprintln!("{line}"));
            self.since = Instant::now();
        }
    }
}
