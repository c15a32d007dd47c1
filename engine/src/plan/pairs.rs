//! Which pairs a job reads, and on which paths.

use super::paths::{Atlas, Pair, Path};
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

impl Atlas {
    fn heads(&self) -> impl ParallelIterator<Item = EntityId> {
        let entities = (0..self.entities()).into_par_iter().map(EntityId::new);
        entities.filter(|&entity| self.kind(entity) == EntityKind::Named)
    }

    /// All pairs that share a window, and those in windows that are tied. Ordered by head and tail.
    pub fn chosen_pairs(&self) -> Vec<Pair> {
        let heads = self.heads();
        heads.flat_map_iter(|head| self.partners(head)).collect()
    }

    /// Pairs an entity with all that are in its windows or in those tied to them. Ordered by tail.
    pub fn partners(&self, head: EntityId) -> Vec<Pair> {
        let mut pairs = self.neighbours(head, self.homes(head).iter().copied());
        pairs.extend(self.acquaintances(head, &pairs));
        pairs.sort_unstable_by_key(|pair| pair.tail);
        pairs
    }

    /// The asked pairs that have a path. With `premises`, also all pairs within the windows of
    /// those paths, for rules to stand on. Ordered by head and tail.
    pub fn asked_pairs(&self, questions: &[Question], premises: bool) -> Vec<Pair> {
        let mut questions = questions.to_vec();
        questions.sort_unstable();
        questions.dedup();
        let alike = questions.par_chunk_by(|a, b| (a.head, a.tail) == (b.head, b.tail));
        let mut pairs: Vec<Pair> = alike.map(|questions| self.asked(questions)).collect();
        if premises {
            let mut used = vec![false; self.windows().len()];
            for path in pairs.iter().flat_map(|pair| &pair.paths) {
                used[path.head.index()] = true;
                used[path.tail.index()] = true;
            }
            let heads = self.heads();
            pairs.par_extend(heads.flat_map_iter(|head| {
                self.neighbours(
                    head,
                    self.homes(head)
                        .iter()
                        .copied()
                        .filter(|home| used[home.index()]),
                )
            }));
            // The sort is stable, so an asked pair keeps its own paths.
            pairs.par_sort_by_key(|pair| (pair.head, pair.tail));
            pairs.dedup_by_key(|pair| (pair.head, pair.tail));
        }
        pairs.retain(|pair| !pair.paths.is_empty());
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

    fn neighbours(&self, head: EntityId, homes: impl Iterator<Item = WindowId>) -> Vec<Pair> {
        self.pairs_on(head, homes.map(Path::within), |_| true)
    }

    /// The pairs of `head` with entities in other windows.
    fn acquaintances(&self, head: EntityId, neighbours: &[Pair]) -> Vec<Pair> {
        let paths = self.homes(head).iter().flat_map(|&near| {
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
