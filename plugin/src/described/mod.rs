//! Makes an engine that also extracts the user's described relations: it encodes their descriptions,
//! and reads their [`examples`] in the texts.

pub mod examples;

use crate::error::Result;
use crate::graph::entities::Entities;
use crate::hash::hash;
use crate::schema::Description;
use examples::{Location, Occurrence};
use lru::LruCache;
use parking_lot::Mutex;
use rayon::prelude::*;
use relweave_engine::corpus::{EntityId, Triple};
use relweave_engine::describe::DescribedRelation;
use relweave_engine::model::Relation;
use relweave_engine::plan::WindowIndex;
use relweave_engine::reason::described::Meaning;
use relweave_engine::{Engine, Progress};
use std::num::NonZeroUsize;

/// The vectors of each kind that a [`VectorCache`] keeps. One takes less than 1 kB.
const MOST_CACHED: NonZeroUsize = NonZeroUsize::new(1 << 15).unwrap();

/// Keeps the vectors of descriptions and examples between runs and questions, by hashes of their content.
pub struct VectorCache {
    descriptions: Mutex<LruCache<String, Vec<f32>>>,
    meanings: Mutex<LruCache<String, Meaning>>,
}

impl Default for VectorCache {
    fn default() -> Self {
        Self {
            descriptions: Mutex::new(LruCache::sparse(MOST_CACHED)),
            meanings: Mutex::new(LruCache::sparse(MOST_CACHED)),
        }
    }
}

/// Encodes descriptions and examples with an engine that has no described relations yet.
pub struct RelationEncoder<'a> {
    pub engine: &'a Engine,
    pub cache: &'a VectorCache,
    /// Only asked whether to stop.
    pub progress: &'a dyn Progress,
}

/// The described relations, which are numbered from `first`. `occurrences` are the chosen ones.
pub fn described_relations<T>(
    descriptions: &[Description],
    first: usize,
    occurrences: &[(Occurrence, T)],
) -> Vec<Relation> {
    let relation = |(description, number): (&Description, usize)| {
        let examples = of_side(occurrences, number, true).flatten();
        description.relation(examples.map(|(occurrence, _)| occurrence.tail))
    };
    descriptions.iter().zip(first..).map(relation).collect()
}

/// For each example, or each counterexample, of one relation: its share of the sorted `occurrences`.
pub fn of_side<T>(
    occurrences: &[(Occurrence, T)],
    relation: usize,
    holds: bool,
) -> impl Iterator<Item = &[(Occurrence, T)]> {
    let side = |(one, _): &(Occurrence, T)| (one.relation.index(), one.holds);
    let start = occurrences.partition_point(|one| side(one) < (relation, holds));
    let end = occurrences.partition_point(|one| side(one) <= (relation, holds));
    occurrences[start..end].chunk_by(|a, b| a.0.has_same_example(&b.0))
}

impl RelationEncoder<'_> {
    fn key(&self, content: &str) -> String {
        hash([self.engine.model().id(), content])
    }

    /// Reads each occurrence in its window.
    pub fn meanings(
        &self,
        index: &WindowIndex,
        mut occurrences: Vec<(Occurrence, Location)>,
    ) -> Result<Vec<(Occurrence, Meaning)>> {
        occurrences.sort_by_key(|(_, at)| at.window);
        let windows = occurrences.par_chunk_by(|a, b| a.1.window == b.1.window);
        let read = windows.map(|occurrences| self.read_window(index, occurrences));
        Ok(read.collect::<Result<Vec<_>>>()?.concat())
    }

    /// The window is read in an index of its own, so that the rest of the corpus has no effect.
    fn read_window(
        &self,
        index: &WindowIndex,
        occurrences: &[(Occurrence, Location)],
    ) -> Result<Vec<(Occurrence, Meaning)>> {
        self.progress.advance(0)?;
        let keys = Vec::from_iter(occurrences.iter().map(|one| self.key(&one.0.window_hash)));
        let cached = |key| self.cache.meanings.lock().get(key).cloned();
        let meanings = match keys.iter().map(cached).collect() {
            Some(meanings) => meanings,
            None => {
                let (alone, entities) = index.part(&[occurrences[0].1.window]);
                let local = |end| EntityId::new(entities.partition_point(|&other| other < end));
                let pairs = occurrences
                    .iter()
                    .map(|(_, at)| (local(at.head), local(at.tail)));
                self.engine
                    .meanings(&alone, &Vec::from_iter(pairs))?
                    .concat()
            }
        };
        for (key, meaning) in keys.into_iter().zip(&meanings) {
            self.cache.meanings.lock().put(key, meaning.clone());
        }
        let occurrences = occurrences.iter().map(|(occurrence, _)| occurrence.clone());
        Ok(occurrences.zip(meanings).collect())
    }

    fn description_vector(&self, description: &Description) -> Result<Vec<f32>> {
        self.progress.advance(0)?;
        let key = self.key(&description.text);
        if let Some(vector) = self.cache.descriptions.lock().get(&key) {
            return Ok(vector.clone());
        }
        let vector = self.engine.description_vector(&description.text)?;
        self.cache.descriptions.lock().put(key, vector.clone());
        Ok(vector)
    }

    /// As [`Self::engine`], with the examples that `index` has among some triples. Each comes with
    /// whether it holds.
    pub fn engine_for(
        &self,
        descriptions: &[Description],
        index: &WindowIndex,
        entities: &Entities,
        triples: impl Iterator<Item = (Triple, bool)>,
    ) -> Result<Engine> {
        let chosen = examples::choose_in(index, entities, triples);
        self.engine(descriptions, self.meanings(index, chosen)?)
    }

    /// The engine with the described relations after its own. `meanings` may be in any order.
    pub fn engine(
        &self,
        descriptions: &[Description],
        mut meanings: Vec<(Occurrence, Meaning)>,
    ) -> Result<Engine> {
        meanings.sort_by(|a, b| a.0.cmp(&b.0));
        let first = self.engine.model().manifest().relations.len();
        let described = |(index, relation): (usize, Relation)| {
            let side = |holds| {
                let examples = of_side(&meanings, first + index, holds);
                Vec::from_iter(examples.map(|own| own.iter().map(|one| one.1.clone()).collect()))
            };
            Ok(DescribedRelation {
                relation,
                description: self.description_vector(&descriptions[index])?,
                examples: side(true),
                counterexamples: side(false),
            })
        };
        let relations = described_relations(descriptions, first, &meanings).into_par_iter();
        let relations: Vec<_> = relations
            .enumerate()
            .map(described)
            .collect::<Result<_>>()?;
        Ok(self.engine.with_relations(&relations)?)
    }
}
