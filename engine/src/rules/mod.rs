//! The rules stage: LogiRE's scorer (Ru et al. 2021) turns scored triples and the user's triples into
//! facts, each with a confidence and its best chains. Rules run once, never on their own results.
//!
//! - A *rule* such as `country <- birthplace/country` has a relation as its *head* and a path of
//!   relations as its *body*. Each step of the body is an *atom*.
//! - A *known* triple is one in the user's graph. A *scored triple* is one that the network (LGCR)
//!   read in the text.
//! - A *premise* is a known triple, or a scored triple whose score is high enough.
//! - A *chain* is a path of premises that matches a rule's body.
//! - A *hypothesis* is a triple that the text or a chain supports. It becomes a *fact* if its
//!   confidence is high enough.
//!
//! `table` holds the rules and their weights, `chains` finds the best chains, `hypotheses` collects
//! the support for each triple, and `facts` scores that support.

mod chains;
mod facts;
mod hypotheses;
mod table;

pub use crate::plan::Setting;
pub use chains::{Atom, BodyTrie, Chain, Edge, LONGEST_BODY, MAX_FAN_OUT, Premise, PremiseGraph};
pub(crate) use facts::FactCriteria;
pub use facts::{Derivation, Fact};
pub use hypotheses::{Hypothesis, HypothesisFinder, PREMISE_SCORE, PremiseSource, RuleMatch, Step};
pub use table::{Rule, RuleTable, Weights};

#[cfg(test)]
mod tests;
