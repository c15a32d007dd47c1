//! Reads files in the format of DocRED (Yao et al. 2019), plain or gzipped.

use super::files::read_json;
use super::relations::relation_iri;
use super::{Article, Class, Entity, Label};
use anyhow::{Context, Result, ensure};
use relweave_engine::corpus::{ByteSpan, EntityId, Mention, RelationId, Triple};
use relweave_engine::model::Relation;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Deserialize)]
pub struct Record {
    #[serde(default)]
    title: String,
    sents: Vec<Vec<String>>,
    #[serde(rename = "vertexSet")]
    entities: Vec<Vec<RecordMention>>,
    #[serde(default)]
    labels: Vec<RecordLabel>,
}

#[derive(Deserialize)]
struct RecordMention {
    #[serde(rename = "type", default)]
    class: String,
    sent_id: usize,
    pos: [usize; 2],
}

#[derive(Deserialize)]
struct RecordLabel {
    h: usize,
    t: usize,
    r: String,
    #[serde(default)]
    evidence: Vec<usize>,
}

/// The records of some files.
pub struct Records(Vec<(PathBuf, Vec<Record>)>);

impl Records {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        paths
            .iter()
            .map(|path| Ok((path.clone(), read_json(path)?)))
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn relation_names(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .flat_map(|(_, records)| records)
            .flat_map(|record| &record.labels)
            .map(|label| &*label.r)
    }

    /// A label whose relation is not among `relations` is an error.
    pub fn articles(&self, relations: &[Relation], sparse: bool) -> Result<Vec<Article>> {
        let ids = relations
            .iter()
            .enumerate()
            .map(|(index, relation)| (&*relation.iri, RelationId::new(index)))
            .collect();
        let mut articles = Vec::new();
        for (path, records) in &self.0 {
            for (number, record) in (1..).zip(records) {
                let place = || format!("{}, article {number} ({:?})", path.display(), record.title);
                articles.push(record.article(&ids, sparse).with_context(place)?);
            }
        }
        Ok(articles)
    }
}

impl Record {
    /// `words` has the span in `text` of each word of each sentence.
    fn entities(&self, text: &str, words: &[Vec<ByteSpan>]) -> Result<(Vec<Entity>, Vec<Mention>)> {
        let mut mentions = Vec::new();
        let mut entities = Vec::new();
        for (index, cluster) in self.entities.iter().enumerate() {
            let mut name = "";
            for &RecordMention {
                sent_id,
                pos: [start, end],
                ..
            } in cluster
            {
                let words = words.get(sent_id).and_then(|words| words.get(start..end));
                let span = words.and_then(covering).with_context(|| {
                    format!("a mention of entity {index} is outside its sentence")
                })?;
                name = std::cmp::max_by_key(&text[span.range()], name, |name| name.len());
                mentions.push(Mention {
                    span,
                    entity: EntityId::new(index),
                });
            }
            entities.push(Entity {
                name: name.into(),
                class: cluster.first().and_then(|mention| class(&mention.class)),
            });
        }
        mentions.sort_unstable();
        Ok((entities, mentions))
    }

    fn article(&self, relations: &BTreeMap<&str, RelationId>, sparse: bool) -> Result<Article> {
        let (text, words) = running_text(self.sents.iter());
        let (entities, mentions) = self.entities(&text, &words)?;
        let label = |label: &RecordLabel| {
            ensure!(
                label.h.max(label.t) < entities.len(),
                "a label names an entity that is not in vertexSet"
            );
            let relation = *relations
                .get(&*relation_iri(&label.r)?)
                .with_context(|| format!("the model has no relation {}", label.r))?;
            let triple = Triple {
                head: EntityId::new(label.h),
                tail: EntityId::new(label.t),
                relation,
            };
            let evidence = label
                .evidence
                .iter()
                .copied()
                .filter(|&sentence| sentence < words.len())
                .collect();
            Ok(Label {
                triple,
                probability: 1.0,
                evidence,
            })
        };
        let labels = self.labels.iter().map(label).collect::<Result<_>>()?;
        let mut end = 0;
        let sentences = words.iter().map(|words| {
            let span = covering(words).unwrap_or((end..end).into());
            end = span.end;
            span
        });
        Ok(Article {
            sentences: sentences.collect(),
            text,
            mentions,
            entities,
            labels,
            sparse,
            ..Article::default()
        })
    }
}

/// Joins the words of some sentences into normal text, and returns it with the span of each word.
pub(super) fn running_text<'a>(
    sentences: impl Iterator<Item = &'a Vec<String>>,
) -> (String, Vec<Vec<ByteSpan>>) {
    let mut text = String::new();
    let mut append = |word: &String| {
        let clitic = word == "n't" || (word.len() > 1 && word.starts_with(['\'', '’']));
        let closes = clitic || word.chars().all(|c| ".,:;!?%)]-".contains(c));
        if !(closes || text.is_empty() || text.ends_with(['(', '[', '$', '-'])) {
            text.push(' ');
        }
        text.push_str(word);
        ByteSpan::from(text.len() - word.len()..text.len())
    };
    let words = sentences
        .map(|words| words.iter().map(&mut append).collect())
        .collect();
    (text, words)
}

pub(super) fn covering(words: &[ByteSpan]) -> Option<ByteSpan> {
    Some((words.first()?.start..words.last()?.end).into())
}

fn class(name: &str) -> Option<Class> {
    Some(match name {
        "PER" => Class::Person,
        "ORG" => Class::Organisation,
        "LOC" => Class::Place,
        "TIME" => Class::Time,
        "NUM" => Class::Number,
        "MISC" => Class::Other,
        _ => return None,
    })
}
