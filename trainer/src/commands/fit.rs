//! `relweave-train fit`: trains a model on a store or a labelled data set, and writes its folder.

use super::options::{CommonOptions, model_or_built_in, positive};
use super::source::{ArticleOptions, Source};
use crate::learner::Start;
use crate::pretrained::Pretrained;
use crate::training::{Budget, Settings, TrainingRun, articles, codred, store};
use anyhow::{Context, Result, ensure};
use oxigraph::model::NamedNode;
use relweave_engine::model::Kind;
use relweave_plugin::arguments::iri;
use std::path::{PathBuf, absolute};

const DEFAULT_ENCODER: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// The default time limit for training on a store, which may be of any size.
const MINUTES_FOR_STORE: f32 = 25.0;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Device {
    Auto,
    Cpu,
    Cuda,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    common: CommonOptions,
    /// The model to start from [default for a store: the built-in model]
    #[arg(long, value_name = "MODEL", conflicts_with = "encoder")]
    from: Option<PathBuf>,
    /// Start from a BERT or RoBERTa encoder: its name on Hugging Face, or a folder [default for files: sentence-transformers/all-MiniLM-L6-v2]
    #[arg(long, value_name = "NAME_OR_DIR")]
    encoder: Option<String>,
    /// A property to learn, from any number of examples. May be repeated [default: all that have 20]
    #[arg(long, value_name = "IRI", value_parser = iri, conflicts_with_all = ["docred", "codred"])]
    property: Vec<NamedNode>,
    /// Keep the built-in model's relations, even where the store uses none of them
    #[arg(long, conflicts_with_all = ["docred", "codred", "encoder"])]
    keep_relations: bool,
    /// Drop the starting model's relations, unless the store has triples or verdicts of them
    #[arg(long, conflicts_with_all = ["docred", "codred", "encoder", "keep_relations"])]
    drop_relations: bool,
    /// Learn from the files which words are ordinary words and not names. The model's folder then
    /// lists words of your texts
    #[arg(long, conflicts_with = "location")]
    learn_words: bool,
    /// The minutes that the whole run may take [default: 25 for a store, and no limit for files]
    #[arg(long, value_name = "N", value_parser = positive)]
    minutes: Option<f32>,
    /// Train the LGCR paper's joint model, which encodes every path separately and is far slower
    #[arg(long)]
    joint: bool,
    /// Where to train. `cuda` needs a trainer that was built with the Cargo feature of that name
    #[arg(long, value_enum, default_value = "auto")]
    device: Device,
    /// Where checkpoints are kept. The same command resumes from them [default: DIR.checkpoints, removed at the end]
    #[arg(long, value_name = "DIR")]
    checkpoints: Option<PathBuf>,
    /// Multiply the number of epochs of every stage by this
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = positive)]
    epoch_scale: f32,
    /// Multiply every learning rate by this
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = positive)]
    rate_scale: f32,
    #[command(flatten, next_help_heading = "With --docred")]
    articles: ArticleOptions,
    /// A larger encoder to train as a teacher, which helps to label the sparse and unlabelled
    /// articles
    #[arg(long, value_name = "NAME_OR_DIR", conflicts_with_all = ["location", "codred"])]
    teacher: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    options.common.check_output()?;
    let checkpoints = options.checkpoint_folder()?;
    let device = options.device.open()?;
    let source = options.common.source.open()?;
    let is_store = matches!(source, Source::Store(..));
    let budget = Budget::new(options.minutes.or(is_store.then_some(MINUTES_FOR_STORE)));
    // Reports a missing ONNX Runtime now, and not after the first stage.
    relweave_engine::runtime::start()?;
    let training = TrainingRun {
        start: options.start(is_store)?,
        settings: options.settings(),
        budget,
        device,
        checkpoints,
    };
    let finished = match source {
        Source::Store(store, job) => store::fit(&training, store, &job),
        Source::Docred(files) => articles::fit(&training, &options.articles.beside(files)),
        Source::Codred(folder) => codred::fit(&training, folder),
    }?;
    finished
        .report
        .deliver(&finished.draft, &options.common.output)?;
    if let Some(advice) = finished.advice {
        eprintln!("warning: {advice}");
    }
    if options.checkpoints.is_none() {
        finished.checkpoints.remove()?;
    }
    Ok(())
}

impl Options {
    fn checkpoint_folder(&self) -> Result<PathBuf> {
        let output = &self.common.output;
        let beside = || output.with_added_extension("checkpoints");
        let folder = self.checkpoints.clone().unwrap_or_else(beside);
        ensure!(
            !absolute(&folder)?.starts_with(absolute(output)?),
            "the checkpoints would lie inside the model's folder; give a new folder as --output, or --checkpoints outside it"
        );
        Ok(folder)
    }

    fn start(&self, is_store: bool) -> Result<Start> {
        match (&self.from, &self.encoder) {
            (None, Some(name)) => Ok(Start::from_encoder(Pretrained::load(name)?)),
            (None, None) if !is_store => {
                Ok(Start::from_encoder(Pretrained::load(DEFAULT_ENCODER)?))
            }
            (folder, _) => Start::from_model(model_or_built_in(folder.as_deref())?),
        }
    }

    fn settings(&self) -> Settings {
        let old_relations = if self.drop_relations {
            store::OldRelations::IfTaught
        } else if self.keep_relations || self.from.is_some() {
            store::OldRelations::Always
        } else {
            store::OldRelations::IfUsed
        };
        Settings {
            seed: self.common.seed,
            epoch_scale: self.epoch_scale,
            rate_scale: self.rate_scale,
            kind: self.joint.then_some(Kind::Joint),
            properties: self.property.clone(),
            old_relations,
            learn_words: self.learn_words,
            teacher: self.teacher.clone(),
        }
    }
}

impl Device {
    fn open(self) -> Result<candle_core::Device> {
        Ok(match self {
            Self::Cpu => candle_core::Device::Cpu,
            Self::Auto => candle_core::Device::new_cuda(0).unwrap_or(candle_core::Device::Cpu),
            Self::Cuda => {
                ensure!(
                    cfg!(feature = "cuda"),
                    "this trainer was built without CUDA; build it with `make train-cuda`, or use --device cpu"
                );
                candle_core::Device::new_cuda(0)
                    .context("CUDA does not work here; use --device cpu")?
            }
        })
    }
}
