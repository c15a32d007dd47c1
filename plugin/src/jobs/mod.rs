//! The queue of jobs that SPARQL starts. Its whole state is in `rw:jobs`, so it outlives the
//! process.
//!
//! A job's *record* is its node in that graph. A *following* job (`rw:follow true`) is queued again
//! by every write. `dispatch` queues jobs, `execution` takes one through a run, and `queue` does
//! that for all that wait.

mod dispatch;
mod execution;
mod monitor;
mod naming;
mod options;
mod queue;
mod record;

pub use dispatch::{Followers, dispatch, faults};
pub use queue::Ended;
pub use record::Record;
