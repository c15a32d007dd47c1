//! Caches scored triples between runs, so that only the pairs whose paths have changed are scored
//! again.
//!
//! Pairs with the same paths form a *group*, whose key is a hash of everything that the network
//! sees of them. Ids change from run to run, so a cached triple refers to entities and documents by
//! their rank within the group.

use super::ScoredTriple;
use crate::corpus::{RelationId, Triple, WindowId};
use crate::plan::{Pair, Window, WindowIndex};
use crate::renumber::{IdLists, Numbering, Ranks, Renumber};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::sync::OnceLock;

type Key = [u8; 16];

/// The scored triples of each group. It holds no text, and losing it costs only time.
#[derive(Default, Serialize, Deserialize)]
pub struct ScoreCache(FxHashMap<Key, Vec<ScoredTriple>>);

impl ScoreCache {
    pub fn has_same_pairs(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.keys().all(|key| other.0.contains_key(key))
    }
}

pub(super) struct Group<'a> {
    pub pairs: &'a [&'a Pair],
    key: Key,
    ids: IdLists,
}

fn hash_numbers(hash: &mut Sha256, numbers: impl IntoIterator<Item = usize>) {
    let bytes: Vec<u8> = numbers
        .into_iter()
        .flat_map(|number| (number as u32).to_le_bytes())
        .collect();
    hash.update((bytes.len() as u64).to_le_bytes());
    hash.update(bytes);
}

fn digest(window: &Window) -> [u8; 32] {
    let mut hash = Sha256::new();
    hash_numbers(
        &mut hash,
        window
            .tokens
            .iter()
            .zip(&window.roles)
            .flat_map(|(&token, &role)| [token as usize, role as usize]),
    );
    hash_numbers(
        &mut hash,
        window
            .markers
            .iter()
            .flat_map(|marker| [marker.token, marker.slot.0]),
    );
    hash_numbers(
        &mut hash,
        window.sentences.iter().flat_map(|one| {
            [
                one.span.start,
                one.span.end,
                one.tokens.start,
                one.tokens.end,
            ]
        }),
    );
    hash.finalize().into()
}

/// A window's key in an encoding cache.
pub(super) fn cache_key(window: &Window, setup: &str) -> String {
    hex::encode(
        &Sha256::new_with_prefix(setup)
            .chain_update(digest(window))
            .finalize()[..16],
    )
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}

fn rank<T: Ord>(items: &[T], item: T) -> usize {
    items.partition_point(|other| *other < item)
}

/// Divides `pairs` into groups. Pairs with the same paths must be next to each other. `setup`
/// identifies the model and how it is run.
pub(super) fn groups<'a>(
    window_index: &WindowIndex,
    pairs: &'a [&'a Pair],
    setup: &str,
) -> Vec<Group<'a>> {
    let digests = vec![OnceLock::new(); window_index.windows().len()];
    let group = |pairs: &'a [&'a Pair]| {
        let ends = || pairs[0].windows();
        let windows: Vec<WindowId> = distinct(ends());
        let entities = distinct(
            windows
                .iter()
                .flat_map(|&id| window_index.window(id).entities.iter().copied()),
        );
        let documents = distinct(windows.iter().map(|&id| window_index.window(id).document));
        let mut hash = Sha256::new_with_prefix(setup);
        for &id in &windows {
            let window = window_index.window(id);
            hash.update(digests[id.index()].get_or_init(|| digest(window)));
            let entities = window
                .entities
                .iter()
                .flat_map(|&entity| [rank(&entities, entity), window_index.kind(entity) as usize]);
            hash_numbers(
                &mut hash,
                entities.chain([rank(&documents, window.document)]),
            );
        }
        hash_numbers(&mut hash, ends().map(|id| rank(&windows, id)));
        hash_numbers(
            &mut hash,
            pairs
                .iter()
                .flat_map(|pair| [pair.head, pair.tail])
                .map(|entity| rank(&entities, entity)),
        );
        let hash = hash.finalize();
        Group {
            pairs,
            key: std::array::from_fn(|index| hash[index]),
            ids: IdLists {
                entities,
                documents,
                windows,
            },
        }
    };
    pairs
        .par_chunk_by(|a, b| a.paths == b.paths)
        .map(group)
        .collect()
}

impl Group<'_> {
    pub fn is_in(&self, score_cache: &ScoreCache) -> bool {
        score_cache.0.contains_key(&self.key)
    }

    pub fn cached_triples(&self, score_cache: &ScoreCache) -> impl Iterator<Item = ScoredTriple> {
        let cached = score_cache.0.get(&self.key).into_iter().flatten();
        cached.map(|scored_triple| renumbered(scored_triple, &self.ids))
    }

    /// Those of `scored_triples` that are about this group's pairs, renumbered by rank. They must
    /// be ordered by triple.
    fn triples_to_cache(&self, scored_triples: &[ScoredTriple]) -> Vec<ScoredTriple> {
        let about = |pair: &&Pair| {
            let first = Triple {
                head: pair.head,
                tail: pair.tail,
                relation: RelationId::new(0),
            };
            let rest = scored_triples
                [scored_triples.partition_point(|scored_triple| scored_triple.triple < first)..]
                .iter();
            rest.take_while(move |scored_triple| {
                (scored_triple.triple.head, scored_triple.triple.tail) == (first.head, first.tail)
            })
        };
        self.pairs
            .iter()
            .flat_map(about)
            .map(|scored_triple| {
                renumbered(
                    scored_triple,
                    Ranks(&self.ids.entities, &self.ids.documents),
                )
            })
            .collect()
    }
}

/// A new score cache that holds exactly these groups.
pub(super) fn build(groups: &[Group], scored_triples: &[ScoredTriple]) -> ScoreCache {
    ScoreCache(
        groups
            .par_iter()
            .map(|group| (group.key, group.triples_to_cache(scored_triples)))
            .collect(),
    )
}

fn renumbered(scored_triple: &ScoredTriple, mut new: impl Numbering) -> ScoredTriple {
    let mut scored_triple = scored_triple.clone();
    scored_triple.renumber(&mut new);
    scored_triple
}
