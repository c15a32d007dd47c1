//! Scores a model on relations that it knows only by their descriptions, with and without examples.

use super::Evaluation;
use crate::data::{DescribedDev, Sample, Variation};
use crate::metrics::Predictions;
use anyhow::{Context, Result};
use relweave_engine::Engine;
use relweave_engine::corpus::{EntityKind, RelationId, Triple};
use relweave_engine::describe::DescribedRelation;
use relweave_engine::model::Relation;
use relweave_engine::plan::WindowIndex;
use rustc_hash::FxHashSet;
use std::sync::Arc;

pub struct DescribedEvaluation {
    /// It judges only the described relations.
    pub evaluation: Evaluation,
    pub relations: Vec<DescribedRelation>,
}

impl DescribedEvaluation {
    /// The evaluation by the descriptions alone, and the one with examples. Neither scores the examples'
    /// own pairs.
    pub fn both(dev: &DescribedDev, engine: &Engine) -> Result<[Self; 2]> {
        let sample = Sample::apart(&dev.sentences, Variation::whole);
        let facts = sample.facts();
        let cutter = engine.cutter().context("the model reads no text")?;
        let window_index = Arc::new(cutter.window_index(&sample.corpus, &())?);
        let (mut relations, mut shown) = (Vec::new(), FxHashSet::default());
        for (index, text) in dev.descriptions.iter().enumerate() {
            let own = facts.iter().filter(|fact| fact.relation.index() == index);
            let pairs = Vec::from_iter(own.take(dev.examples).map(|fact| (fact.head, fact.tail)));
            relations.push(DescribedRelation {
                relation: Relation {
                    name: format!("described{index}"),
                    iri: format!("urn:described:{index}"),
                    label: text.clone(),
                    tails: vec![EntityKind::Named],
                    on_request: false,
                },
                description: engine.description_vector(text)?,
                examples: engine.meanings(&window_index, &pairs)?,
                counterexamples: Vec::new(),
            });
            shown.extend(
                pairs
                    .into_iter()
                    .flat_map(|(head, tail)| [(head, tail), (tail, head)]),
            );
        }
        let first = engine.model().manifest().relations.len();
        let renumbered = |fact: &Triple| Triple {
            relation: RelationId::new(first + fact.relation.index()),
            ..*fact
        };
        let judges = move |fact: Triple| {
            fact.relation.index() >= first && !shown.contains(&(fact.head, fact.tail))
        };
        let evaluation = |kind: &str, relations| {
            let gold = facts.iter().map(renumbered).filter(|&fact| judges(fact));
            let name = format!("{}, {kind}", dev.name);
            Self {
                evaluation: Evaluation {
                    judges: Box::new(judges.clone()),
                    ..Evaluation::new(&name, window_index.clone(), gold.collect())
                },
                relations,
            }
        };
        let without_examples = |relation: &DescribedRelation| DescribedRelation {
            examples: Vec::new(),
            ..relation.clone()
        };
        Ok([
            evaluation(
                "described",
                relations.iter().map(without_examples).collect(),
            ),
            evaluation("with examples", relations),
        ])
    }

    /// The predictions of these relations in texts that are taken to state none of them.
    pub fn false_alarms(&self, texts: &Arc<WindowIndex>, engine: &Engine) -> Result<Predictions> {
        let first = engine.model().manifest().relations.len();
        let evaluation = Evaluation {
            judges: Box::new(move |fact| fact.relation.index() >= first),
            ..Evaluation::new("", texts.clone(), Default::default())
        };
        evaluation.predictions(&engine.with_relations(&self.relations)?, false)
    }

    /// `engine` has no described relations yet.
    pub fn predictions(&self, engine: &Engine) -> Result<Predictions> {
        self.evaluation
            .predictions(&engine.with_relations(&self.relations)?, false)
    }
}
