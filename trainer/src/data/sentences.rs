//! Single sentences that are labelled for one relation or a few: public data sets, and the written
//! sentences of `described/`. `training/README.md` has both formats.

use super::files::{read_json, read_lines, text_files};
use super::{Article, BETWEEN_ITEMS, Catalogue, Entity, Label, Sample, Variation};
use crate::example::Coverage;
use crate::mining::Implications;
use crate::random::Random;
use anyhow::{Context, Result, ensure};
use rand::Rng;
use rand::seq::IndexedRandom;
use relweave_engine::corpus::{ByteSpan, EntityId, Mention, RelationId, Triple};
use relweave_engine::link::sentences;
use relweave_engine::rules::Atom;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// The probability that a true fact has no label, for a relation that the sentence was not labelled
/// for.
const DOUBT: f32 = 0.4;
/// A model-written sentence is drawn this many times as often as a sentence of any one public data
/// set.
const WRITTEN_WEIGHT: usize = 3;
/// The most sentences that are put in one document.
const MOST_IN_DOCUMENT: usize = 4;
/// Mentions that are pronouns are dropped, because the linker never links them.
const PRONOUNS: &str = "i me my we us our you your he him his she her it its they them their who whose which himself herself";

#[derive(Default)]
pub struct Sentences {
    /// Each source's sentences, and how often it is drawn.
    sources: Vec<(Vec<Article>, usize)>,
}

/// A sentence of a public data set.
#[derive(Deserialize)]
pub struct Record {
    text: String,
    /// One mention of each entity, as a range of code points.
    entities: Vec<[usize; 2]>,
    pub facts: Vec<(usize, String, usize)>,
    /// Further relations that the sentence was labelled for, so that a missing label means false.
    #[serde(default)]
    complete: Vec<String>,
}

impl Record {
    /// The sentence with its entities, and no labels yet.
    pub fn unlabelled(&self) -> Result<Article> {
        let mut bytes = Vec::from_iter(self.text.char_indices().map(|(at, _)| at));
        bytes.push(self.text.len());
        let span = |&[start, end]: &[usize; 2]| {
            ensure!(
                start < end && end < bytes.len(),
                "an entity lies outside its text"
            );
            Ok((bytes[start]..bytes[end]).into())
        };
        let spans = self.entities.iter().map(span).collect::<Result<Vec<_>>>()?;
        let ends = self.facts.iter().flat_map(|&(head, _, tail)| [head, tail]);
        ensure!(
            ends.max().is_none_or(|end| end < spans.len()),
            "a fact names an entity that is not listed"
        );
        Ok(article(self.text.clone(), &spans))
    }

    fn labelled(
        &self,
        catalogue: &mut Catalogue,
        implications: &Implications,
    ) -> Result<Option<Article>> {
        let (mut facts, mut checked) = (Vec::new(), Vec::new());
        for (head, name, tail) in &self.facts {
            let Some(atom) = catalogue.resolve(name)? else {
                return Ok(None);
            };
            facts.push(along(atom, [*head, *tail].map(EntityId::new)));
            checked.push(atom.relation);
        }
        for name in &self.complete {
            checked.extend(catalogue.resolve(name)?.map(|atom| atom.relation));
        }
        let mut article = self.unlabelled()?;
        article.mentions.retain(|mention| {
            let name = self.text[mention.span.range()].to_lowercase();
            !PRONOUNS.split(' ').any(|pronoun| pronoun == name)
        });
        let stated = facts.iter().map(|&fact| (fact, 1.0));
        let mut all = implications.consequences(stated.clone(), 2);
        all.extend(stated);
        for fact in all.keys() {
            let overlaps = catalogue.overlaps(fact.relation).iter();
            let overlaps = overlaps.map(|&atom| along(atom, [fact.head, fact.tail]));
            article
                .open
                .extend(overlaps.filter(|other| !all.contains_key(other)));
        }
        article.labels = all.into_iter().map(Label::without_evidence).collect();
        article.coverage = Some(Coverage::new(checked, DOUBT));
        Ok(Some(article))
    }
}

impl Sentences {
    /// `folder` is the folder of written passages. The sentences' relations are added to the
    /// catalogue.
    pub fn read(
        folder: Option<&Path>,
        public: &[PathBuf],
        catalogue: &mut Catalogue,
        implications: &Implications,
    ) -> Result<Self> {
        let mut sources = Vec::new();
        for path in public {
            let records: Vec<Record> = read_json(path)?;
            let labelled = (1..).zip(&records).map(|(number, record)| {
                let article = record.labelled(catalogue, implications);
                article.with_context(|| format!("{}, sentence {number}", path.display()))
            });
            sources.push((
                labelled
                    .filter_map(Result::transpose)
                    .collect::<Result<_>>()?,
                1,
            ));
        }
        if let Some(folder) = folder {
            let mut written = Vec::new();
            for block in WrittenRelation::all(&folder.join("described"))? {
                let descriptions = Vec::from_iter(block.descriptions.iter().map(String::as_str));
                written.extend(block.labelled(catalogue.add(&block.label, &descriptions)));
            }
            sources.push((written, WRITTEN_WEIGHT));
        }
        sources.retain(|(sentences, _): &(Vec<Article>, _)| !sentences.is_empty());
        Ok(Self { sources })
    }

    pub fn all(&self) -> impl Iterator<Item = &Article> {
        self.sources.iter().flat_map(|(sentences, _)| sentences)
    }

