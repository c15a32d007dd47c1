//! The queue of jobs that SPARQL starts. Its whole state is in `rw:jobs`, so it outlives the
//! process.
//!
//! A job's *record* is its node in that graph. A *following* job (`rw:follow true`) is queued again
//! by every write. `dispatch` queues jobs, `execution` runs one, and `queue` runs the waiting jobs
//! until none is left.
//!
//! [`Followers`] holds the following jobs' options as they were before a write. [`faults`] gives a
//! message for each request in `rw:jobs` that cannot be carried out, and [`Ended`] is a job's result.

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
