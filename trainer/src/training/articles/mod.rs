//! The training run on labelled articles: the stages in `schedule`, then the rules and the
//! thresholds.

mod described;
mod finish;
mod labels;
pub mod samples;
pub mod schedule;
mod stages;

use super::{Finished, Settings, TrainingRun};
use crate::data::{ArticleFiles, Sample, Splits, Variation};
use crate::draft::Draft;
use crate::fit::{Descriptions, Trainer};
use crate::learner::{Learner, Start};
use crate::parameters::Weights;
use crate::pretrained::Pretrained;
use anyhow::Result;
use candle_core::Tensor;
use relweave_engine::corpus::{Corpus, Document};
use relweave_engine::model::Kind;
use schedule::{Origin, StagePlan};

/// A joint model is evaluated on only this many articles, because it needs an encoder pass for each
/// pair.
const JOINT_EVALUATION: usize = 4;

struct Run {
    splits: Splits,
    own: Learner,
    teacher: Option<Learner>,
    plans: Vec<StagePlan>,
    trainer: Trainer,
    /// The starting model's or encoder's weights.
    start: Weights,
    /// Set if the network learns to read described relations.
    descriptions: Option<Descriptions>,
}

pub fn fit(training: &TrainingRun, files: &ArticleFiles) -> Result<Finished> {
    let run = Run::new(training, files)?;
    let dev = run.splits.evaluations(&run.own.cutter)?;
    run.train(training, &dev)?;
    let (draft, predictions) = run.finish(&dev)?;
    let (about, before) = (run.about(), training.before(dev.within())?);
    training.finished(draft, about, predictions, before, run.trainer.checkpoints)
}

impl Run {
    fn new(training: &TrainingRun, files: &ArticleFiles) -> Result<Self> {
        let settings = &training.settings;
        let mut splits = files.read(training.start.relations(), settings.seed)?;
        let lexicon = training.lexicon_for(splits.texts())?;
        let learner = |start: &Start, kind| {
            Learner::new(start, kind, splits.relations.clone(), lexicon.clone())
        };
        let mut own = learner(&training.start, settings.kind)?;
        let started_with = own.shape;
        if splits.sentences.all().next().is_some() {
            own.add_describer(&training.start)?;
        }
        let teacher = |name: &str| learner(&Start::from_encoder(Pretrained::load(name)?), None);
        let teacher = settings.teacher.as_deref().map(teacher).transpose()?;
        if own.shape.kind == Kind::Joint {
            splits.dev.truncate(JOINT_EVALUATION);
        }
        let labelled = [&splits.complete, &splits.sparse];
        let labels = labelled
            .into_iter()
            .flatten()
            .flat_map(|article| &article.labels);
        let written = splits.written.iter().flat_map(|written| &written.passages);
        let written = written.flat_map(|passage| passage.facts.iter().copied());
        training.warn_of_unlearning(labels.map(|label| label.triple).chain(written));
        let samples = [
            &splits.complete,
            &splits.sparse,
            &splits.unlabelled,
            &splits.dev,
        ]
        .map(|articles| Sample::apart(articles, Variation::whole));
        let mut data = Vec::from_iter(
            samples
                .iter()
                .map(|sample| (&sample.corpus, sample.facts())),
        );
        let written = splits.written.iter().map(|written| &written.content);
        let texts = written.chain(splits.sentences.all().map(|sentence| &sentence.text));
        let written = texts.map(|text| Document {
            text: text.clone(),
            ..Document::default()
        });
        let written = Corpus {
            documents: written.collect(),
            entities: Vec::new(),
        };
        data.push((&written, Vec::new()));
        let origin = match training.start.model {
            None => Origin::Encoder,
            Some(_) if own.shape != started_with => Origin::ModelWithoutDescriber,
            Some(_) => Origin::Model,
        };
        let trainer = training.trainer(&own, &data)?;
        let descriptions = own.shape.describes.then(|| {
            let model = trainer.draft(&own, Weights::new())?.model()?;
            Descriptions::new(&splits.catalogue, &model, &own.cutter)
        });
        let descriptions = descriptions.transpose()?;
        if let Some(descriptions) = descriptions.as_ref().filter(|_| !started_with.describes) {
            own.encoder
                .weights
                .extend(descriptions.basis(own.shape.width)?);
        }
        Ok(Self {
            start: training.start.encoder.weights.clone(),
            descriptions,
            plans: plans(&splits, settings, origin),
            trainer,
            splits,
            own,
            teacher,
        })
    }

    /// The network that a stage trains.
    fn learner(&self, stage: usize) -> &Learner {
        self.teacher
            .as_ref()
            .filter(|_| self.plans[stage].teacher)
            .unwrap_or(&self.own)
    }

    /// The weights after a stage, mixed with the stage's `kept` share of the starting weights.
    fn weights(&self, stage: usize) -> Result<Weights> {
        let kept = f64::from(self.plans[stage].kept);
        let mut weights = self.trainer.finished(stage)?;
        for (name, tensor) in weights.iter_mut().filter(|_| kept > 0.0) {
            if let Some((_, start)) = self.start.iter().find(|(own, _)| own == name) {
                // The columns of new relations come last, and have nothing to be mixed with.
                let axis = start.rank() - 1;
                let old = start.dim(axis)?;
                let start = match tensor.dim(axis)? - old {
                    0 => start.clone(),
                    new => Tensor::cat(&[start, &tensor.narrow(axis, old, new)?], axis)?,
                };
                *tensor = ((&*tensor * (1.0 - kept))? + (start * kept)?)?;
            }
        }
        Ok(weights)
    }

    /// The model after a stage.
    fn draft(&self, stage: usize) -> Result<Draft> {
        self.trainer
            .draft(self.learner(stage), self.weights(stage)?)
    }

    fn about(&self) -> String {
        let written = self.splits.written.as_ref();
        let written = written
            .map(|written| format!(" It also saw {} written passages.", written.passages.len()));
        let sentences = match self.splits.sentences.all().count() {
            0 => String::new(),
            count => format!(
                " It learned to read descriptions from {count} single sentences, and {} relations in all.",
                self.splits.catalogue.wordings.len()
            ),
        };
        format!(
            "It was trained with seed {} on {} completely labelled articles, {} sparsely labelled ones and {} without labels. \
             The last two kinds are also model-labelled in training.{}{sentences} The scores are on the {} dev articles that set the thresholds and the rules' weights.",
            self.trainer.seed,
            self.splits.complete.len(),
            self.splits.sparse.len(),
            self.splits.unlabelled.len(),
            written.unwrap_or_default(),
            self.splits.dev.len(),
        )
    }
}

fn plans(splits: &Splits, settings: &Settings, origin: Origin) -> Vec<StagePlan> {
    let mut plans = schedule::plans(
        !splits.sparse.is_empty(),
        !splits.unlabelled.is_empty(),
        settings.teacher.is_some(),
        origin,
    );
    for plan in &mut plans {
        plan.epochs *= settings.epoch_scale;
        plan.rate *= settings.rate_scale;
    }
    plans
}
