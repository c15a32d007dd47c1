//! Scores a model on labelled data, through the engine as users run it.

mod described;

pub use described::DescribedEvaluation;

use crate::data::codred::Paths;
use crate::data::{Article, Sample, Splits, Variation, Written};
use crate::example::Coverage;
use crate::metrics::{Answer, Predictions};
use crate::mining::Implications;
use crate::random;
use anyhow::Result;
use rand::Rng;
use relweave_engine::corpus::{EntityId, EntityKind, Triple};
use relweave_engine::plan::{Cutter, Question, WindowIndex};
use relweave_engine::{Engine, Extraction, Request};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The lowest confidence of an answer that is ranked.
const LEAST_RANKED: f32 = 0.02;
/// The share of a graph's facts that an evaluation hides, for the rules to predict.
const HIDDEN: f64 = 0.2;

/// How many unrelated articles are added for each dev article, in the evaluation across halves.
const DISTRACTORS: usize = 3;

impl Splits {
    /// The unrelated articles that are added to the evaluation across halves.
    pub fn distractors(&self) -> &[Article] {
        &self.unlabelled[..self.unlabelled.len().min(DISTRACTORS * self.dev.len())]
    }

    pub fn evaluations(&self, cutter: &Cutter) -> Result<DevEvaluations> {
        let articles = &self.dev;
        let covered = |evaluation: Evaluation| evaluation.covered_by(self.coverage.clone());
        let written = |written| Evaluation::written(written, cutter);
        Ok(DevEvaluations {
            articles: [
                Evaluation::within(articles, cutter)?,
                Evaluation::across(articles, self.distractors(), cutter)?,
                Evaluation::joined(articles, Variation::whole, self.implications(), cutter)?,
            ]
            .map(covered),
            written: self.written.as_ref().map(written).transpose()?,
        })
    }
}

pub struct DevEvaluations {
    /// The evaluations within each article, across its two halves, and on joined articles.
    pub articles: [Evaluation; 3],
    pub written: Option<Evaluation>,
}

impl DevEvaluations {
    pub fn within(&self) -> &Evaluation {
        &self.articles[0]
    }

    pub fn all(&self) -> impl Iterator<Item = &Evaluation> {
        self.articles.iter().chain(&self.written)
    }
}

/// A labelled corpus to score a model on. `gold` has its true triples.
pub struct Evaluation {
    pub name: String,
    pub window_index: Arc<WindowIndex>,
    /// The pairs to score. With `None`, the engine chooses them.
    pub questions: Option<Vec<Question>>,
    /// Premises for the rules.
    pub known: Vec<Triple>,
    pub gold: BTreeSet<Triple>,
    /// Whether the labels can judge a triple. An answer that they cannot judge is neither right nor
    /// wrong.
    pub judges: Box<dyn Fn(Triple) -> bool + Sync>,
}

impl Evaluation {
    pub fn new(
        name: &str,
        window_index: impl Into<Arc<WindowIndex>>,
        gold: BTreeSet<Triple>,
    ) -> Self {
        Self {
            name: name.into(),
            window_index: window_index.into(),
            questions: None,
            known: Vec::new(),
            gold,
            judges: Box::new(|_| true),
        }
    }

    /// Restricts the evaluation to the relations that its texts were labelled for.
    pub fn covered_by(self, coverage: Option<Arc<Coverage>>) -> Self {
        let checks = move |triple: Triple| {
            coverage
                .as_ref()
                .is_none_or(|coverage| coverage.checks(triple.relation))
        };
        let judges = self.judges;
        Self {
            judges: Box::new(move |triple| checks(triple) && judges(triple)),
            ..self
        }
    }

    /// Evaluates every pair within each whole article.
    pub fn within(articles: &[Article], cutter: &Cutter) -> Result<Self> {
        let sample = Sample::apart(articles, Variation::whole);
        Ok(Self::new(
            "within an article",
            cutter.window_index(&sample.corpus, &())?,
            sample.facts().into_iter().collect(),
        ))
    }

