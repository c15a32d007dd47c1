//! After the last stage: the rules, the calibration and the thresholds.

use super::Run;
use crate::data::{Sample, Variation};
use crate::draft::Draft;
use crate::evaluation::Evaluation;
use crate::metrics::Marks;
use crate::random;
use crate::rules::mining::TrueFacts;
use crate::rules::text_weights::{self, EvaluationReading};
use crate::rules::{em, known_weights, standalone};
use crate::training::decision;
use anyhow::Result;
use relweave_engine::rules::{LONGEST_BODY, Setting};

/// The first evaluations are on articles: within each, across its halves, and joined to others.
const ON_ARTICLES: usize = 3;

impl Run {
    /// The last stage's model, and its marks on dev.
    pub(super) fn finish(&self) -> Result<(Draft, Vec<Marks>)> {
        let Self { splits, own, .. } = self;
        let dev = splits.evaluations(&own.cutter)?;
        let mut draft = self.draft(self.last())?;
        eprintln!("learning rules");
        self.add_rules(&mut draft, &dev)?;
        eprintln!("choosing thresholds on dev");
        let mut marks = decision::choose(&mut draft, &dev[..ON_ARTICLES])?;
        let engine = draft.engine()?;
        for evaluation in &dev[ON_ARTICLES..] {
            marks.push(evaluation.marks(&engine, false)?);
        }
        marks.push(self.in_float(&draft, &dev[0])?);
        Ok((draft, marks))
    }

    fn last(&self) -> usize {
        self.rounds.len() - 1
    }

    /// The rules are learned from the complete articles. What they weigh beside a text is fitted on dev.
    fn add_rules(&self, draft: &mut Draft, dev: &[Evaluation]) -> Result<()> {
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
            .iter()
            .map(|evaluation| EvaluationReading::new(evaluation, &engine, true));
        let reads = reads.collect::<Result<Vec<_>>>()?;
        let (within, others) = (&reads[0], &reads[1..]);
        decision::calibrate(draft, within, Setting::Within);
        text_weights::fit(
            &mut rules,
            [within].into_iter().chain(reads.get(ON_ARTICLES)),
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

    /// The draft's marks with its weights as they were trained, which shows what int8 costs.
    fn in_float(&self, draft: &Draft, evaluation: &Evaluation) -> Result<Marks> {
        let weights = self.weights(self.last())?;
        let cpu = candle_core::Device::Cpu;
        let parameters = self.own.parameters(self.trainer.seed, weights, &cpu)?;
        let mut exact = Draft::exact(&self.own, &parameters)?;
        exact.manifest.decision = draft.manifest.decision;
        exact.rules = draft.rules.clone();
        let mut marks = evaluation.marks(&exact.engine()?, false)?;
        marks.name += ", in float";
        Ok(marks)
    }
}
