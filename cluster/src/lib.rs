//! Divides one job into *parts*, for a cluster that schedules, shuffles and retries.
//!
//! A job is a fixed sequence of [`Step`]s. A [`Task`] runs one step on one part: it receives the
//! messages that earlier steps sent to that part, and sends messages to any part. It is a pure
//! function of them, so it may be run again. Together the tasks write the quads that one process would.
//!
//! Every node, document, entity and pair has one part that *owns* it. A task that needs something
//! from another part sends a request to the owner, and a later step answers it.
//!
//! The steps call the code of the plugin and the engine, and only decide what is sent where.
//! `messages.rs` lists the steps and all messages. What the read stage needs from the graph is
//! declared beside each reader in the plugin, and `needs.rs` routes triples by those declarations.

mod documents;
mod examples;
mod exchange;
mod messages;
mod needs;
mod output;
mod plan;
mod postings;
mod premises;
mod reason;
mod rules;
mod run;
mod schema;
mod scope;
mod selection;
mod step;
mod table;
mod tally;
mod task;
mod wire;
mod write;

pub use step::Step;
pub use tally::Tally;
pub use task::{SPLIT_ABOVE, Task};
pub use wire::{Frame, frames};
