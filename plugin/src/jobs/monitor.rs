//! Publishes a running job's progress in its record, and stops the job when the record says so.
//! It has its own thread, because the job's threads may hold a snapshot, and then cannot write.

use super::record::Record;
use crate::error::Result;
use crate::store_writer::StoreWriter;
use crate::terms::rw;
use crate::watchdog::Watchdog;
use parking_lot::Mutex;
use relweave_engine::{Progress, Stage};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(200);

#[derive(Clone, Copy)]
struct Position {
    stage: Stage,
    done: usize,
    steps: usize,
}

impl Position {
    fn start(stage: Stage, steps: usize) -> Self {
        Self {
            stage,
            done: 0,
            steps,
        }
    }
}

pub struct Monitor<'a> {
    store_writer: &'a StoreWriter,
    record: &'a Record,
    watchdog: &'a Watchdog,
    position: Mutex<Position>,
}

impl<'a> Monitor<'a> {
    pub fn new(store_writer: &'a StoreWriter, record: &'a Record, watchdog: &'a Watchdog) -> Self {
        Self {
            store_writer,
            record,
            watchdog,
            position: Mutex::new(Position::start(Stage::Read, 0)),
        }
    }

    /// Runs `work`, and meanwhile updates the record at each tick.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    // An error here is ignored: the job's own writes will meet it too, and report
                    // it.
                    _ = self.tick();
                }
            });
            work()
        })
    }

    fn tick(&self) -> Result<()> {
        self.store_writer.write(|transaction| {
            let status = self.record.status(transaction)?;
            if status.is_none_or(|status| status == rw::CANCELLED)
                || self.record.says(transaction, rw::REQUEST, rw::UNDO)?
            {
                self.watchdog.token().cancel();
                return Ok(());
            }
            let Position { stage, done, steps } = *self.position.lock();
            let share = done as f32 / steps.max(1) as f32;
            self.record.set_progress(transaction, stage, share)
        })
    }
}

impl Progress for Monitor<'_> {
    fn begin(&self, stage: Stage, steps: usize) {
        *self.position.lock() = Position::start(stage, steps);
    }

    fn advance(&self, steps: usize) -> Result<(), relweave_engine::Error> {
        self.position.lock().done += steps;
        self.watchdog.advance(steps)
    }
}
