//! The course on labelled articles: the recipe's stages, then the rules and the thresholds.

use super::budget::timed;
use super::labels::{Opinions, closed, opinions, relabel};
use super::recipe::{self, Diet, Round, couples};
use super::samples::Sampler;
use super::{Course, Finished, decision};
use crate::data::{Article, Sample, Splits, Variation};
use crate::draft::Draft;
use crate::exam::Exam;
use crate::fit::{Stage, Trainer};
use crate::learner::{Learner, Start};
use crate::metrics::Marks;
use crate::parameters::Weights;
use crate::pretrained::Pretrained;
use crate::random;
use crate::report::Report;
use crate::rules::beside_text::{self, Read};
use crate::rules::mining::{Facts, Implications};
use crate::rules::{caution, em};
use anyhow::Result;
use relweave_engine::corpus::{EntityId, Triple};
use relweave_engine::model::Kind;
use relweave_engine::rules::{LONGEST_BODY, Setting};
use std::path::PathBuf;
use std::time::Duration;

/// A joint model is scored on this many articles, since each pair costs it an encoder pass.
const JOINT_EXAM: usize = 4;
/// The rules and thresholds take about this many times as long as one pass over dev.
const FINISH: u32 = 16;
/// The strangers among an exam's halves, for each of its articles.
const DISTRACTORS: usize = 3;

struct Run<'a> {
    splits: &'a Splits,
    own: Learner,
    teacher: Option<Learner>,
    rounds: Vec<Round>,
    implications: Implications,
    trainer: &'a Trainer,
}

pub(super) fn fit(course: &Course, files: &[PathBuf]) -> Result<Finished> {
    let options = course.options;
    let mut splits = options
        .articles
        .read(files, course.start.relations(), options.seed)?;
    let lexicon = course
        .start
        .model()
        .map_or(&splits.lexicon, |model| model.lexicon())
        .clone();
    let learner =
        |start: &Start, kind| Learner::new(start, kind, splits.relations.clone(), lexicon.clone());
    let teacher = |name: &str| learner(&Start::Encoder(Pretrained::load(name)?.into()), None);
    let (own, teacher) = (
        learner(&course.start, course.kind())?,
        options.teacher.as_deref().map(teacher).transpose()?,
    );
    if own.shape.kind == Kind::Joint {
        splits.dev.truncate(JOINT_EXAM);
        splits.complete.extend(
            splits
                .held_out
                .drain(JOINT_EXAM.min(splits.held_out.len())..),
        );
    }
    let mut rounds = recipe::rounds(
        !splits.sparse.is_empty(),
        !splits.unlabelled.is_empty(),
        teacher.is_some(),
    );
    for round in &mut rounds {
        (round.epochs, round.rate) = (
            round.epochs * options.epoch_scale,
            round.rate * options.rate_scale,
        );
    }
    let all = [
        &splits.complete,
        &splits.sparse,
        &splits.unlabelled,
        &splits.dev,
    ]
    .map(|articles| Sample::apart(articles, Variation::whole));
    let trainer = course.trainer(
        &all.each_ref()
            .map(|sample| (&sample.corpus, sample.facts())),
    )?;
    let implications = Implications::mine(&all[0].facts());
    let run = Run {
        splits: &splits,
        own,
        teacher,
        rounds,
        implications,
        trainer: &trainer,
    };
    run.train(course)?;
    let (draft, exams) = run.finish()?;
    let before = course.before(&Exam::within(&splits.dev, &run.own.cutter)?)?;
    let about = format!(
        "It was trained with seed {} on {} completely labelled articles, {} sparsely labelled ones and {} without labels. \
         The last two kinds are also model-labelled in training. The scores are on the {} dev articles that chose the threshold.",
        options.seed,
        splits.complete.len() + splits.held_out.len(),
        splits.sparse.len(),
        splits.unlabelled.len(),
        splits.dev.len(),
    );
    let report = Report::new(&draft.model()?, about, exams, before);
    Ok((draft, report, trainer))
}