    /// Cuts each article into two documents, and evaluates the pairs that have one entity in each
    /// half and share no window. The halves must share an entity. `others` are added whole, as
    /// distractors.
    pub fn across(articles: &[Article], others: &[Article], cutter: &Cutter) -> Result<Self> {
        let mut sample = Sample::default();
        let mut pairs = BTreeSet::new();
        let entities = |sample: &Sample, index: usize| -> BTreeSet<EntityId> {
            sample.corpus.documents[index]
                .mentions
                .iter()
                .map(|mention| mention.entity)
                .collect()
        };
        for article in articles {
            let start = sample.corpus.documents.len();
            sample.add(article, &Variation::halved(article), true);
            let [first, second] =
                [start, sample.corpus.documents.len() - 1].map(|half| entities(&sample, half));
            for &a in first
                .difference(&second)
                .filter(|_| !first.is_disjoint(&second))
            {
                pairs.extend(second.difference(&first).flat_map(|&b| [(a, b), (b, a)]));
            }
        }
        let facts = sample.facts();
        others
            .iter()
            .for_each(|article| sample.add(article, &Variation::whole(article), true));
        let window_index = cutter.window_index(&sample.corpus, &())?;
        pairs.retain(|&(head, tail)| {
            window_index
                .postings(head)
                .iter()
                .all(|&window| window_index.window(window).slot(tail).is_none())
        });
        let gold = facts
            .into_iter()
            .filter(|fact| pairs.contains(&(fact.head, fact.tail)));
        let questions = pairs.iter().map(|&(head, tail)| Question {
            head,
            tail,
            documents: [None; 2],
        });
        Ok(Self {
            questions: Some(questions.collect()),
            ..Self::new("across its halves", window_index, gold.collect())
        })
    }

    /// Evaluates articles as one corpus, in which equal names are one entity. Every second article
    /// is also given a rare entity of the one before it. Between two articles, only the facts that
    /// `implications` derive are true.
    pub fn joined(
        articles: &[Article],
        vary: fn(&Article) -> Variation,
        implications: &Implications,
        cutter: &Cutter,
    ) -> Result<Self> {
        let mut random = random::stream(0, "joined");
        let mut sample = Sample::default();
        for couple in articles.chunks(2) {
            let joined = |second: &Article| {
                second
                    .joined_to(&couple[0], &mut random)
                    .unwrap_or(second.clone())
            };
            for article in [couple[0].clone()]
                .into_iter()
                .chain(couple.get(1).map(joined))
            {
                sample.add(&article, &vary(&article), true);
            }
        }
        let window_index = cutter.window_index(&sample.corpus, &())?;
        let read: FxHashSet<_> = window_index
            .chosen_pairs()
            .iter()
            .map(|pair| (pair.head, pair.tail))
            .collect();
        let mut open = sample.implied(implications);
        let sure = open.extract_if(.., |triple, &mut probability| {
            probability > 0.5 && read.contains(&(triple.head, triple.tail))
        });
        let gold = sure
            .map(|(triple, _)| triple)
            .chain(sample.facts())
            .collect();
        Ok(Self {
            judges: Box::new(move |triple| !open.contains_key(&triple)),
            ..Self::new("joined articles", window_index, gold)
        })
    }

    /// Restricts the evaluation to the pairs that the engine would read across windows.
    pub fn between_windows(mut self, name: &str) -> Self {
        let pairs = self
            .window_index
            .chosen_pairs()
            .into_iter()
            .filter(|pair| !pair.is_within());
        let pairs: BTreeSet<_> = pairs.map(|pair| (pair.head, pair.tail)).collect();
        self.gold
            .retain(|fact| pairs.contains(&(fact.head, fact.tail)));
        let question = |(head, tail)| Question {
            head,
            tail,
            documents: [None; 2],
        };
        Self {
            name: name.into(),
            questions: Some(pairs.into_iter().map(question).collect()),
            ..self
        }
    }

