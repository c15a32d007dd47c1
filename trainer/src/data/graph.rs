//! A store's texts, triples and verdicts, in the relations of a model.

use super::relations;
use anyhow::{Context, Result};
use oxigraph::model::NamedNode;
use oxigraph::store::Store;
use relweave_engine::corpus::{Corpus, RelationId, Triple};
use relweave_engine::link::Lexicon;
use relweave_engine::model::Relation;
use relweave_plugin::Job;
use relweave_plugin::training::{Examples, equivalents, properties};
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// Unless the user names some, the most used properties are tried.
const MOST_PROPERTIES: usize = 500;

pub struct Graph {
    examples: Examples,
    pub relations: Vec<Relation>,
    /// For each relation, its number in `examples`.
    read_as: Vec<RelationId>,
    /// The relations that the user asked for, if any.
    pub asked: BTreeSet<RelationId>,
    pub known: BTreeSet<Triple>,
    pub accepted: BTreeSet<Triple>,
    pub rejected: BTreeSet<Triple>,
}

impl Graph {
    pub fn read(
        store: &Store,
        job: &Job,
        with_texts: bool,
        relations: Vec<Relation>,
        lexicon: &Lexicon,
    ) -> Result<Self> {
        let mut examples = Examples::read(store, job, with_texts, &relations, lexicon)?;
        let mut graph = Self {
            read_as: (0..relations.len()).map(RelationId::new).collect(),
            asked: BTreeSet::new(),
            known: examples.known().collect(),
            accepted: std::mem::take(&mut examples.accepted),
            rejected: std::mem::take(&mut examples.rejected),
            relations,
            examples,
        };
        let kinds = &graph.examples.corpus().entities;
        relations::set_tails(
            &mut graph.relations,
            graph
                .known
                .iter()
                .map(|triple| (triple.relation, kinds[triple.tail.index()])),
        );
        Ok(graph)
    }

    /// The relations are `old`, and then the store's other properties, or those of them that are `asked`.
    pub fn discover(
        store: &Store,
        job: &Job,
        with_texts: bool,
        old: &[Relation],
        asked: &[NamedNode],
        lexicon: &Lexicon,
    ) -> Result<Self> {
        let (mut found, mut relations, mut taken) =
            (properties(store)?, old.to_vec(), equivalents(store, old)?);
        found.sort_by_key(|property| Reverse(property.triples));
        found.retain(|property| {
            asked.is_empty() || asked.iter().any(|iri| iri.as_str() == property.iri)
        });
        for property in found.iter().take(MOST_PROPERTIES) {
            if !taken.contains_key(&property.iri) {
                let id = relations::add(&mut relations, &property.iri, property.label.as_deref());
                for iri in equivalents(store, &relations[id.index()..])?.into_keys() {
                    taken.entry(iri).or_insert(id);
                }
            }
        }
        let relation = |iri: &NamedNode| {
            let found = taken.get(iri.as_str()).copied();
            found.with_context(|| format!("the store has no triple of {iri} between entities, or with a date or number; check the IRI"))
        };
        Ok(Self {
            asked: asked.iter().map(relation).collect::<Result<_>>()?,
            ..Self::read(store, job, with_texts, relations, lexicon)?
        })
    }

    /// Drops the other relations, and numbers these anew.
    pub fn keep(&mut self, kept: &[RelationId]) {
        let renumbered = |relation| kept.binary_search(&relation).ok().map(RelationId::new);
        for triples in [&mut self.known, &mut self.accepted, &mut self.rejected] {
            *triples = triples
                .iter()
                .filter_map(|&triple| {
                    Some(Triple {
                        relation: renumbered(triple.relation)?,
                        ..triple
                    })
                })
                .collect();
        }
        self.asked = self.asked.iter().copied().filter_map(renumbered).collect();
        self.relations = kept
            .iter()
            .map(|relation| self.relations[relation.index()].clone())
            .collect();
        self.read_as = kept
            .iter()
            .map(|relation| self.read_as[relation.index()])
            .collect();
    }

    pub fn corpus(&self) -> &Corpus {
        self.examples.corpus()
    }

    pub fn admits(&self, triple: Triple) -> bool {
        self.examples.admits(Triple {
            relation: self.read_as[triple.relation.index()],
            ..triple
        })
    }

    /// A verdict outweighs the graph.
    pub fn facts(&self) -> impl Iterator<Item = Triple> {
        self.known
            .union(&self.accepted)
            .copied()
            .filter(|triple| !self.rejected.contains(triple))
    }

    pub fn verdicts(&self) -> impl Iterator<Item = Triple> {
        self.accepted.union(&self.rejected).copied()
    }
}
