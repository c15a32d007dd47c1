//! The write stage: makes the store say what a run found, by adding and removing the difference.
//!
//! Its words, of which `docs/vocabulary.md` has a picture:
//!
//! - A *claim* is a fact from the engine, with its numbers turned into RDF terms. Its predicate is
//!   one of the user's properties that stand for the fact's relation.
//! - A *statement* is the provenance node that stands for a triple.
//! - A *support* is one job's reason for a statement, or a person's acceptance of it.
//! - A *reading* is the set of sentences that the model took a statement from.
//! - A *derivation*, or *chain*, is a rule with its premises. A premise is a reading or a triple of
//!   the user's.
//! - A *version* is a document as a run saw it: a hash of its text and of its entities.
//!
//! `writer` is the entry point. `claims`, `passages` and `support` build the nodes, and `placement`
//! puts triples in their graphs. `upkeep` and `quotes` find what no longer holds, and `withdraw`
//! removes it. `functional` chooses the one value of a functional property, and `moves` counts the
//! triples that entered or left a graph, for the run's summary.

pub mod claims;
pub mod functional;
pub mod job_matcher;
pub mod moves;
pub mod node;
pub mod ownership;
pub mod passages;
pub mod placement;
pub mod quotes;
pub mod review;
pub mod support;
mod text_query;
mod upkeep;
mod versions;
pub mod withdraw;
mod writer;

pub use writer::{Changes, Mode, Writer, withdraw_in_batches};
