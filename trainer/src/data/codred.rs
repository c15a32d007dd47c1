//! Reads a folder in the format of CodRED (Yao et al. 2021).

use super::docred::{covering, running_text};
use super::files::{read_json, read_json_lines};
use super::relations::{self, relation_iri};
use anyhow::{Context, Result, ensure};
use relweave_engine::corpus::{
    Corpus, Document, DocumentId, EntityId, EntityKind, Mention, Triple,
};
use relweave_engine::model::Relation;
use relweave_engine::plan::{MAX_POSTINGS, Question};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A pair, the titles of its head's and tail's documents, and a relation or "n/a".
type Row = (String, String, String, String);

#[derive(Deserialize)]
struct Page {
    title: String,
    /// By paragraph and sentence.
    tokens: Vec<Vec<Vec<String>>>,
    #[serde(rename = "vertexSet")]
    entities: Vec<Vec<PageMention>>,
}

#[derive(Deserialize)]
struct PageMention {
    pos: [usize; 4],
    #[serde(rename = "Q")]
    item: Option<serde_json::Value>,
}

/// One split of CodRED, with the documents that it needs.
#[derive(Default)]
pub struct Paths {
    pub corpus: Corpus,
    /// One for each path that the data set gives.
    pub questions: Vec<Question>,
    pub gold: BTreeSet<Triple>,
    items: FxHashMap<String, EntityId>,
}

fn files(folder: &Path, ending: &str) -> Result<Vec<PathBuf>> {
    let entries = folder
        .read_dir()
        .with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.retain(|path| {
        path.to_string_lossy()
            .trim_end_matches(".gz")
            .ends_with(ending)
    });
    paths.sort_unstable();
    ensure!(
        !paths.is_empty(),
        "{} has no file whose name ends in {ending}",
        folder.display()
    );
    Ok(paths)
}

impl Paths {
    /// `split` is "train" or "dev". Its relations are added to `relations`.
    pub fn read(
        folder: &Path,
        split: &str,
        open: bool,
        relations: &mut Vec<Relation>,
    ) -> Result<Self> {
        let rows: Vec<Row> = read_json(&files(folder, &format!("{split}_dataset.json"))?[0])?;
        let mut paths = Self::default();
        let mut pairs = Vec::new();
        for (pair, _, _, relation) in &rows {
            let (head, tail) = pair
                .split_once('#')
                .with_context(|| format!("the pair {pair:?} is not like Q1#Q2"))?;
            let [head, tail] = [head, tail].map(|item| paths.entity(Some(item)));
            pairs.push((head, tail));
            if relation != "n/a" {
                let relation = relations::add(relations, &relation_iri(relation)?, None);
                paths.gold.insert(Triple {
                    head,
                    tail,
                    relation,
                });
            }
        }
        let titles = paths.read_pages(folder, &rows, open)?;
        for ((head, tail), (_, near, far, _)) in pairs.into_iter().zip(&rows) {
            let document = |title: &String| {
                titles
                    .get(title)
                    .copied()
                    .with_context(|| format!("no .jsonl file has the document {title:?}"))
            };
            paths.questions.push(Question {
                head,
                tail,
                documents: [Some(document(near)?), Some(document(far)?)],
            });
        }
        Ok(paths)
    }

    /// The entity for a Wikidata item. A mention cluster without an item gets a new entity.
    fn entity(&mut self, item: Option<&str>) -> EntityId {
        let next = EntityId::new(self.corpus.entities.len());
        let id = item.map_or(next, |item| {
            *self
                .items
                .entry(item.trim_start_matches('Q').into())
                .or_insert(next)
        });
        self.corpus
            .entities
            .extend((id == next).then_some(EntityKind::Named));
        id
    }

    /// Reads the documents that `rows` name. For the `open` setting it also reads, for each asked
    /// entity, as many documents as retrieval would look at, because all of Wikipedia would not fit
    /// in memory.
    fn read_pages(
        &mut self,
        folder: &Path,
        rows: &[Row],
        open: bool,
    ) -> Result<FxHashMap<String, DocumentId>> {
        let named: FxHashSet<&str> = rows
            .iter()
            .flat_map(|(_, near, far, _)| [&**near, far])
            .collect();
        let mut room: FxHashMap<String, usize> = self
            .items
            .keys()
            .filter(|_| open)
            .map(|item| (item.clone(), MAX_POSTINGS))
            .collect();
        let mut titles = FxHashMap::default();
        for file in files(folder, ".jsonl")? {
            read_json_lines(&file, |page: Page| {
                let mut wanted = named.contains(&*page.title);
                for item in page.entities.iter().filter_map(|mentions| item(mentions)) {
                    if let Some(left) = room.get_mut(&item).filter(|left| **left > 0) {
                        *left -= 1;
                        wanted = true;
                    }
                }
                if wanted && !titles.contains_key(&page.title) {
                    let document = self
                        .document(&page)
                        .with_context(|| format!("the document {:?}", page.title))?;
                    titles.insert(page.title, DocumentId::new(self.corpus.documents.len()));
                    self.corpus.documents.push(document);
                }
                Ok(())
            })?;
        }
        Ok(titles)
    }

    fn document(&mut self, page: &Page) -> Result<Document> {
        let (text, words) = running_text(page.tokens.iter().flatten());
        let mut mentions = Vec::new();
        for cluster in &page.entities {
            let entity = self.entity(item(cluster).as_deref());
            for &PageMention {
                pos: [paragraph, sentence, start, end],
                ..
            } in cluster
            {
                let before: usize = page.tokens.iter().take(paragraph).map(Vec::len).sum();
                let span = words
                    .get(before + sentence)
                    .and_then(|words| covering(words.get(start..end)?));
                mentions.push(Mention {
                    span: span.context("a mention is outside its sentence")?,
                    entity,
                });
            }
        }
        mentions.sort_unstable();
        Ok(Document {
            text,
            mentions,
            topic: None,
        })
    }
}

/// The number of an entity's Wikidata item, which files give with or without its Q.
fn item(mentions: &[PageMention]) -> Option<String> {
    let item = mentions.iter().find_map(|mention| mention.item.as_ref())?;
    Some(item.to_string().trim_matches(['"', 'Q']).into())
}
