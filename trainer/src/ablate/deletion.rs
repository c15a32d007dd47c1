//! Checks that evidence is causal: a fact should disappear when its cited sentences are blanked,
//! and stay when others are.
//!
//! A sentence is blanked by deleting all its words except the mentions, so the pair stays in the
//! text.

use crate::data::{Article, Edit, Sample, Variation};
use crate::random;
use anyhow::Result;
use rand::seq::{IndexedRandom, IteratorRandom};
use relweave_engine::corpus::{ByteSpan, Triple};
use relweave_engine::rules::Fact;
use relweave_engine::{Engine, Extraction, Request};
use std::slice::from_ref;

const FACTS_PER_ARTICLE: usize = 4;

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

/// Whether the triple is still found after `sentences` are blanked.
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

/// How many right facts were tried, and how many of them are still found after sentences are blanked.
pub struct Survivors {
    pub tried: usize,
    /// After the cited sentences are blanked.
    pub without_cited: usize,
    /// After as many other sentences are blanked.
    pub without_others: usize,
}

pub fn survivors(dev: &[Article], engine: &Engine) -> Result<Survivors> {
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
            .choose_multiple(&mut random, FACTS_PER_ARTICLE)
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
    let [without_cited, without_others] = remained;
    Ok(Survivors {
        tried,
        without_cited,
        without_others,
    })
}
