//! Scores a model on labelled articles, through the engine as users run it.

use crate::data::{Article, Sample, Variation};
use crate::metrics::Tally;
use anyhow::Result;
use relweave_engine::corpus::{EntityId, Triple};
use relweave_engine::plan::Question;
use relweave_engine::{Engine, Extraction, Request};
use std::collections::BTreeSet;

/// Articles, and the pairs to be judged in them.
pub struct Exam {
    pub sample: Sample,
    questions: Option<Vec<Question>>,
    pub gold: BTreeSet<Triple>,
}

impl Exam {
    /// Every pair of each whole article.
    pub fn within(articles: &[Article]) -> Self {
        let sample = Sample::apart(articles, Variation::whole);
        Self {
            gold: sample.facts().into_iter().collect(),
            sample,
            questions: None,
        }
    }

    /// Each article in two halves that share an entity, and the pairs that share no half.
    pub fn across(articles: &[Article]) -> Self {
        let sample = Sample::apart(articles, Variation::halved);
        let entities = |index: usize| -> BTreeSet<EntityId> {
            sample.corpus.documents[index]
                .mentions
                .iter()
                .map(|mention| mention.entity)
                .collect()
        };
        let mut pairs = BTreeSet::new();
        for second in 1..sample.corpus.documents.len() {
            let (first, second) = (entities(second - 1), entities(second));
            if !first.is_disjoint(&second) {
                for &a in first.difference(&second) {
                    pairs.extend(second.difference(&first).flat_map(|&b| [(a, b), (b, a)]));
                }
            }
        }
        let gold = sample
            .facts()
            .into_iter()
            .filter(|fact| pairs.contains(&(fact.head, fact.tail)))
            .collect();
        let questions = pairs
            .into_iter()
            .map(|(head, tail)| Question {
                head,
                tail,
                documents: [None; 2],
            })
            .collect();
        Self {
            sample,
            questions: Some(questions),
            gold,
        }
    }

    pub fn extract(&self, engine: &Engine, request: Request) -> Result<Extraction> {
        Ok(engine.extract(
            &engine.atlas(&self.sample.corpus, &())?,
            &Request {
                questions: self.questions.as_deref(),
                ..request
            },
            &(),
        )?)
    }

    /// The tally of each relation, at the model's own threshold.
    pub fn tallies(&self, engine: &Engine, no_rules: bool) -> Result<Vec<Tally>> {
        let facts = self
            .extract(
                engine,
                Request {
                    no_rules,
                    ..Request::default()
                },
            )?
            .facts;
        let found: BTreeSet<Triple> = facts.iter().map(|fact| fact.triple).collect();
        let mut tallies = vec![Tally::default(); engine.model().manifest().relations.len()];
        for triple in found.union(&self.gold) {
            tallies[triple.relation.index()]
                .count(found.contains(triple), self.gold.contains(triple));
        }
        Ok(tallies)
    }
}

pub fn total(tallies: &[Tally]) -> Tally {
    let mut total = Tally::default();
    tallies.iter().for_each(|&tally| total.add(tally));
    total
}

/// A Markdown report: the totals for each setting, then each relation within whole articles.
pub fn report(engine: &Engine, articles: &[Article]) -> Result<String> {
    let row = |name: &str, tally: Tally| {
        format!(
            "| {name} | {} | {:.1} | {:.1} | {:.1} |\n",
            tally.wanted,
            tally.precision(),
            tally.recall(),
            tally.f1()
        )
    };
    let header = |first: &str| {
        format!(
            "| {first} | labelled facts | precision | recall | F1 |\n| --- | --: | --: | --: | --: |\n"
        )
    };
    let (within, across) = (Exam::within(articles), Exam::across(articles));
    let by_relation = within.tallies(engine, false)?;
    let mut text = header("pairs");
    text += &row("within an article", total(&by_relation));
    text += &row(
        "within an article, without rules",
        total(&within.tallies(engine, true)?),
    );
    text += &row("across its halves", total(&across.tallies(engine, false)?));
    text += &row(
        "across its halves, without rules",
        total(&across.tallies(engine, true)?),
    );
    text += &format!("\n{}", header("relation, within an article"));
    let mut relations: Vec<_> = engine
        .model()
        .manifest()
        .relations
        .iter()
        .zip(by_relation)
        .collect();
    relations.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.wanted));
    for (relation, tally) in relations
        .into_iter()
        .filter(|(_, tally)| tally.wanted + tally.found > 0)
    {
        text += &row(&format!("{} {}", relation.name, relation.label), tally);
    }
    Ok(text)
}
