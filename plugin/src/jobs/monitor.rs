//! Publishes a running job's progress in its record, and stops the job when the record says so.
//! It has its own thread, because the job's threads may hold a snapshot, and then cannot write.

use super::record::Record;
use crate::error::Result;
use crate::gate::{Gate, lock};
use crate::terms::rw;
use crate::write::node::decimal;
use oxigraph::model::Literal;
use oxigraph::sparql::CancellationToken;
use relweave_engine::{Progress, Stage};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(200);

pub struct Monitor<'a> {
    gate: &'a Gate,
    record: &'a Record,
    stopping: &'a AtomicBool,
    pub token: CancellationToken,
    /// The stage, its steps done, and all its steps.
    state: Mutex<(Stage, usize, usize)>,
}

impl<'a> Monitor<'a> {
    pub fn watch<T>(
        gate: &'a Gate,
        record: &'a Record,
        stopping: &'a AtomicBool,
        work: impl FnOnce(&Self) -> T,
    ) -> T {
        let monitor = &Self {
            gate,
            record,
            stopping,
            token: CancellationToken::new(),
            state: Mutex::new((Stage::Read, 0, 0)),
        };
        std::thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    // If the store fails, so will the job's own writes, and they say why.
                    _ = monitor.tick();
                }
            });
            work(monitor)
        })
    }

    fn tick(&self) -> Result<()> {
        if self.stopping.load(Relaxed) {
            self.token.cancel();
            return Ok(());
        }
        self.gate.write(|transaction| {
            let status = self.record.status(transaction)?;
            if status.is_none_or(|status| status == rw::CANCELLED)
                || self.record.says(transaction, rw::REQUEST, rw::UNDO)?
            {
                self.token.cancel();
                return Ok(());
            }
            let (stage, done, steps) = *lock(&self.state);
            let progress = decimal(stage.overall(done as f32 / steps.max(1) as f32));
            self.record.replace(
                transaction,
                &[rw::STAGE, rw::PROGRESS],
                [
                    (rw::STAGE, Literal::from(stage.to_string()).into()),
                    (rw::PROGRESS, progress.into()),
                ],
            )
        })
    }
}

impl Progress for Monitor<'_> {
    fn begin(&self, stage: Stage, steps: usize) {
        *lock(&self.state) = (stage, 0, steps);
    }

    fn advance(&self, steps: usize) -> Result<(), relweave_engine::Error> {
        lock(&self.state).1 += steps;
        if self.token.is_cancelled() {
            Err(relweave_engine::Error::Cancelled)
        } else {
            Ok(())
        }
    }
}