    /// Adds a document of one sentence or a few unrelated ones.
    pub fn add_to(&self, sample: &mut Sample, random: &mut Random) {
        let between = BETWEEN_ITEMS.choose(random).copied();
        for index in 0..random.random_range(1..=MOST_IN_DOCUMENT) {
            let source = self.sources.choose_weighted(random, |&(_, weight)| weight);
            if let Some(article) = source.ok().and_then(|(all, _)| all.choose(random)) {
                let variation = Variation {
                    follows: between.filter(|_| index > 0),
                    ..Variation::small(article)
                };
                sample.add(article, &variation, false);
            }
        }
    }
}

/// A relation with the sentences that were written for it.
pub struct WrittenRelation {
    pub label: String,
    pub descriptions: Vec<String>,
    /// Each sentence, and whether the relation holds in it. Its first entity is the subject, and
    /// its second the object.
    sentences: Vec<(Article, bool)>,
}

impl WrittenRelation {
    pub fn all(folder: &Path) -> Result<Vec<Self>> {
        let mut all = Vec::<Self>::new();
        for path in text_files(folder)? {
            for (number, line) in (1..).zip(read_lines(&path)?.lines().map(str::trim)) {
                let mut read = || {
                    if let Some(heading) = line.strip_prefix('@') {
                        let mut cells = heading.split('|').map(|cell| cell.trim().to_owned());
                        all.push(Self {
                            label: cells.next().unwrap_or_default(),
                            descriptions: cells.collect(),
                            sentences: Vec::new(),
                        });
                    } else if !line.is_empty() {
                        let near_miss = line.strip_prefix("! ");
                        let sentence = (marked(near_miss.unwrap_or(line))?, near_miss.is_none());
                        all.last_mut()
                            .context("no relation comes before it")?
                            .sentences
                            .push(sentence);
                    }
                    anyhow::Ok(())
                };
                read().with_context(|| format!("{}, line {number}", path.display()))?;
            }
        }
        Ok(all)
    }

    pub fn labelled(&self, relation: RelationId) -> impl Iterator<Item = Article> {
        let coverage = Coverage::new([relation], DOUBT);
        let fact = along(Atom::forwards(relation), [0, 1].map(EntityId::new));
        self.sentences.iter().map(move |(sentence, holds)| Article {
            labels: Vec::from_iter(holds.then(|| Label::without_evidence((fact, 1.0)))),
            coverage: Some(coverage.clone()),
            ..sentence.clone()
        })
    }
}

/// Parses a sentence that marks its `<subject>`, its `[object]` and any `{other entities}`.
fn marked(mut rest: &str) -> Result<Article> {
    const MARKS: [[char; 2]; 3] = [['<', '>'], ['[', ']'], ['{', '}']];
    let (mut text, mut spans) = (String::new(), [const { Vec::<ByteSpan>::new() }; 3]);
    while let Some((at, kind)) = (0..MARKS.len())
        .filter_map(|kind| Some((rest.find(MARKS[kind][0])?, kind)))
        .min()
    {
        let (name, after) = rest[at + 1..]
            .split_once(MARKS[kind][1])
            .context("a mark is not closed")?;
        text += &rest[..at];
        spans[kind].push((text.len()..text.len() + name.len()).into());
        text += name;
        rest = after;
    }
    ensure!(
        spans[0].len() == 1 && spans[1].len() == 1,
        "it needs one <subject> and one [object]"
    );
    Ok(article(text + rest, &spans.concat()))
}

/// An unlabelled text with an entity for each span.
fn article(text: String, spans: &[ByteSpan]) -> Article {
    let mention = |(index, &span)| Mention {
        span,
        entity: EntityId::new(index),
    };
    let mut mentions = Vec::from_iter(spans.iter().enumerate().map(mention));
    mentions.sort_unstable();
    let entity = |span: &ByteSpan| Entity {
        name: text[span.range()].into(),
        class: None,
    };
    Article {
        sentences: sentences(&text, &mentions),
        entities: spans.iter().map(entity).collect(),
        mentions,
        text,
        ..Article::default()
    }
}

fn along(Atom { relation, inverse }: Atom, [from, to]: [EntityId; 2]) -> Triple {
    let (head, tail) = if inverse { (to, from) } else { (from, to) };
    Triple {
        head,
        tail,
        relation,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subject_and_the_object_are_the_first_entities_wherever_they_stand() {
        let article = marked("In {Åre}, [Pip] leads out <Varne United>.").unwrap();
        assert_eq!(article.text, "In Åre, Pip leads out Varne United.");
        let names = Vec::from_iter(article.entities.iter().map(|entity| &*entity.name));
        assert_eq!(names, ["Varne United", "Pip", "Åre"]);
        for faulty in ["<A> met B.", "<A> met [B] and [C].", "<A> met [B."] {
            assert!(marked(faulty).is_err(), "{faulty}");
        }
    }

    #[test]
    fn a_sentence_is_a_negative_only_for_its_own_relation() {
        let [own, other] = [0, 1].map(RelationId::new);
        let relation = WrittenRelation {
            label: "mascot".into(),
            descriptions: Vec::new(),
            sentences: vec![(marked("<Varne> sued [Pip].").unwrap(), false)],
        };
        let sample = Sample::apart(&Vec::from_iter(relation.labelled(own)), Variation::whole);
        let triple = |relation| along(Atom::forwards(relation), [0, 1].map(EntityId::new));
        assert!(sample.facts().is_empty());
        assert!(!sample.is_open(triple(own)) && sample.is_open(triple(other)));
    }
}
