//! All relations in the training data, with their descriptions. The model's own relations come
//! first. The rest have no weights of their own, and the network sees only their descriptions.

use super::files::{read_json, read_table};
use super::relations::{self, relation_iri};
use super::slots::Kind;
use anyhow::{Context, Result};
use relweave_engine::corpus::{EntityKind, RelationId};
use relweave_engine::describe::description_text;
use relweave_engine::model::Relation;
use relweave_engine::rules::Atom;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// How many aliases of a public relation are used to make further wordings of its description.
const MOST_ALIASES: usize = 2;

#[derive(Default)]
pub struct Catalogue {
    /// For each relation, the texts that describe it.
    pub wordings: Vec<Vec<String>>,
    /// For some relations, the other relations that often hold between the same two entities.
    overlaps: BTreeMap<RelationId, Vec<Atom>>,
    /// Maps the IRI of a relation in a public data set to our relation or its inverse. `None` means
    /// that its sentences are skipped.
    outside: BTreeMap<String, Option<Atom>>,
    public: BTreeMap<String, PublicRelation>,
}

/// An entry of the `--descriptions` file.
#[derive(Deserialize)]
pub struct PublicRelation {
    pub label: String,
    description: String,
    #[serde(default)]
    aliases: Vec<String>,
}

impl PublicRelation {
    pub fn text(&self) -> String {
        description_text(&[&self.label], Some(&self.description))
    }

    fn wordings(&self) -> Vec<String> {
        let aliases = self.aliases.iter().take(MOST_ALIASES);
        let text =
            |alias: &String| description_text(&[&self.label, alias], Some(&self.description));
        [self.text(), self.label.clone()]
            .into_iter()
            .chain(aliases.map(text))
            .collect()
    }
}

/// A row of `relations.tsv`.
#[derive(Deserialize)]
struct Listed {
    id: String,
    label: String,
    tail: String,
    overlaps: String,
    descriptions: String,
}

/// A row of `outside.tsv`.
#[derive(Deserialize)]
struct Outside {
    id: String,
    #[serde(rename = "taken as")]
    taken_as: String,
}

impl Catalogue {
    /// Reads the catalogue from a folder of written passages, and adds the relations that it lists
    /// to `relations`. `public` is a file that describes the relations of the public data sets.
    pub fn read(
        folder: Option<&Path>,
        public: Option<&Path>,
        relations: &mut Vec<Relation>,
    ) -> Result<Self> {
        let file = |name: &str| {
            folder
                .map(|folder| folder.join(name))
                .filter(|path| path.exists())
        };
        let listed: Vec<Listed> =
            file("relations.tsv").map_or(Ok(Vec::new()), |path| read_table(&path))?;
        let outside: Vec<Outside> =
            file("outside.tsv").map_or(Ok(Vec::new()), |path| read_table(&path))?;
        let mut ids = Vec::new();
        for row in &listed {
            let id = relations::add(relations, &relation_iri(&row.id)?, Some(&row.label));
            let tails = &mut relations[id.index()].tails;
            if tails.is_empty() {
                *tails = tail_kinds(&row.tail)?;
            }
            ids.push(id);
        }
        let mut catalogue = Self {
            wordings: Vec::from_iter(relations.iter().map(|one| vec![one.label.clone()])),
            public: public.map(read_json).transpose()?.unwrap_or_default(),
            ..Self::default()
        };
        for (row, id) in listed.iter().zip(ids) {
            let descriptions = Vec::from_iter(row.descriptions.split(" | "));
            catalogue.wordings[id.index()] = wordings(&row.label, &descriptions);
            let public = catalogue.public.get(&row.id).map(PublicRelation::text);
            catalogue.wordings[id.index()].extend(public);
            let overlaps = row
                .overlaps
                .split_whitespace()
                .map(|name| atom(name, relations));
            catalogue
                .overlaps
                .insert(id, overlaps.collect::<Result<_>>()?);
        }
        for (index, relation) in relations.iter().enumerate() {
            let own = Atom::forwards(RelationId::new(index));
            catalogue.outside.insert(relation.iri.clone(), Some(own));
        }
        for Outside { id, taken_as } in outside {
            let own = (taken_as != "-").then(|| atom(&taken_as, relations));
            catalogue.outside.insert(key(&id), own.transpose()?);
        }
        Ok(catalogue)
    }

    /// Adds a relation that is known only by its descriptions.
    pub fn add(&mut self, label: &str, descriptions: &[&str]) -> RelationId {
        self.push(wordings(label, descriptions))
    }

    fn push(&mut self, wordings: Vec<String>) -> RelationId {
        self.wordings.push(wordings);
        RelationId::new(self.wordings.len() - 1)
    }

    pub fn public(&self, name: &str) -> Result<&PublicRelation> {
        let found = self.public.get(name);
        found.with_context(|| format!("--descriptions does not describe the relation {name}"))
    }

    /// Our relation for one of a public data set, or `None` if it is skipped. An unknown relation
    /// is added to the catalogue.
    pub fn resolve(&mut self, name: &str) -> Result<Option<Atom>> {
        if let Some(&known) = self.outside.get(&key(name)) {
            return Ok(known);
        }
        let added = Some(Atom::forwards(self.push(self.public(name)?.wordings())));
        self.outside.insert(key(name), added);
        Ok(added)
    }

    pub fn overlaps(&self, relation: RelationId) -> &[Atom] {
        self.overlaps.get(&relation).map_or(&[], Vec::as_slice)
    }
}

fn key(name: &str) -> String {
    relation_iri(name).unwrap_or_else(|_| name.into())
}

fn wordings(label: &str, descriptions: &[&str]) -> Vec<String> {
    let comments = descriptions.iter().copied().map(Some).chain([None]);
    comments
        .map(|comment| description_text(&[label], comment))
        .collect()
}

/// Parses a relation's id. A leading `^` means its inverse.
fn atom(name: &str, relations: &[Relation]) -> Result<Atom> {
    let reversed = name.strip_prefix('^');
    let relation = relations::find(relations, &relation_iri(reversed.unwrap_or(name))?);
    Ok(Atom {
        relation: relation.with_context(|| format!("relations.tsv does not list {name}"))?,
        inverse: reversed.is_some(),
    })
}

fn tail_kinds(slots: &str) -> Result<Vec<EntityKind>> {
    let kinds = slots
        .split_whitespace()
        .map(|slot| Ok(Kind::of(slot)?.class.kind()));
    Ok(Vec::from_iter(kinds.collect::<Result<BTreeSet<_>>>()?))
}
