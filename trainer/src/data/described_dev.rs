//! Sentences for relations that training never sees. Described relations are scored and calibrated
//! on them.

use super::files::read_json;
use super::sentences::{Record, WrittenRelation};
use super::{Article, Catalogue, Label};
use anyhow::Result;
use relweave_engine::corpus::{EntityId, RelationId, Triple};
use relweave_engine::describe::description_text;
use serde::Deserialize;
use std::path::Path;

pub struct DescribedDev {
    pub name: &'static str,
    /// The text that describes each relation.
    pub descriptions: Vec<String>,
    /// Their labels number the relations by their position in `descriptions`.
    pub sentences: Vec<Article>,
    /// How many of a relation's sentences serve as its examples.
    pub examples: usize,
}

/// The `--described-dev` file. A sentence with an unlisted relation is a negative for all listed
/// ones.
#[derive(Deserialize)]
struct PublicDev {
    relations: Vec<String>,
    passages: Vec<Record>,
}

impl DescribedDev {
    /// Reads the dev sets in the `public` file, and in `described-dev/` under the folder of written
    /// passages.
    pub fn read(
        folder: Option<&Path>,
        public: Option<&Path>,
        catalogue: &Catalogue,
    ) -> Result<Vec<Self>> {
        let public = public.map(|path| Self::public(&read_json(path)?, catalogue));
        let written = folder.map(|folder| Self::written(&folder.join("described-dev")));
        let mut all = public
            .into_iter()
            .chain(written)
            .collect::<Result<Vec<_>>>()?;
        all.retain(|dev| !dev.sentences.is_empty());
        Ok(all)
    }

    fn public(dev: &PublicDev, catalogue: &Catalogue) -> Result<Self> {
        let label = |(head, name, tail): &(usize, String, usize)| {
            let triple = Triple {
                head: EntityId::new(*head),
                tail: EntityId::new(*tail),
                relation: RelationId::new(dev.relations.iter().position(|listed| listed == name)?),
            };
            Some(Label::without_evidence((triple, 1.0)))
        };
        let sentence = |record: &Record| {
            Ok(Article {
                labels: record.facts.iter().filter_map(label).collect(),
                ..record.unlabelled()?
            })
        };
        let descriptions = dev
            .relations
            .iter()
            .map(|name| Ok(catalogue.public(name)?.text()));
        Ok(Self {
            name: "public sentences",
            descriptions: descriptions.collect::<Result<_>>()?,
            sentences: dev.passages.iter().map(sentence).collect::<Result<_>>()?,
            examples: 10,
        })
    }

    fn written(folder: &Path) -> Result<Self> {
        let relations = WrittenRelation::all(folder)?;
        // The relations use their first and their second description in turn.
        let description = |(index, relation): (usize, &WrittenRelation)| {
            let comment = relation.descriptions.iter().cycle().nth(index % 2);
            description_text(&[&relation.label], comment.map(String::as_str))
        };
        let numbered = || relations.iter().enumerate();
        Ok(Self {
            name: "written sentences",
            descriptions: numbered().map(description).collect(),
            sentences: numbered()
                .flat_map(|(index, one)| one.labelled(RelationId::new(index)))
                .collect(),
            examples: 4,
        })
    }
}
