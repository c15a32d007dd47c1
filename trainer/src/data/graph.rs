//! A store's texts, triples and verdicts, with its properties mapped to a model's relations.

use super::relations;
use anyhow::{Context, Result};
use oxigraph::model::NamedNode;
use oxigraph::store::Store;
use relweave_engine::corpus::{Corpus, RelationId, Triple};
use relweave_engine::link::Lexicon;
use relweave_engine::model::Relation;
use relweave_plugin::Job;
use relweave_plugin::training::{
    Description, Examples, Property, description, equivalents, marked_properties, properties,
};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// Training tries this many of the most used properties, and any that the user names.
const MOST_PROPERTIES: usize = 500;

pub struct Graph {
    pub examples: Examples,
    pub relations: Vec<Relation>,
    /// From [`Self::with_texts`]: the description of each new relation, by its IRI.
    pub descriptions: BTreeMap<String, Description>,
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
            descriptions: BTreeMap::new(),
            known: examples.known().collect(),
            accepted: std::mem::take(&mut examples.accepted),
            rejected: std::mem::take(&mut examples.rejected),
            relations,
            examples,
        };
        let kinds = &graph.examples.corpus().entities;
        let tails = graph
            .facts()
            .map(|fact| (fact.relation, kinds[fact.tail.index()]));
        let tails = Vec::from_iter(tails);
        relations::set_tails(&mut graph.relations, tails.into_iter());
        Ok(graph)
    }

    /// The relations are `old`, and then the store's other properties, or those of them that are `asked`.
    pub fn with_texts(
        store: &Store,
        job: &Job,
        old: &[Relation],
        asked: &[NamedNode],
        lexicon: &Lexicon,
    ) -> Result<Self> {
        let mut found = properties(store, job)?;
        found.retain(|property| asked.is_empty() || is_among(property, asked));
        let mut found = most_used(found, asked);
        // These may have verdicts and no triple.
        let marked = marked_properties(store, job)?.into_iter();
        found.extend(marked.filter(|property| asked.is_empty() || is_among(property, asked)));
        let (mut relations, meanings) = extended(store, old, found)?;
        let mut descriptions = BTreeMap::new();
        for relation in &mut relations[old.len()..] {
            let description = description(store, job, relation)?;
            relation.tails = description.range.clone().unwrap_or_default();
            descriptions.insert(relation.iri.clone(), description);
        }
        let relation = |iri: &NamedNode| {
            let found = meanings.get(iri.as_str()).copied();
            found.with_context(|| format!("the store has no triple of {iri} between entities, or with a date or number; check the IRI"))
        };
        Ok(Self {
            asked: asked.iter().map(relation).collect::<Result<_>>()?,
            descriptions,
            ..Self::read(store, job, true, relations, lexicon)?
        })
    }

    /// The relations are `old`, and then the store's other properties. None that is `needed` is left out.
    pub fn without_texts(
        store: &Store,
        job: &Job,
        old: &[Relation],
        needed: &[NamedNode],
    ) -> Result<Self> {
        let (relations, _) = extended(store, old, most_used(properties(store, job)?, needed))?;
        Self::read(store, job, false, relations, &Lexicon::default())
    }

    /// Drops all relations but the sorted `kept` ones, and renumbers those.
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

    /// The known and the accepted triples, without the rejected ones.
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

fn is_among(property: &Property, iris: &[NamedNode]) -> bool {
    iris.iter().any(|iri| iri.as_str() == property.iri)
}

fn most_used(mut properties: Vec<Property>, needed: &[NamedNode]) -> Vec<Property> {
    properties.sort_by_key(|property| Reverse(property.triples));
    let rare = properties.split_off(MOST_PROPERTIES.min(properties.len()));
    let (kept, left_out): (Vec<_>, Vec<_>) = rare
        .into_iter()
        .partition(|property| is_among(property, needed));
    if !left_out.is_empty() {
        eprintln!(
            "only the {MOST_PROPERTIES} most used properties are tried, and {} are left out; name those that matter with --property",
            left_out.len()
        );
    }
    properties.extend(kept);
    properties
}

/// Extends `old` by a relation for each property that is not equivalent to an earlier one. Also
/// returns the relation that each property IRI stands for.
fn extended(
    store: &Store,
    old: &[Relation],
    properties: Vec<Property>,
) -> Result<(Vec<Relation>, BTreeMap<String, RelationId>)> {
    let mut relations = old.to_vec();
    let mut meanings = equivalents(store, old)?;
    for property in properties {
        if !meanings.contains_key(&property.iri) {
            let id = relations::add(&mut relations, &property.iri, property.label.as_deref());
            for iri in equivalents(store, &relations[id.index()..])?.into_keys() {
                meanings.entry(iri).or_insert(id);
            }
        }
    }
    Ok((relations, meanings))
}
