//! Which pairs a job reads, and on which paths.

use super::{Pair, Path, WindowIndex};
use crate::corpus::{DocumentId, EntityId, EntityKind, WindowId};
use rayon::prelude::*;

/// A pair that the user asks about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Question {
    pub head: EntityId,
    pub tail: EntityId,
    /// The head's and the tail's. Giving one fixes the paths: the paper's closed setting.
    pub documents: [Option<DocumentId>; 2],
}

impl Question {
    pub fn ends(&self) -> (EntityId, EntityId) {
        (self.head, self.tail)
    }
}

/// Each of these gives its pairs in the order of head and tail.
impl WindowIndex {
    /// All pairs that share a window, and those in windows that are tied.
    pub fn chosen_pairs(&self) -> Vec<Pair> {
        self.pairs_from(|_| true)
    }

    /// The chosen pairs as far as their paths start in some windows.
    pub fn pairs_from(&self, starts: impl Fn(WindowId) -> bool + Sync) -> Vec<Pair> {
        let partners = |head| self.partners_from(head, &self.homes_among(head, &starts));
        self.heads().flat_map_iter(partners).collect()
    }

    /// The pairs that share one of some windows.
    pub fn pairs_within(&self, among: impl Fn(WindowId) -> bool + Sync) -> Vec<Pair> {
        let neighbours = |head| self.neighbours(head, &self.homes_among(head, &among));
        self.heads().flat_map_iter(neighbours).collect()
    }

    /// Pairs an entity with all that are in its windows or in those tied to them.
    pub fn partners(&self, head: EntityId) -> Vec<Pair> {
        self.partners_from(head, self.homes(head))
    }

    /// The asked pairs that have a path. With `premises`, also all pairs within the windows of
    /// those paths, for rules to stand on.
    pub fn asked_pairs(&self, questions: &[Question], premises: bool) -> Vec<Pair> {
        let asked = self.answers(questions);
        let mut used = vec![false; self.windows().len()];
        for window in asked.iter().flat_map(Pair::windows) {
            used[window.index()] = true;
        }
        let others = premises.then(|| self.pairs_within(|window| used[window.index()]));
        self.united(asked, others.unwrap_or_default())
    }

    /// One pair for all questions about it, with or without a path.
    pub fn answers(&self, questions: &[Question]) -> Vec<Pair> {
        let mut questions = questions.to_vec();
        questions.sort_unstable();
        questions.dedup();
        let alike = questions.par_chunk_by(|a, b| a.ends() == b.ends());
        alike.map(|questions| self.asked(questions)).collect()
    }

    /// Each pair that has a path, once. An asked one keeps its own paths. Of one that `others` have
    /// several times, from different windows, the best paths are kept.
    pub fn united(&self, asked: Vec<Pair>, mut others: Vec<Pair>) -> Vec<Pair> {
        let ends = |pair: &Pair| (pair.head, pair.tail);
        others.par_sort_by_key(ends);
        let merged = |alike: &[Pair]| {
            let (head, tail) = ends(&alike[0]);
            let within = alike.iter().any(Pair::is_within);
            let paths = alike.iter().flat_map(|pair| pair.paths.iter().copied());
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

    fn homes_among(&self, entity: EntityId, among: impl Fn(WindowId) -> bool) -> Vec<WindowId> {
        let homes = self.homes(entity).iter().copied();
        homes.filter(|&home| among(home)).collect()
    }

    fn partners_from(&self, head: EntityId, homes: &[WindowId]) -> Vec<Pair> {
        let mut pairs = self.neighbours(head, homes);
        pairs.extend(self.acquaintances(head, homes, &pairs));
        pairs.sort_unstable_by_key(|pair| pair.tail);
        pairs
    }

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

    fn neighbours(&self, head: EntityId, homes: &[WindowId]) -> Vec<Pair> {
        self.pairs_on(head, homes.iter().copied().map(Path::within), |_| true)
    }

    /// The pairs of `head` with entities in other windows.
    fn acquaintances(&self, head: EntityId, homes: &[WindowId], neighbours: &[Pair]) -> Vec<Pair> {
        let paths = homes.iter().flat_map(|&near| {
            self.tied_to(near).iter().map(move |&far| Path {
                head: near,
                tail: far,
            })
        });
        let paths = paths.filter(|path| self.window(path.tail).slot(head).is_none());
        self.pairs_on(head, paths, |tail| {
            neighbours
                .binary_search_by_key(&tail, |pair| pair.tail)
                .is_err()
        })
    }

    /// Pairs `head` with each wanted entity in the far windows of `paths`. Ordered by tail.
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