/// A teacher's lowest layers stay as they are.
fn is_low(name: &str) -> bool {
    ["positions", "norm", "0.", "1.", "2."].iter().any(|part| {
        name.strip_prefix("encoder.")
            .is_some_and(|rest| rest.starts_with(part))
    })
}

impl Run<'_> {
    fn learner(&self, index: usize) -> &Learner {
        self.teacher
            .as_ref()
            .filter(|_| self.rounds[index].teacher)
            .unwrap_or(&self.own)
    }

    fn draft(&self, index: usize) -> Result<Draft> {
        self.trainer
            .draft(self.learner(index), self.trainer.finished(index)?)
    }

    /// The last stage before `index` that trained the teacher, or that did not.
    fn latest(&self, index: usize, teacher: bool) -> Option<usize> {
        self.rounds[..index]
            .iter()
            .rposition(|round| round.teacher == teacher)
    }

    fn on_dev(&self, learner: &Learner, draft: &Draft) -> Result<Marks> {
        Exam::within(&self.splits.dev, &learner.cutter)?.marks(&draft.engine()?, true)
    }

    fn train(&self, course: &Course) -> Result<()> {
        let probe = || self.on_dev(&self.own, &self.trainer.draft(&self.own, Weights::new())?);
        let pass = course
            .budget
            .minutes()
            .map(|_| timed(probe))
            .transpose()?
            .map_or(Duration::ZERO, |(_, time)| time);
        let (extra, complete) = (
            self.splits.sparse.len() + self.splits.unlabelled.len(),
            self.splits.complete.len(),
        );
        let reserve = |rounds: &[Round]| {
            let labelled = extra
                * rounds
                    .iter()
                    .filter(|round| round.diet == Diet::Relabelled)
                    .count();
            pass * (FINISH + (rounds.len() + labelled / self.splits.dev.len()) as u32)
        };
        let work = |round: &Round| {
            round.epochs
                * (complete
                    + if round.is_large() {
                        complete + extra
                    } else {
                        0
                    }) as f32
        };
        let first = (0..self.rounds.len())
            .take_while(|&index| self.trainer.checkpoints.is_finished(index))
            .count();
        course.budget.check(reserve(&self.rounds[first..]))?;
        for (index, &round) in self.rounds.iter().enumerate().skip(first) {
            let (learner, extra) = (self.learner(index), self.extra_articles(index)?);
            let complete = self
                .splits
                .complete
                .iter()
                .chain(self.splits.held_out.iter().filter(|_| round.teacher));
            let copies = std::iter::repeat_n(complete, if round.is_large() { 2 } else { 1 });
            let articles: Vec<&Article> = extra.iter().chain(copies.flatten()).collect();
            let share = work(&round) / self.rounds[index..].iter().map(work).sum::<f32>();
            let stage = Stage {
                index,
                title: format!(
                    "stage {} of {}, {}{}",
                    index + 1,
                    self.rounds.len(),
                    if round.teacher { "the teacher on " } else { "" },
                    round.diet.name()
                ),
                learner,
                rate: round.rate,
                global: round.trains_graph(),
                frozen: if round.teacher { is_low } else { |_| false },
                deadline: course
                    .budget
                    .deadline(share, reserve(&self.rounds[index + 1..]) + pass),
            };
            let steps = round.steps(
                &articles,
                &mut random::stream(self.trainer.seed, &format!("order {index}")),
            );
            let sampler = Sampler::new(learner, round, &self.implications, &articles);
            self.trainer
                .train(&stage, self.start(index)?, &steps, |group, random| {
                    sampler.lesson(group, random)
                })?;
            let marks = self.on_dev(learner, &self.draft(index)?)?;
            eprintln!("{}: on dev, {}", stage.title, Marks::best([&marks]).1);
        }
        Ok(())
    }

    /// A new teacher takes over those parts of the head that do not touch the encoder or the graph.
    fn start(&self, index: usize) -> Result<Weights> {
        const APART: [&str; 8] = [
            "encoder.",
            "role.",
            "node.",
            "head.",
            "tail.",
            "classes.",
            "global.",
            "convolution.",
        ];
        match self.latest(index, self.rounds[index].teacher) {
            Some(earlier) => self.trainer.finished(earlier),
            None if index > 0 && self.learner(index).shape.width == self.own.shape.width => {
                let mut weights = self.trainer.finished(index - 1)?;
                weights.retain(|(name, _)| !APART.iter().any(|part| name.starts_with(part)));
                Ok(weights)
            }
            None => Ok(Weights::new()),
        }
    }

    /// What a stage trains on beside the complete articles.
    fn extra_articles(&self, index: usize) -> Result<Vec<Article>> {
        let Splits {
            sparse,
            unlabelled,
            held_out,
            ..
        } = self.splits;
        Ok(match self.rounds[index].diet {
            Diet::Sparse => sparse
                .iter()
                .map(|article| closed(article, &self.implications))
                .collect(),
            Diet::Complete => Vec::new(),
            Diet::Relabelled => {
                let mut articles = [&sparse[..], unlabelled].concat();
                let ask = |stage: usize| {
                    let name = format!("stage-{}.labels", stage + 1);
                    self.trainer
                        .checkpoints
                        .kept(&name, || opinions(&articles, &self.draft(stage)?.engine()?))
                };
                let teachers = [false, true]
                    .into_iter()
                    .filter_map(|teacher| self.latest(index, teacher));
                let teachers: Vec<Opinions> = teachers.map(ask).collect::<Result<_>>()?;
                relabel(&mut articles, &teachers);
                articles
            }
            Diet::Everything => [&held_out[..]; 3].concat(),
        })
    }

    /// The last stage's model, with rules fitted on the stage before, which has not seen the held-out articles.
    fn finish(&self) -> Result<(Draft, Vec<Marks>)> {
        eprintln!("learning rules");
        let (last, seed) = (self.rounds.len() - 1, self.trainer.seed);
        let (mut draft, unspoiled) = (self.draft(last)?, self.draft(last - 1)?.engine()?);
        let mut others = self
            .splits
            .unlabelled
            .chunks(DISTRACTORS * self.splits.dev.len());
        let mut exams = |articles| {
            let cutter = &self.own.cutter;
            anyhow::Ok([
                Exam::within(articles, cutter)?,
                Exam::across(articles, others.next().unwrap_or_default(), cutter)?,
            ])
        };
        let (dev, held_out) = (exams(&self.splits.dev)?, exams(&self.splits.held_out)?);
        let facts = Facts::new(self.gold_graph(), seed);
        let counts = facts.count(LONGEST_BODY);
        let mut rules = em::learn(
            &facts,
            &counts,
            self.own.shape.relations,
            &|_| true,
            &em::BESIDE_TEXT,
            seed,
        );
        let mut random = random::stream(seed, "known");
        for (index, setting) in [Setting::Within, Setting::Across].into_iter().enumerate() {
            let held_out = Read::new(&held_out[index], &unspoiled, setting, true)?;
            if setting == Setting::Within {
                decision::calibrate(&mut draft, &held_out);
            }
            rules = beside_text::fit(
                rules,
                &held_out,
                &Read::new(&dev[index], &unspoiled, setting, true)?,
                &mut random,
            );
        }
        caution::stand_alone(&mut rules, &counts);
        draft.rules = rules;
        eprintln!("choosing thresholds on dev");
        let mut marks = decision::choose(&mut draft, &dev.each_ref())?;
        let parameters = self.own.parameters(
            seed,
            self.trainer.finished(last)?,
            &candle_core::Device::Cpu,
        )?;
        let mut exact = Draft::exact(&self.own, &parameters)?;
        (exact.manifest.decision, exact.rules) = (draft.manifest.decision, draft.rules.clone());
        let mut float = dev[0].marks(&exact.engine()?, false)?;
        float.name += ", in float";
        marks.push(float);
        Ok((draft, marks))
    }

    /// The complete articles' facts, two by two as in training. A rule that holds only while all its
    /// entities are of one article then fails on the strangers, as it would in a user's graph.
    fn gold_graph(&self) -> Vec<Triple> {
        let articles: Vec<_> = self.splits.complete.iter().collect();
        let (mut facts, mut first) = (Vec::new(), 0);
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
