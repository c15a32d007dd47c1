//! The training run on CodRED. It trains on the *given paths*: the documents that the data set names
//! for each pair's head and tail. The LGCR paper calls that the closed setting. In the open setting,
//! which is only evaluated here, the paths are retrieved from the corpus.

use super::{Finished, TrainingRun, decision};
use crate::data::codred::Paths;
use crate::evaluation::Evaluation;
use crate::example::{Example, Question, Target};
use crate::fit::in_steps;
use crate::learner::Learner;
use crate::parameters::Weights;
use crate::random;
use crate::rules::text_weights::EvaluationReading;
use anyhow::{Result, ensure};
use rand::seq::SliceRandom;
use relweave_engine::corpus::{EntityId, RelationId, Triple, WindowId};
use relweave_engine::plan::{Pair, Path, WindowIndex};
use relweave_engine::rules::Setting;
use std::path::Path as Folder;

/// As in the LGCR paper.
const EPOCHS: f32 = 2.0;
const RATE: f32 = 1e-4;
/// The work after training takes about this many times as long as one export and one pass over dev.
const FINISH: u32 = 5;

pub fn fit(training: &TrainingRun, folder: &Folder) -> Result<Finished> {
    let settings = &training.settings;
    let mut relations = training.start.relations().to_vec();
    // Only dev also needs the documents of the open setting.
    let train = Paths::read(folder, "train", false, &mut relations)?;
    let dev = Paths::read(folder, "dev", true, &mut relations)?;
    ensure!(
        !train.gold.is_empty() && !dev.gold.is_empty(),
        "the train and the dev data set both need paths with a relation"
    );
    // The new model forgets those of the starting model's relations that have no label here.
    training.warn_of_unlearning(train.gold.iter().copied());
    let texts = train
        .corpus
        .documents
        .iter()
        .map(|document| &*document.text);
    let lexicon = training.lexicon_for(texts)?;
    let learner = Learner::new(&training.start, settings.kind, relations, lexicon)?;
    let gold = train.gold.iter().copied().collect();
    let trainer = training.trainer(&learner, &[(&train.corpus, gold)])?;
    let window_index = learner.cutter.window_index(&train.corpus, &())?;
    // `false` leaves out the other pairs in these windows, which only rules need as premises.
    let pairs = window_index.asked_pairs(&train.questions, false);
    let [closed, open] = Evaluation::closed_and_open(&dev, &learner.cutter)?;

    let reserve = FINISH * training.time_pass(&trainer, &learner, &closed)?;
    let stage = training.only_stage("given paths", &learner, RATE, reserve)?;
    let steps = steps(&pairs, EPOCHS * settings.epoch_scale, settings.seed);
    trainer.train(&stage, Weights::new(), &steps, |pair, _| {
        Ok(example(&window_index, pair, &train))
    })?;

    let mut draft = trainer.draft(&learner, trainer.finished(0)?)?;
    // `false` here means that no premises for rules are scored.
    let read = EvaluationReading::new(&closed, &draft.engine()?, false)?;
    decision::calibrate(&mut draft, &read, Setting::Across);
    let mut predictions = decision::choose(&mut draft, std::slice::from_ref(&closed))?;
    predictions.push(open.predictions(&draft.engine()?, false)?);
    let about = format!(
        "It was trained with seed {} on the given paths of {} pairs. The scores are on the dev data set, which chose the threshold.",
        settings.seed,
        pairs.len()
    );
    training.finished(
        draft,
        about,
        predictions,
        // The starting model's predictions, if there is one.
        training.before(&closed)?,
        trainer.checkpoints,
    )
}

fn steps(pairs: &[Pair], epochs: f32, seed: u64) -> Vec<Vec<&Pair>> {
    let size = |pair: &&Pair| pair.paths.len();
    in_steps(epochs, &mut random::stream(seed, "order"), size, |random| {
        let mut pairs: Vec<&Pair> = pairs.iter().collect();
        pairs.shuffle(random);
        pairs
    })
}

fn example(window_index: &WindowIndex, pair: &Pair, train: &Paths) -> Example {
    let mut windows: Vec<WindowId> = pair
        .paths
        .iter()
        .flat_map(|path| [path.head, path.tail])
        .collect();
    windows.sort_unstable();
    windows.dedup();
    let (window_index, entities) = window_index.part(&windows);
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
    Example {
        window_index,
        questions: vec![Question {
            pair: Pair { head, tail, paths },
            target,
            weight: 1.0,
        }],
        // No entity's class is known, and the labels are taken as complete.
        classes: Vec::new(),
        sparse: false,
    }
}
