//! What a run changed in all: for each triple, where it stood at first and where it stands now.

use super::standing::{Move, Standing};
use oxigraph::model::Triple;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Moves(FxHashMap<Triple, [Option<Standing>; 2]>);

impl Extend<Move> for Moves {
    /// These came after the ones that it has.
    fn extend<I: IntoIterator<Item = Move>>(&mut self, later: I) {
        for Move { triple, from, to } in later {
            self.0.entry(triple).or_insert([from, to])[1] = to;
        }
    }
}

impl Moves {
    /// A triple that stood at `from` now stands at least at `least`, which is returned or a higher one.
    pub fn raise(&mut self, triple: &Triple, from: Option<Standing>, least: Standing) -> Standing {
        let [first, now] = self.0.entry(triple.clone()).or_insert([from, from]);
        *first = from;
        *now.insert(now.map_or(least, |now| now.max(least)))
    }

    pub fn into_moves(self) -> impl Iterator<Item = Move> {
        let all = self.0.into_iter();
        all.map(|(triple, [from, to])| Move { triple, from, to })
    }

    /// The triples that came to this standing, in order.
    pub fn entered(&self, standing: Standing) -> Vec<Triple> {
        self.those(|from, to| from != Some(standing) && to == Some(standing))
    }

    pub fn left(&self, standing: Standing) -> Vec<Triple> {
        self.those(|from, to| from == Some(standing) && to != Some(standing))
    }

    fn those(&self, wanted: impl Fn(Option<Standing>, Option<Standing>) -> bool) -> Vec<Triple> {
        let found = self.0.iter().filter(|&(_, &[from, to])| wanted(from, to));
        let mut triples = Vec::from_iter(found.map(|(triple, _)| triple.clone()));
        triples.sort_by_cached_key(Triple::to_string);
        triples
    }
}
