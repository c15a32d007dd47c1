//! After the last stage: the rules, the calibration and the thresholds.

use super::Run;
use super::recipe::couples;
use crate::course::decision;
use crate::data::{Sample, Variation};
use crate::draft::Draft;
use crate::exam::Exam;
use crate::metrics::Marks;
use crate::random;
use crate::rules::beside_text::{self, Read};
use crate::rules::mining::Facts;
use crate::rules::{caution, em};
use anyhow::Result;
use relweave_engine::corpus::{EntityId, Triple};
use relweave_engine::rules::{LONGEST_BODY, Setting};

/// The strangers among an exam's halves, for each of its articles.
const DISTRACTORS: usize = 3;

impl Run {
    /// The last stage's model, and its marks on dev.
    pub(super) fn finish(&self) -> Result<(Draft, Vec<Marks>)> {
        let Self { splits, own, .. } = self;
        let mut others = splits.unlabelled.chunks(DISTRACTORS * splits.dev.len());
        let mut exams = |articles| {
            anyhow::Ok([
                Exam::within(articles, &own.cutter)?,
                Exam::across(articles, others.next().unwrap_or_default(), &own.cutter)?,
            ])
        };
        let dev = exams(&splits.dev)?;
        let held_out = exams(&splits.held_out)?;
        let mut draft = self.draft(self.last())?;
        eprintln!("learning rules");
        self.add_rules(&mut draft, &held_out, &dev)?;
        eprintln!("choosing thresholds on dev");
        let mut marks = decision::choose(&mut draft, &dev.each_ref())?;
        marks.push(self.in_float(&draft, &dev[0])?);
        Ok((draft, marks))
    }

    fn last(&self) -> usize {
        self.rounds.len() - 1
    }

    /// The rules and the calibration are fitted on the last stage but one, which has not seen the
    /// held-out articles. The exams are within articles, and across their halves.
    fn add_rules(&self, draft: &mut Draft, held_out: &[Exam; 2], dev: &[Exam; 2]) -> Result<()> {
        let seed = self.trainer.seed;
        let unspoiled = self.draft(self.last() - 1)?.engine()?;
        let facts = Facts::new(self.gold_graph(), seed);
        let counts = facts.count(LONGEST_BODY);
        let relations = self.own.shape.relations;
        let mut rules = em::learn(
            &facts,
            &counts,
            relations,
            &|_| true,
            &em::BESIDE_TEXT,
            seed,
        );
        let mut random = random::stream(seed, "known");
        for (index, setting) in [Setting::Within, Setting::Across].into_iter().enumerate() {
            let held_out = Read::new(&held_out[index], &unspoiled, setting, true)?;
            let dev = Read::new(&dev[index], &unspoiled, setting, true)?;
            if setting == Setting::Within {
                decision::calibrate(draft, &held_out);
            }
            rules = beside_text::fit(rules, &held_out, &dev, &mut random);
        }
        caution::stand_alone(&mut rules, &counts);
        draft.rules = rules;
        Ok(())
    }

    /// The draft's marks with its weights as they were trained, which shows what int8 costs.
    fn in_float(&self, draft: &Draft, exam: &Exam) -> Result<Marks> {
        let weights = self.trainer.finished(self.last())?;
        let cpu = candle_core::Device::Cpu;
        let parameters = self.own.parameters(self.trainer.seed, weights, &cpu)?;
        let mut exact = Draft::exact(&self.own, &parameters)?;
        exact.manifest.decision = draft.manifest.decision;
        exact.rules = draft.rules.clone();
        let mut marks = exam.marks(&exact.engine()?, false)?;
        marks.name += ", in float";
        Ok(marks)
    }

    /// The complete articles' facts, two by two as in training. A rule that holds only while all its
    /// entities are of one article then fails on the strangers, as it would in a user's graph.
    fn gold_graph(&self) -> Vec<Triple> {
        let articles: Vec<_> = self.splits.complete.iter().collect();
        let mut facts = Vec::new();
        let mut first = 0;
        for couple in couples(
            &articles,
            &mut random::stream(self.trainer.seed, "rule couples"),
        ) {
            let mut sample = Sample::default();
            couple
                .iter()
                .for_each(|article| sample.add(article, &Variation::whole(article), true));
            sample.label_strangers(&self.implications);
            let moved = |entity: EntityId| EntityId::new(first + entity.index());
            facts.extend(sample.facts().into_iter().map(|fact| Triple {
                head: moved(fact.head),
                tail: moved(fact.tail),
                ..fact
            }));
            first += sample.entities.len();
        }
        facts
    }
}
