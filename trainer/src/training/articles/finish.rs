//! After the last stage: the rules, the calibration and the thresholds.

use super::{Run, described};
use crate::data::{Sample, Variation};
use crate::draft::Draft;
use crate::evaluation::{DevEvaluations, Evaluation};
use crate::metrics::Predictions;
use crate::mining::TrueFacts;
use crate::random;
use crate::rules::text_weights::{self, EvaluationReading};
use crate::rules::{em, known_weights, standalone};
use crate::training::decision;
use anyhow::Result;
use relweave_engine::corpus::RelationId;
use relweave_engine::rules::{LONGEST_BODY, Setting};

/// A relation needs this many right facts on dev to show its precision.
const FEWEST_RIGHT: usize = 2;
/// The precision on dev that a relation needs to be written by default, unless the articles have it.
const DEFAULT_PRECISION: f32 = 85.0;

impl Run {
    /// The last stage's model, and its predictions on dev.
    pub(super) fn finish(&self, dev: &DevEvaluations) -> Result<(Draft, Vec<Predictions>)> {
        let mut draft = self.draft(self.last())?;
        eprintln!("learning rules");
        self.add_rules(&mut draft, dev)?;
        eprintln!("choosing thresholds on dev");
        let mut predictions = decision::choose(&mut draft, &dev.articles)?;
        if let Some(written) = &dev.written {
            let written = written.predictions(&draft.engine()?, false)?;
            self.hold_back_imprecise(&mut draft, &written, dev.within())?;
            predictions.push(written);
        }
        if self.descriptions.is_some() {
            predictions.extend(described::calibrate(
                &mut draft,
                &self.splits.described_dev,
                dev.within(),
            )?);
        }
        predictions.push(self.in_float(&draft, dev.within())?);
        Ok((draft, predictions))
    }

    /// Of the relations that only the written passages have, those whose sure facts are too often wrong are
    /// written only on request. Any such fact in an article counts as wrong, since no label can confirm it.
    fn hold_back_imprecise(
        &self,
        draft: &mut Draft,
        written: &Predictions,
        within: &Evaluation,
    ) -> Result<()> {
        let Some(coverage) = &self.splits.coverage else {
            return Ok(());
        };
        let articles = Evaluation::new("", within.window_index.clone(), within.gold.clone());
        let articles = articles.predictions(&draft.engine()?, false)?;
        let decision = draft.manifest.decision;
        let sure = decision.sure_threshold.unwrap_or(decision.threshold);
        for (id, relation) in (0..)
            .map(RelationId::new)
            .zip(&mut draft.manifest.relations)
        {
            let mut tally = written.tally_at(sure, |other| other == id);
            tally.add(articles.tally_at(sure, |other| other == id));
            let is_precise = tally.right >= FEWEST_RIGHT && tally.precision() >= DEFAULT_PRECISION;
            relation.on_request = !coverage.checks(id) && !is_precise;
        }
        Ok(())
    }

    fn last(&self) -> usize {
        self.plans.len() - 1
    }

    /// The rules are learned from the complete articles. What they weigh beside a text is fitted on dev.
    fn add_rules(&self, draft: &mut Draft, dev: &DevEvaluations) -> Result<()> {
        let seed = self.trainer.seed;
        let graph = Sample::apart(&self.splits.complete, Variation::whole).facts();
        let facts = TrueFacts::new(graph, &self.own.relations, seed);
        let counts = facts.count(LONGEST_BODY);
        let relations = self.own.shape.relations;
        let mut rules = em::learn(&facts, &counts, relations, &|_| true, &em::FOR_TEXT, seed);
        // Many rules hold in one article only because all of it is about one thing.
        let implications = self.splits.implications();
        standalone::set_weights(&mut rules, &counts, |rule| implications.entail(rule));
        for (rule, probability) in self
            .splits
            .written
            .iter()
            .flat_map(|written| written.implications.rules())
        {
            standalone::set_precision(&mut rules, &counts, rule, probability);
        }

        let engine = draft.engine()?;
        let reads = dev
            .all()
            .map(|evaluation| EvaluationReading::new(evaluation, &engine, true));
        let reads = reads.collect::<Result<Vec<_>>>()?;
        let (within, others) = (&reads[0], &reads[1..]);
        decision::calibrate(draft, within, Setting::Within);
        text_weights::fit(
            &mut rules,
            [within].into_iter().chain(reads.get(dev.articles.len())),
            Setting::Within,
        );
        text_weights::fit(&mut rules, others, Setting::Across);
        known_weights::fit(
            &mut rules,
            &facts.all,
            &counts,
            within,
            &mut random::stream(seed, "known"),
        );
        draft.rules = rules;
        Ok(())
    }

    /// The draft's predictions with its weights as they were trained, which shows what int8 costs.
    fn in_float(&self, draft: &Draft, evaluation: &Evaluation) -> Result<Predictions> {
        let weights = self.weights(self.last())?;
        let cpu = candle_core::Device::Cpu;
        let parameters = self.own.parameters(self.trainer.seed, weights, &cpu)?;
        let mut exact = Draft::exact(&self.own, &parameters)?;
        exact.manifest.decision = draft.manifest.decision;
        exact.rules = draft.rules.clone();
        let mut predictions = evaluation.predictions(&exact.engine()?, false)?;
        predictions.name += ", in float";
        Ok(predictions)
    }
}
