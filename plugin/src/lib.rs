#![doc = include_str!("../README.md")]

#[doc(hidden)]
pub mod arguments;
mod caches;
mod change;
#[doc(hidden)]
pub mod cluster;
mod error;
mod explain;
pub mod format;
mod job;
mod jobs;
pub mod limits;
mod models;
mod plugin;
mod prepared;
mod read;
mod review;
mod run;
mod schema;
#[doc(hidden)]
pub mod scratch;
mod sparql;
mod store_writer;
mod summary;
pub mod terms;
#[doc(hidden)]
pub mod training;
mod watch;
mod write;

pub use change::Change;
pub use error::{Error, Result};
pub use explain::{Explanation, explain};
pub use job::Job;
pub use jobs::{Ended, Worker};
pub use plugin::{Relweave, Settings};
pub use read::entities::value_literal;
pub use relweave_engine::{Device, Model, Progress, Stage};
pub use schema::Vocabulary;
pub use sparql::SparqlOptions;
pub use sparql::evaluation::check_query;
pub use summary::{Notice, Notices, Summary};
