use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use relweave_plugin::{Progress, Stage};

/// A job's progress on standard error, where that is a terminal.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:7} {wide_bar} {pos}/{len} {elapsed}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(
            ProgressBar::new(0)
                .with_style(style)
                .with_finish(ProgressFinish::AndClear),
        )
    }
}

impl Progress for Bar {
    fn begin(&self, stage: Stage, steps: usize) {
        self.0.set_position(0);
        self.0.set_length(steps as u64);
        self.0.set_message(stage.to_string());
    }

    fn advance(&self, steps: usize) -> Result<(), relweave_engine::Error> {
        self.0.inc(steps as u64);
        Ok(())
    }
}
