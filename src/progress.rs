use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;
use relweave_plugin::{Progress, Stage};
use std::time::Instant;

/// Shows a job's progress on standard error, if that is a terminal.
pub struct Bar {
    bar: ProgressBar,
    /// When each stage began.
    stages: Mutex<Vec<(Stage, Instant)>>,
}

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:7} {wide_bar} {pos}/{len} {elapsed}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        // Log lines would break the bar up.
        let bar = if tracing::enabled!(tracing::Level::INFO) {
            ProgressBar::hidden()
        } else {
            ProgressBar::new(0)
        };
        Self {
            bar: bar.with_style(style).with_finish(ProgressFinish::AndClear),
            stages: Mutex::default(),
        }
    }

    /// The seconds that each stage took. Call it as soon as the last stage has ended.
    pub fn timings(self, started: Instant) -> String {
        let stages = self.stages.into_inner();
        let starts = [("start".into(), started)].into_iter().chain(
            stages
                .iter()
                .map(|&(stage, time)| (stage.to_string(), time)),
        );
        let ends = stages.iter().map(|&(_, time)| time).chain([Instant::now()]);
        let parts = starts
            .zip(ends)
            .map(|((name, start), end)| format!("{name} {:.2}", (end - start).as_secs_f32()));
        format!("seconds: {}", parts.collect::<Vec<_>>().join(", "))
    }
}

impl Progress for Bar {
    fn begin(&self, stage: Stage, steps: usize) {
        self.stages.lock().push((stage, Instant::now()));
        self.bar.set_position(0);
        self.bar.set_length(steps as u64);
        self.bar.set_message(stage.to_string());
    }

    fn advance(&self, steps: usize) -> Result<(), relweave_engine::Error> {
        self.bar.inc(steps as u64);
        Ok(())
    }
}
