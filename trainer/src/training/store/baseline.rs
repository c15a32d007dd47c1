//! What the user would get without training: the starting model, which reads each new relation from
//! its description and its examples. It teaches the new model, which is then compared with it.

use super::Survey;
use super::held_out::Dev;
use crate::evaluation::Evaluation;
use crate::metrics::Predictions;
use anyhow::Result;
use relweave_engine::corpus::{EntityId, RelationId, Triple};
use relweave_engine::model::Kind;
use relweave_engine::plan::{Pair, Question, WindowIndex};
use relweave_engine::reason::described::Meaning;
use relweave_engine::{Engine, Request};
use rustc_hash::FxHashMap;

/// The baseline's scores for a pair.
pub type Opinions = Vec<(RelationId, f32)>;

pub struct Baseline {
    engine: Engine,
    /// How many of the engine's first relations the new model drops.
    dropped: usize,
    /// Whether the engine has the new relations.
    pub describes: bool,
}

impl Baseline {
    /// None if the starting model has nothing to say about the new model's relations. It sees no
    /// example from dev.
    pub fn new(survey: &Survey, dev: &Dev) -> Result<Option<Self>> {
        let Some(start) = &survey.start else {
            return Ok(None);
        };
        let (graph, manifest) = (&survey.graph, start.model().manifest());
        let describes = manifest.described.is_some();
        if !describes && survey.old == 0 {
            return Ok(None);
        }
        let dropped = manifest.relations.len() - survey.old;
        let new = &graph.relations[survey.old..];
        let descriptions = Vec::from_iter(new.iter().filter(|_| describes).map(|relation| {
            let mut description = graph.descriptions[&relation.iri].clone();
            description.range = Some(relation.tails.clone());
            description
        }));
        let facts = graph.facts().map(|fact| (fact, true));
        let examples = facts
            .chain(graph.rejected.iter().map(|&triple| (triple, false)))
            .filter(|(triple, _)| describes && triple.relation.index() >= survey.old)
            .filter(|(triple, _)| !dev.pairs.contains(&(triple.head, triple.tail)))
            .map(|(triple, holds)| {
                let relation = RelationId::new(triple.relation.index() + dropped);
                (Triple { relation, ..triple }, holds)
            });
        let index = &survey.readable.window_index;
        Ok(Some(Self {
            engine: (graph.examples).engine(start, &descriptions, index, examples)?,
            dropped,
            describes,
        }))
    }

    /// The new model's number for one of the engine's relations.
    fn renumbered(&self, relation: RelationId) -> Option<RelationId> {
        let index = relation.index().checked_sub(self.dropped);
        index.map(RelationId::new)
    }

    pub fn predictions(&self, evaluation: &Evaluation) -> Result<Predictions> {
        let index = evaluation.window_index.clone();
        let unjudged = Evaluation::new("", index, Default::default());
        let mut extraction = unjudged.extract(&self.engine, false)?;
        extraction.facts.retain_mut(|fact| {
            self.renumbered(fact.triple.relation)
                .is_some_and(|relation| {
                    fact.triple.relation = relation;
                    (evaluation.judges)(fact.triple)
                })
        });
        let threshold = Request::default().threshold(self.engine.model());
        Ok(evaluation.predictions_from(&extraction, false, threshold))
    }

    pub fn opinions(
        &self,
        window_index: &WindowIndex,
        pairs: &[Pair],
    ) -> Result<FxHashMap<(EntityId, EntityId), Opinions>> {
        let asked = pairs.iter().map(|&Pair { head, tail, .. }| Question {
            head,
            tail,
            documents: [None; 2],
        });
        let request = Request {
            questions: Some(&asked.collect::<Vec<_>>()),
            no_rules: true,
            min_confidence: Some(0.0),
            ..Request::default()
        };
        let mut opinions = FxHashMap::<_, Opinions>::default();
        for scored in self
            .engine
            .read(window_index, &request, &())?
            .0
            .scored_triples
        {
            let own = opinions.entry((scored.triple.head, scored.triple.tail));
            let relation = self.renumbered(scored.triple.relation);
            own.or_default()
                .extend(relation.map(|relation| (relation, scored.score)));
        }
        Ok(opinions)
    }

    /// The meanings of pairs that have one window each, for a new model of this `kind` to keep. There
    /// are none if that model will not read descriptions.
    pub fn meanings(
        &self,
        window_index: &WindowIndex,
        pairs: &[(EntityId, EntityId)],
        kind: Kind,
    ) -> Result<FxHashMap<(EntityId, EntityId), Meaning>> {
        if !self.describes || kind != Kind::Shared {
            return Ok(FxHashMap::default());
        }
        let meanings = pairs.iter().zip(self.engine.meanings(window_index, pairs)?);
        let only = |(&pair, mut own): (_, Vec<Meaning>)| Some((pair, own.pop()?));
        Ok(meanings.filter_map(only).collect())
    }
}
