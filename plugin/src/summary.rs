use crate::write::moves::Moves;
use crate::write::standing::{Move, Standing};
use oxigraph::model::{NamedNode, Term, Triple};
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

/// A term as a notice may give it. A job's record keeps its notices after a text has gone, so they
/// never have a literal's value.
pub(crate) fn mentioned(term: &Term) -> String {
    match term {
        Term::Literal(_) => "a literal".into(),
        node => node.to_string(),
    }
}

/// For each kind of notice, how often it came and the first case in the order of their spelling.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notices(BTreeMap<Notice, (usize, String)>);

impl Notices {
    pub(crate) fn add(&mut self, notice: Notice, case: impl fmt::Display) {
        self.add_some(notice, 1, case.to_string());
    }

    pub(crate) fn add_pathless(&mut self, head: &Term, tail: &Term) {
        let [head, tail] = [head, tail].map(mentioned);
        self.add(Notice::PairWithoutPath, format_args!("{head} {tail}"));
    }

    pub(crate) fn add_ruled_out(&mut self, head: &Term, property: impl fmt::Display, tail: &Term) {
        let [head, tail] = [head, tail].map(mentioned);
        self.add(Notice::RuledOut, format_args!("{head} {property} {tail}"));
    }

    pub(crate) fn add_misfit(&mut self, triple: &Triple) {
        self.add_ruled_out(
            &triple.subject.clone().into(),
            &triple.predicate,
            &triple.object,
        );
    }

    pub(crate) fn absorb(&mut self, other: Self) {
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

/// What a run did or, in a dry run, would do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    pub job: NamedNode,
    /// Where the model ran, in words. Empty for an undo, which runs none.
    pub placement: String,
    pub documents: usize,
    pub mentions: usize,
    pub pairs: usize,
    /// The facts that this run supports, and those of them that the user's graph holds already.
    pub facts: usize,
    pub known: usize,
    /// The triples that entered and left `rw:facts`.
    pub added: Vec<Triple>,
    pub withdrawn: Vec<Triple>,
    /// What this run proposes, and nothing asserts.
    pub candidates: usize,
    /// The triples that entered and left `rw:candidates`.
    pub added_candidates: Vec<Triple>,
    pub withdrawn_candidates: Vec<Triple>,
    pub notices: Notices,
    /// Where there was nothing to work on: what was looked for, and what was found.
    pub idle: Option<String>,
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Summary {
    pub(crate) fn undone(job: NamedNode, withdrawn: Vec<Move>) -> Self {
        let mut moves = Moves::default();
        moves.extend(withdrawn);
        Self::of_moves(job, &moves)
    }

    /// Of a job that has read nothing.
    pub(crate) fn of_moves(job: NamedNode, moves: &Moves) -> Self {
        Self {
            job,
            placement: String::new(),
            documents: 0,
            mentions: 0,
            pairs: 0,
            facts: 0,
            known: 0,
            added: moves.entered(Standing::Fact),
            withdrawn: moves.left(Standing::Fact),
            candidates: 0,
            added_candidates: moves.entered(Standing::Candidate),
            withdrawn_candidates: moves.left(Standing::Candidate),
            notices: Notices::default(),
            idle: None,
        }
    }

    /// Whether any triple entered or left the facts or the candidates.
    pub fn has_changes(&self) -> bool {
        let facts = [&self.added, &self.withdrawn];
        let candidates = [&self.added_candidates, &self.withdrawn_candidates];
        facts.iter().chain(&candidates).any(|list| !list.is_empty())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            documents,
            mentions,
            pairs,
            facts,
            known,
            placement,
            ..
        } = self;
        if !placement.is_empty() {
            writeln!(
                formatter,
                "read {}, {} and {} on {placement}",
                counted(*documents, "document"),
                counted(*mentions, "mention"),
                counted(*pairs, "pair")
            )?;
        }
        self.notices.fmt(formatter)?;
        if let Some(idle) = &self.idle {
            writeln!(formatter, "nothing to work on: {idle}")?;
        }
        let (new, gone) = (self.added_candidates.len(), self.withdrawn_candidates.len());
        if self.candidates + new + gone > 0 {
            let candidates = counted(self.candidates, "candidate");
            writeln!(formatter, "{candidates} to review: {new} new, {gone} gone")?;
        }
        write!(
            formatter,
            "{} ({known} in the graph already): {} added, {} withdrawn",
            counted(*facts, "fact"),
            self.added.len(),
            self.withdrawn.len()
        )
    }
}
