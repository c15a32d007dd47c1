//! Chooses the pairs that a job reads, and their paths. Every function here returns its pairs
//! ordered by head and then by tail.

use super::paths::{Pair, Path};
use super::window_index::WindowIndex;
use crate::corpus::{DocumentId, EntityId, EntityKind, WindowId};
use rayon::prelude::*;

/// A pair that the user asks about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Question {
    pub head: EntityId,
    pub tail: EntityId,
    /// The documents in which to read the head and the tail. Giving one restricts the paths to it,
    /// which the LGCR paper (Wu et al. 2023) calls the closed setting.
    pub documents: [Option<DocumentId>; 2],
}

impl Question {
    pub fn ends(&self) -> (EntityId, EntityId) {
        (self.head, self.tail)
    }
}

impl WindowIndex {
    /// The pairs that a job reads by default: those in one window, and those in two windows that
    /// are tied by an entity that they share (see `ties.rs`).
    pub fn chosen_pairs(&self) -> Vec<Pair> {
        self.pairs_from(|_| true)
    }

    /// As [`Self::chosen_pairs`], but with only the paths whose head's window satisfies `starts`.
    pub fn pairs_from(&self, starts: impl Fn(WindowId) -> bool + Sync) -> Vec<Pair> {
        let partners = |head| self.partners_from(head, &self.postings_among(head, &starts));
        self.heads().flat_map_iter(partners).collect()
    }

    /// The pairs that are together in a window which satisfies `among`.
    pub fn pairs_within(&self, among: impl Fn(WindowId) -> bool + Sync) -> Vec<Pair> {
        let pairs_in_windows =
            |head| self.pairs_in_windows(head, &self.postings_among(head, &among));
        self.heads().flat_map_iter(pairs_in_windows).collect()
    }

    /// The chosen pairs that have this head.
    pub fn partners(&self, head: EntityId) -> Vec<Pair> {
        self.partners_from(head, self.postings(head))
    }

    /// The asked pairs that have a path. With `premises`, it adds all pairs inside the windows of
    /// those paths, which rules may need as premises.
    pub fn asked_pairs(&self, questions: &[Question], premises: bool) -> Vec<Pair> {
        let asked = self.question_pairs(questions);
        let mut used = vec![false; self.windows().len()];
        for window in asked.iter().flat_map(Pair::windows) {
            used[window.index()] = true;
        }
        let others = premises.then(|| self.pairs_within(|window| used[window.index()]));
        self.merge_pairs(asked, others.unwrap_or_default())
    }

    /// One pair for each head and tail that is asked about, even if it has no path.
    pub fn question_pairs(&self, questions: &[Question]) -> Vec<Pair> {
        let mut questions = questions.to_vec();
        questions.sort_unstable();
        questions.dedup();
        let same_pair = questions.par_chunk_by(|a, b| a.ends() == b.ends());
        same_pair.map(|questions| self.asked(questions)).collect()
    }

    /// Merges two lists so that each pair occurs once, and drops the pairs that have no path. A
    /// pair in `asked` keeps its own paths. One that occurs several times in `others` gets the paths
    /// that [`Self::best`] keeps of all those there. If any is within one window, only such count.
    pub fn merge_pairs(&self, asked: Vec<Pair>, mut others: Vec<Pair>) -> Vec<Pair> {
        let ends = |pair: &Pair| (pair.head, pair.tail);
        others.par_sort_by_key(ends);
        let merged = |same_pair: &[Pair]| {
            let (head, tail) = ends(&same_pair[0]);
            let within = same_pair.iter().any(Pair::is_within);
            let paths = same_pair.iter().flat_map(|pair| pair.paths.iter().copied());
            let paths = paths.filter(|path| path.is_within() == within).collect();
            Pair {
                head,
                tail,
                paths: self.best(head, tail, paths),
            }
        };
        let mut pairs = asked;
        pairs.par_extend(others.par_chunk_by(|a, b| ends(a) == ends(b)).map(merged));
        pairs.par_sort_by_key(ends);
        pairs.dedup_by_key(|pair| ends(pair));
        pairs.retain(|pair| !pair.paths.is_empty());
        pairs
    }

    fn heads(&self) -> impl ParallelIterator<Item = EntityId> {
        let entities = (0..self.entities()).into_par_iter().map(EntityId::new);
        entities.filter(|&entity| self.kind(entity) == EntityKind::Named)
    }

    fn postings_among(&self, entity: EntityId, among: impl Fn(WindowId) -> bool) -> Vec<WindowId> {
        let postings = self.postings(entity).iter().copied();
        postings.filter(|&window| among(window)).collect()
    }

    fn partners_from(&self, head: EntityId, postings: &[WindowId]) -> Vec<Pair> {
        let mut pairs = self.pairs_in_windows(head, postings);
        pairs.extend(self.pairs_across_windows(head, postings, &pairs));
        pairs.sort_unstable_by_key(|pair| pair.tail);
        pairs
    }

    /// The pair for questions that all have the same head and tail. A question that gives no
    /// document has its paths searched for in the whole corpus.
    fn asked(&self, questions: &[Question]) -> Pair {
        let Question { head, tail, .. } = questions[0];
        let paths = questions
            .iter()
            .flat_map(|question| match question.documents {
                [None, None] => self.retrieve(head, tail),
                documents => self.through(head, tail, documents),
            });
        Pair {
            head,
            tail,
            paths: self.best(head, tail, paths.collect()),
        }
    }

    /// Pairs `head` with the other entities in `postings`.
    fn pairs_in_windows(&self, head: EntityId, postings: &[WindowId]) -> Vec<Pair> {
        self.pairs_on(head, postings.iter().copied().map(Path::within), |_| true)
    }

    /// Pairs `head` with the entities in the windows that are tied to `postings`, except the tails
    /// of `within`.
    fn pairs_across_windows(
        &self,
        head: EntityId,
        postings: &[WindowId],
        within: &[Pair],
    ) -> Vec<Pair> {
        let paths = postings.iter().flat_map(|&near| {
            self.tied_to(near).iter().map(move |&far| Path {
                head: near,
                tail: far,
            })
        });
        // Leaves out the far windows that mention the head themselves.
        let paths = paths.filter(|path| self.window(path.tail).slot(head).is_none());
        self.pairs_on(head, paths, |tail| {
            within
                .binary_search_by_key(&tail, |pair| pair.tail)
                .is_err()
        })
    }

    /// Pairs `head` with each `wanted` entity in the tail windows of `paths`.
    fn pairs_on(
        &self,
        head: EntityId,
        paths: impl Iterator<Item = Path>,
        wanted: impl Fn(EntityId) -> bool,
    ) -> Vec<Pair> {
        let ends = paths.flat_map(|path| {
            self.window(path.tail)
                .entities
                .iter()
                .map(move |&tail| (tail, path))
        });
        let mut ends: Vec<(EntityId, Path)> = ends
            .filter(|&(tail, _)| tail != head && wanted(tail))
            .collect();
        ends.sort_unstable();
        let pair = |ends: &[(EntityId, Path)]| {
            let tail = ends[0].0;
            Pair {
                head,
                tail,
                paths: self.best(head, tail, ends.iter().map(|&(_, path)| path).collect()),
            }
        };
        ends.chunk_by(|a, b| a.0 == b.0).map(pair).collect()
    }
}
