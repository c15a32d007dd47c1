//! The net change that a run made to the graphs of facts and candidates, for its summary.

use crate::terms::rw;
use oxigraph::model::{Quad, Triple};
use rustc_hash::FxHashMap;

/// A triple entered or left one graph of facts or candidates.
#[derive(Clone)]
pub struct Move {
    pub quad: Quad,
    pub is_added: bool,
}

/// Whether a quad was in the store before the run, and whether it is now.
#[derive(Clone, Copy)]
struct Presence {
    before: bool,
    now: bool,
}

/// Moves that cancel each other out leave no change.
#[derive(Default)]
pub struct Moves(FxHashMap<Quad, Presence>);

impl Extend<Move> for Moves {
    /// Adds moves that happened after the ones that it has.
    fn extend<I: IntoIterator<Item = Move>>(&mut self, later: I) {
        for Move { quad, is_added } in later {
            let (before, now) = (!is_added, is_added);
            self.0.entry(quad).or_insert(Presence { before, now }).now = now;
        }
    }
}

impl Moves {
    /// Says whether a quad was there before the run and is there now, whatever moves it has had.
    pub fn set(&mut self, quad: Quad, before: bool, now: bool) {
        if before == now {
            self.0.remove(&quad);
        } else {
            self.0.insert(quad, Presence { before, now });
        }
    }

    pub fn has_removed(&self, quad: &Quad) -> bool {
        self.0.get(quad).is_some_and(|presence| !presence.now)
    }

    /// The net moves.
    pub fn iter(&self) -> impl Iterator<Item = Move> {
        let changed = self.0.iter().filter(|(_, it)| it.before != it.now);
        changed.map(|(quad, presence)| Move {
            quad: quad.clone(),
            is_added: presence.now,
        })
    }

    /// The triples that were added to a graph of facts, or else removed from one, sorted.
    pub fn facts(&self, is_added: bool) -> Vec<Triple> {
        self.triples(false, is_added)
    }

    /// The triples that were added to `rw:candidates`, or else removed from it, sorted.
    pub fn candidates(&self, is_added: bool) -> Vec<Triple> {
        self.triples(true, is_added)
    }

    fn triples(&self, are_candidates: bool, is_added: bool) -> Vec<Triple> {
        let wanted = self.iter().filter(|it| {
            it.is_added == is_added
                && (it.quad.graph_name == rw::CANDIDATES.into()) == are_candidates
        });
        let mut triples = Vec::from_iter(wanted.map(|it| Triple::from(it.quad)));
        triples.sort_by_cached_key(Triple::to_string);
        triples.dedup();
        triples
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::samples::iri;

    #[test]
    fn only_the_net_change_counts() {
        let triple = Triple::new(iri("ex:a"), iri("ex:b"), iri("ex:c"));
        let step = |graph, is_added| Move {
            quad: triple.clone().in_graph(iri(graph)),
            is_added,
        };
        let mut moves = Moves::default();
        moves.extend([
            step("rw:candidates", true),
            step("rw:candidates", false),
            step("ex:out", true),
        ]);
        assert_eq!(moves.facts(true), std::slice::from_ref(&triple));
        assert_eq!(moves.iter().count(), 1);
        moves.extend([step("ex:out", false)]);
        assert_eq!(moves.iter().count(), 0);
    }
}
