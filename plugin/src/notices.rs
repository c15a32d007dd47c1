//! What a job skipped or repaired in its input, counted by kind for its summary.

use oxigraph::model::{Term, Triple};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// Something that a job passed over or put right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Notice {
    ForeignText,
    NoText,
    RepairedMention,
    MisfitMention,
    OrphanMention,
    BlankEntity,
    ForeignName,
    PairWithoutPath,
    RuledOut,
    MissingGraph,
    OversizedText,
    PublicStatement,
    UnwritableProperty,
    UnlabelledRelation,
    UnreadDescription,
    UnwrittenOntology,
}

impl fmt::Display for Notice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::ForeignText => "texts skipped because they are not in English",
            Self::NoText => "selected documents skipped because they have no text",
            Self::RepairedMention => {
                "mentions repaired because their offsets were shifted, or not in code points"
            }
            Self::MisfitMention => "mentions skipped because their offsets do not fit their text",
            Self::OrphanMention => "mentions skipped because their document has no text",
            Self::UnwritableProperty => {
                "properties not written because the model has no relation for them"
            }
            Self::UnlabelledRelation => {
                "relations skipped because they have no English label, or no IRI"
            }
            Self::UnreadDescription => {
                "relations skipped because this model cannot read descriptions"
            }
            Self::UnwrittenOntology => {
                "properties of your ontology not written (`relweave relations` says why)"
            }
            Self::BlankEntity => "entities skipped because they are blank nodes",
            Self::RuledOut => "facts not written because a stated domain or range rules them out",
            Self::MissingGraph => "graphs to read that the store does not have",
            Self::OversizedText => "texts skipped because they are over the size limit",
            Self::PublicStatement => {
                "statements about properties skipped because they name only public vocabularies"
            }
            Self::ForeignName => "names skipped because they are not in English",
            Self::PairWithoutPath => {
                "asked pairs not read because no document or bridge joins them"
            }
        })
    }
}

/// A term as a notice shows it. A job's record keeps its notices after a text has been deleted, so
/// a notice never shows a literal's value.
pub(crate) fn mentioned(term: &Term) -> String {
    match term {
        Term::Literal(_) => "a literal".into(),
        node => node.to_string(),
    }
}

/// For each kind of notice, its number of cases, and the case that sorts first as an example.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notices(BTreeMap<Notice, (usize, String)>);

impl Notices {
    pub(crate) fn add(&mut self, notice: Notice, case: impl fmt::Display) {
        self.add_some(notice, 1, case.to_string());
    }

    #[doc(hidden)]
    pub fn add_pathless(&mut self, head: &Term, tail: &Term) {
        let [head, tail] = [head, tail].map(mentioned);
        self.add(Notice::PairWithoutPath, format_args!("{head} {tail}"));
    }

    pub(crate) fn add_ruled_out(&mut self, head: &Term, property: impl fmt::Display, tail: &Term) {
        let [head, tail] = [head, tail].map(mentioned);
        self.add(Notice::RuledOut, format_args!("{head} {property} {tail}"));
    }

    #[doc(hidden)]
    pub fn add_out_of_range(&mut self, triple: &Triple) {
        self.add_ruled_out(
            &triple.subject.clone().into(),
            &triple.predicate,
            &triple.object,
        );
    }

    #[doc(hidden)]
    pub fn absorb(&mut self, other: Self) {
        for (notice, (count, first)) in other.0 {
            self.add_some(notice, count, first);
        }
    }

    fn add_some(&mut self, notice: Notice, some: usize, case: String) {
        let (count, first) = self.0.entry(notice).or_insert_with(|| (0, case.clone()));
        *count += some;
        *first = case.min(std::mem::take(first));
    }

    pub fn count(&self, notice: Notice) -> usize {
        self.0.get(&notice).map_or(0, |&(count, _)| count)
    }
}

/// A line for each kind.
impl fmt::Display for Notices {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|(notice, (count, first))| {
            writeln!(formatter, "{notice}: {count}, such as {first}")
        })
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
