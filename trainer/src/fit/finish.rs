//! What follows LGCR's training: the rules, and the thresholds.

use super::run::Run;
use super::schedule::couples;
use crate::data::{Sample, Variation};
use crate::draft::Draft;
use crate::evaluate::Exam;
use crate::metrics::best_threshold;
use crate::random;
use crate::rules::beside_text::{self, Read};
use crate::rules::{caution, em, mining};
use anyhow::Result;
use relweave_engine::corpus::{EntityId, Triple};
use relweave_engine::reason::LOWEST_SCORE;
use relweave_engine::rules::{LONGEST_BODY, PREMISE_SCORE, Setting};
use relweave_engine::{Engine, Request};

/// The share of dev's right facts that the gate may lose.
const GATE_LOSS: f32 = 0.005;

impl Run<'_> {
    /// The model after stage `last`, with rules fitted on the stage before, which has not seen the
    /// held-out articles.
    pub fn finish(&self, last: usize) -> Result<Draft> {
        eprintln!("learning rules");
        let mut draft = self.draft(last)?;
        let facts = self.gold_graph();
        let counts = mining::count(&facts, LONGEST_BODY);
        draft.rules = em::learn(&facts, &counts, self.shape.relations, self.seed);
        let unspoiled = self.draft(last - 1)?.engine()?;
        let dev = [
            Exam::within(&self.splits.dev),
            Exam::across(&self.splits.dev),
        ];
        let held_out = [
            Exam::within(&self.splits.held_out),
            Exam::across(&self.splits.held_out),
        ];
        let mut random = random::stream(self.seed, "known");
        for ((setting, held_out), dev) in [Setting::Within, Setting::Across]
            .into_iter()
            .zip(&held_out)
            .zip(&dev)
        {
            let read = |exam| {
                anyhow::Ok(Read {
                    reading: Exam::extract(exam, &unspoiled, Request::default())?.reading,
                    exam,
                    setting,
                })
            };
            let held_out = read(held_out)?;
            if setting == Setting::Within {
                (draft.manifest.decision.scale, draft.manifest.decision.shift) =
                    held_out.calibration();
            }
            draft.rules = beside_text::fit(draft.rules, &held_out, &read(dev)?, &mut random);
        }
        caution::stand_alone(&mut draft.rules, &counts);
        eprintln!("choosing thresholds on dev");
        let engine = draft.engine()?;
        let decision = &mut draft.manifest.decision;
        (decision.threshold, decision.gate) = choose(&engine, &dev, false)?;
        decision.threshold_without_rules = choose(&engine, &dev, true)?.0;
        Ok(draft)
    }

    /// The complete articles' facts, two by two as in training. A rule that holds only while all its
    /// entities are of one article then fails on the strangers, as it would in a user's graph.
    fn gold_graph(&self) -> Vec<Triple> {
        let articles: Vec<_> = self.splits.complete.iter().collect();
        let (mut facts, mut first) = (Vec::new(), 0);
        for couple in couples(&articles, &mut random::stream(self.seed, "rule couples")) {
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

/// The threshold with the best F1, and the gate that nearly all right facts above it pass.
fn choose(engine: &Engine, exams: &[Exam], no_rules: bool) -> Result<(f32, f32)> {
    let (mut scored, mut gates) = (Vec::new(), Vec::new());
    for exam in exams {
        let extraction = exam.extract(
            engine,
            Request {
                no_rules,
                min_confidence: Some(0.05),
                ..Request::default()
            },
        )?;
        for fact in extraction.facts {
            let right = exam.gold.contains(&fact.triple);
            scored.push((fact.confidence, right));
            gates.extend(fact.statement.filter(|_| right).map(|index| {
                (
                    fact.confidence,
                    extraction.reading.statements[index].best_local,
                )
            }));
        }
    }
    let threshold = best_threshold(scored, exams.iter().map(|exam| exam.gold.len()).sum())
        .map_or(0.5, |(threshold, _)| threshold);
    let mut gates: Vec<f32> = gates
        .into_iter()
        .filter(|&(confidence, _)| confidence >= threshold)
        .map(|(_, gate)| gate)
        .collect();
    gates.sort_by(f32::total_cmp);
    let gate = gates
        .get((GATE_LOSS * gates.len() as f32) as usize)
        .copied()
        .unwrap_or(LOWEST_SCORE);
    // Statements below the threshold are premises, and a gate above them would starve the rules.
    Ok((threshold, gate.min(PREMISE_SCORE)))
}
