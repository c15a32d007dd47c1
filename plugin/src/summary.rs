use crate::notices::{Notices, counted};
use crate::write::moves::{Move, Moves};
use oxigraph::model::{NamedNode, Triple};
use std::fmt;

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
    /// The triples that entered and left `rw:facts` or a job's `to_graph`.
    pub added: Vec<Triple>,
    pub withdrawn: Vec<Triple>,
    /// The number of triples that this run proposes and nothing asserts.
    pub candidates: usize,
    /// The triples that entered and left `rw:candidates`.
    pub added_candidates: Vec<Triple>,
    pub withdrawn_candidates: Vec<Triple>,
    pub notices: Notices,
    /// Where there was nothing to work on: what was looked for, and what was found.
    pub idle: Option<String>,
}

impl Summary {
    pub(crate) fn undone(job: NamedNode, withdrawn: Vec<Move>) -> Self {
        let mut moves = Moves::default();
        moves.extend(withdrawn);
        Self::of_moves(job, &moves)
    }

    /// A summary with these changes, and with zero for all that was read.
    pub(crate) fn of_moves(job: NamedNode, moves: &Moves) -> Self {
        Self {
            job,
            placement: String::new(),
            documents: 0,
            mentions: 0,
            pairs: 0,
            facts: 0,
            known: 0,
            added: moves.facts(true),
            withdrawn: moves.facts(false),
            candidates: 0,
            added_candidates: moves.candidates(true),
            withdrawn_candidates: moves.candidates(false),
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
