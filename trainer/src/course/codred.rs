//! The course on CodRED's given paths: the paper's closed setting.

use super::budget::timed;
use super::{Course, Finished, decision};
use crate::data::codred::Paths;
use crate::exam::Exam;
use crate::fit::{Stage, in_steps};
use crate::learner::Learner;
use crate::lesson::{Lesson, Question, Target};
use crate::parameters::Weights;
use crate::random;
use crate::report::Report;
use crate::rules::beside_text::Read;
use anyhow::{Result, ensure};
use rand::seq::SliceRandom;
use relweave_engine::corpus::{EntityId, RelationId, Triple, WindowId};
use relweave_engine::link::Lexicon;
use relweave_engine::plan::{self, Atlas, Cutter, Pair, Path};
use relweave_engine::rules::Setting;
use std::path::Path as Folder;
use std::sync::Arc;

/// The paper's.
const EPOCHS: f32 = 2.0;
const RATE: f32 = 1e-4;

/// The closed setting, on the given paths, and the open one, on retrieved paths.
pub fn exams(dev: &Paths, cutter: &Cutter) -> Result<[Exam; 2]> {
    let atlas = Arc::new(cutter.atlas(&dev.corpus, &())?);
    let open = dev.questions.iter().map(|&question| plan::Question {
        documents: [None; 2],
        ..question
    });
    let settings = [
        ("closed setting", dev.questions.clone()),
        ("open setting", open.collect()),
    ];
    Ok(settings.map(|(name, questions)| Exam {
        questions: Some(questions),
        ..Exam::new(name, atlas.clone(), dev.gold.clone())
    }))
}

pub(super) fn fit(course: &Course, folder: &Folder) -> Result<Finished> {
    let (options, mut relations) = (course.options, course.start.relations().to_vec());
    let train = Paths::read(folder, "train", false, &mut relations)?;
    let dev = Paths::read(folder, "dev", true, &mut relations)?;
    ensure!(
        !train.gold.is_empty() && !dev.gold.is_empty(),
        "the train and the dev data set both need paths with a relation"
    );
    let lexicon = Lexicon::learn(
        train
            .corpus
            .documents
            .iter()
            .map(|document| &*document.text),
    );
    let learner = Learner::new(&course.start, course.kind(), relations, lexicon)?;
    let trainer = course.trainer(&[(&train.corpus, train.gold.iter().copied().collect())])?;
    let (atlas, [closed, open]) = (
        learner.cutter.atlas(&train.corpus, &())?,
        exams(&dev, &learner.cutter)?,
    );
    let probe = || closed.marks(&trainer.draft(&learner, Weights::new())?.engine()?, true);
    let pass = course
        .budget
        .minutes()
        .map(|_| timed(probe))
        .transpose()?
        .map(|(_, time)| time);
    let reserve = 5 * pass.unwrap_or_default();
    course.budget.check(reserve)?;

    let pairs = atlas.asked_pairs(&train.questions, false);
    let mut order = random::stream(options.seed, "order");
    let steps = in_steps(
        EPOCHS * options.epoch_scale,
        &mut order,
        |pair: &&Pair| pair.paths.len(),
        |random| {
            let mut pairs: Vec<&Pair> = pairs.iter().collect();
            pairs.shuffle(random);
            pairs
        },
    );
    let stage = Stage {
        index: 0,
        title: "given paths".into(),
        learner: &learner,
        rate: RATE * options.rate_scale,
        global: true,
        frozen: |_| false,
        deadline: course.budget.deadline(1.0, reserve),
    };
    trainer.train(&stage, Weights::new(), &steps, |pair, _| {
        Ok(lesson(&atlas, pair, &train))
    })?;

    let mut draft = trainer.draft(&learner, trainer.finished(0)?)?;
    let read = Read::new(&closed, &draft.engine()?, Setting::Across, false)?;
    decision::calibrate(&mut draft, &read);
    let mut marks = decision::choose(&mut draft, &[&closed])?;
    marks.push(open.marks(&draft.engine()?, false)?);
    let about = format!(
        "It was trained with seed {} on the given paths of {} pairs. The scores are on the dev data set, which chose the threshold.",
        options.seed,
        pairs.len()
    );
    let report = Report::new(&draft.model()?, about, marks, course.before(&closed)?);
    Ok((draft, report, trainer))
}

fn lesson(atlas: &Atlas, pair: &Pair, train: &Paths) -> Lesson {
    let mut windows: Vec<WindowId> = pair
        .paths
        .iter()
        .flat_map(|path| [path.head, path.tail])
        .collect();
    windows.sort_unstable();
    windows.dedup();
    let (atlas, entities) = atlas.part(&windows);
    let window = |id| WindowId::new(windows.partition_point(|&other| other < id));
    let [head, tail] = [pair.head, pair.tail]
        .map(|id| EntityId::new(entities.partition_point(|&other| other < id)));
    let paths = pair
        .paths
        .iter()
        .map(|path| Path {
            head: window(path.head),
            tail: window(path.tail),
        })
        .collect();
    let first = Triple {
        head: pair.head,
        tail: pair.tail,
        relation: RelationId::new(0),
    };
    let facts = train
        .gold
        .range(first..)
        .take_while(|fact| (fact.head, fact.tail) == (pair.head, pair.tail));
    let target = Target {
        labels: facts.map(|fact| (fact.relation, 1.0)).collect(),
        ..Target::default()
    };
    Lesson {
        atlas,
        questions: vec![Question {
            pair: Pair { head, tail, paths },
            target,
            weight: 1.0,
        }],
        classes: Vec::new(),
        sparse: false,
    }
}
