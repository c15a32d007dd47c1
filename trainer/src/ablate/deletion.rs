//! Checks that evidence is causal: a fact should go with its cited sentences, and not with others.
//!
//! A sentence is blanked by deleting all its words but the mentions, which keeps the pair in the text.

use crate::data::{Article, Edit, Sample, Variation};
use crate::random;
use crate::report::Table;
use anyhow::Result;
use rand::seq::{IndexedRandom, IteratorRandom};
use relweave_engine::corpus::{ByteSpan, Triple};
use relweave_engine::rules::Fact;
use relweave_engine::{Engine, Extraction, Request};
use std::slice::from_ref;

const FACTS_OF_ARTICLE: usize = 4;

fn extract(article: &Article, engine: &Engine) -> Result<Extraction> {
    let window_index = engine.window_index(
        &Sample::apart(from_ref(article), Variation::whole).corpus,
        &(),
    )?;
    Ok(engine.extract(
        &window_index,
        &Request {
            no_rules: true,
            ..Request::default()
        },
        &(),
    )?)
}

fn remains(
    article: &Article,
    sentences: &[ByteSpan],
    triple: Triple,
    engine: &Engine,
) -> Result<bool> {
    let words = sentences
        .iter()
        .flat_map(|&sentence| article.words(sentence));
    let mut edits: Vec<Edit> = words
        .filter(|&word| !article.is_mentioned(word))
        .map(|word| (word, String::new()))
        .collect();
    edits.sort_unstable();
    Ok(extract(&article.edited(&edits), engine)?
        .facts
        .iter()
        .any(|fact| fact.triple == triple))
}

pub fn table(dev: &[Article], engine: &Engine) -> Result<Table> {
    let mut random = random::stream(0, "deletion");
    let mut tried = 0;
    let mut remained = [0; 2];
    for article in dev {
        let Extraction { facts, reading, .. } = extract(article, engine)?;
        let is_right = |fact: &&Fact| {
            article
                .labels
                .iter()
                .any(|label| label.triple == fact.triple)
        };
        for fact in facts
            .iter()
            .filter(is_right)
            .choose_multiple(&mut random, FACTS_OF_ARTICLE)
        {
            let evidence = fact
                .scored_triple
                .iter()
                .flat_map(|&index| &reading.scored_triples[index].evidence);
            let is_cited = |sentence: &&ByteSpan| {
                evidence
                    .clone()
                    .any(|citation| citation.span.overlaps(**sentence))
            };
            let (cited, others): (Vec<ByteSpan>, Vec<ByteSpan>) =
                article.sentences.iter().partition(is_cited);
            let others: Vec<ByteSpan> = others
                .choose_multiple(&mut random, cited.len())
                .copied()
                .collect();
            tried += 1;
            for (count, sentences) in remained.iter_mut().zip([cited, others]) {
                *count += usize::from(remains(article, &sentences, fact.triple, engine)?);
            }
        }
    }
    let rows = ["the cited ones", "as many others"]
        .into_iter()
        .zip(remained);
    let rows =
        rows.map(|(name, count)| super::row(name, [100.0 * count as f32 / tried.max(1) as f32]));
    Ok(Table::new(
        &["blanked", &format!("percent of {tried} facts")],
        rows,
    ))
}