    /// Evaluates the written dev passages, each filled with names once.
    pub fn written(written: &Written, cutter: &Cutter) -> Result<Self> {
        let mut random = random::stream(0, "written");
        let mut sample = Sample::default();
        for passage in &written.dev {
            let (article, variation) = passage.filled(&written.names(passage, &mut random));
            sample.add(&article, &variation, false);
        }
        let window_index = cutter.window_index(&sample.corpus, &())?;
        let gold = sample.facts().into_iter().collect();
        Ok(Self {
            judges: Box::new(move |triple| !sample.is_open(triple)),
            ..Self::new("written passages", window_index, gold)
        })
    }

    /// CodRED's closed setting, on the given paths, and the open one, on retrieved paths.
    pub fn closed_and_open(dev: &Paths, cutter: &Cutter) -> Result<[Self; 2]> {
        let window_index = Arc::new(cutter.window_index(&dev.corpus, &())?);
        let open = dev.questions.iter().map(|&question| Question {
            documents: [None; 2],
            ..question
        });
        let settings = [
            ("closed setting", dev.questions.clone()),
            ("open setting", open.collect()),
        ];
        Ok(settings.map(|(name, questions)| Self {
            questions: Some(questions),
            ..Self::new(name, window_index.clone(), dev.gold.clone())
        }))
    }

    /// Hides some of a graph's facts, and evaluates how well the rules predict those that `judges`
    /// accepts.
    pub fn hidden(
        facts: &[Triple],
        entities: &[EntityKind],
        seed: u64,
        judges: impl Fn(Triple) -> bool + Sync + 'static,
    ) -> Self {
        let mut random = random::stream(seed, "hidden");
        let (hidden, known): (Vec<Triple>, Vec<Triple>) =
            facts.iter().partition(|_| random.random_bool(HIDDEN));
        let gold = hidden.into_iter().filter(|&fact| judges(fact)).collect();
        let shown = FxHashSet::from_iter(known.clone());
        Self {
            known,
            judges: Box::new(move |triple| judges(triple) && !shown.contains(&triple)),
            ..Self::new(
                "hidden triples",
                WindowIndex::new(Vec::new(), entities),
                gold,
            )
        }
    }

    /// Extracts every answer that the labels can judge, down to a very low confidence.
    #[tracing::instrument(name = "evaluate", skip_all)]
    pub fn extract(&self, engine: &Engine, no_rules: bool) -> Result<Extraction> {
        let request = Request {
            questions: self.questions.as_deref(),
            known: &self.known,
            min_confidence: Some(LEAST_RANKED),
            no_rules,
            complete: self.window_index.windows().is_empty(),
            ..Request::default()
        };
        let mut extraction = engine.extract(&self.window_index, &request, &())?;
        extraction.facts.retain(|fact| (self.judges)(fact.triple));
        Ok(extraction)
    }

    pub fn predictions(&self, engine: &Engine, no_rules: bool) -> Result<Predictions> {
        let threshold = Request {
            no_rules,
            ..Request::default()
        }
        .threshold(engine.model());
        Ok(self.predictions_from(&self.extract(engine, no_rules)?, no_rules, threshold))
    }

    pub fn predictions_from(
        &self,
        extraction: &Extraction,
        no_rules: bool,
        threshold: f32,
    ) -> Predictions {
        let name = format!(
            "{}{}",
            self.name,
            if no_rules { ", without rules" } else { "" }
        );
        let answers = extraction.facts.iter().map(|fact| Answer {
            confidence: fact.confidence,
            relation: fact.triple.relation,
            right: self.gold.contains(&fact.triple),
        });
        Predictions::new(
            name,
            threshold,
            answers.collect(),
            self.gold.iter().map(|fact| fact.relation).collect(),
        )
    }
}
