//! `relweave-train fit`: from a source to a model's folder. Each kind of source has its course.

mod articles;
mod budget;
mod codred;
mod decision;
mod distant;
mod held_out;
mod labels;
pub mod recipe;
pub mod samples;
mod store;

pub use codred::exams as codred_exams;
pub use held_out::Readable;

use crate::data::Articles;
use crate::draft::Draft;
use crate::exam::Exam;
use crate::fit::{Checkpoints, Trainer};
use crate::learner::Start;
use crate::metrics::Marks;
use crate::pretrained::Pretrained;
use crate::report::Report;
use crate::source::{self, Source};
use anyhow::{Context, Result, ensure};
use budget::Budget;
use oxigraph::model::NamedNode;
use relweave_engine::corpus::{Corpus, Triple};
use relweave_engine::model::Kind;
use relweave_engine::{Engine, Model};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};

const DEFAULT_ENCODER: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// A store may be of any size, so its course has a budget even where none is given.
const MINUTES_FOR_STORE: f32 = 25.0;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Device {
    Auto,
    Cpu,
    Cuda,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    source: source::Options,
    /// The folder for the model. It must not hold anything yet
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The model to start from [default for a store: the built-in model]
    #[arg(long, value_name = "MODEL", conflicts_with = "encoder")]
    from: Option<PathBuf>,
    /// Start from a BERT or RoBERTa encoder: its name on Hugging Face, or a folder [default for files: sentence-transformers/all-MiniLM-L6-v2]
    #[arg(long, value_name = "NAME_OR_DIR")]
    encoder: Option<String>,
    /// A property to learn. May be repeated [default: all that have enough examples]
    #[arg(long, value_name = "IRI", value_parser = source::iri, conflicts_with_all = ["docred", "codred"])]
    property: Vec<NamedNode>,
    /// Keep the starting model's relations, even where the store uses none of them
    #[arg(long, conflicts_with_all = ["docred", "codred", "encoder"])]
    keep_relations: bool,
    /// The time that the whole run may take [default: 25 for a store, and no limit for files]
    #[arg(long, value_name = "N", value_parser = positive)]
    minutes: Option<f32>,
    /// Make the paper's joint model, which encodes every path and is far slower
    #[arg(long)]
    joint: bool,
    /// `cuda` needs a trainer that was built with the Cargo feature of that name
    #[arg(long, value_enum, default_value = "auto")]
    device: Device,
    /// Where checkpoints are kept. The same command resumes from them [default: DIR.checkpoints, removed at the end]
    #[arg(long, value_name = "DIR")]
    checkpoints: Option<PathBuf>,
    /// Multiplies the length of every stage
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = positive)]
    epoch_scale: f32,
    /// Multiplies every learning rate
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = positive)]
    rate_scale: f32,
    /// The same seed and data give the same model on the same machine, unless the time runs short
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten, next_help_heading = "With --docred")]
    articles: Articles,
    /// A larger encoder, to be trained on the way and to label the sparse and unlabelled articles
    #[arg(long, value_name = "NAME_OR_DIR", conflicts_with_all = ["location", "codred"])]
    teacher: Option<String>,
}

pub fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|x: &f32| *x > 0.0 && *x <= 1e5)
        .ok_or("give a number above 0 and up to 100000")
}

/// What all courses share.
struct Course<'a> {
    options: &'a Options,
    start: Start,
    budget: Budget,
    device: candle_core::Device,
}

/// What a course ends with.
type Finished = (Draft, Report, Trainer);

pub fn check_unused(output: &Path) -> Result<()> {
    ensure!(
        !output.exists()
            || output
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_none()),
        "{} is in use; move it away, or give another --output",
        output.display()
    );
    Ok(())
}

pub fn open_model(folder: Option<&Path>) -> Result<Model> {
    folder.map_or_else(
        || Ok(Model::built_in()?),
        |folder| {
            Model::open(folder)
                .with_context(|| format!("cannot use the model in {}", folder.display()))
        },
    )
}

impl Options {
    fn checkpoint_folder(&self) -> PathBuf {
        self.checkpoints
            .clone()
            .unwrap_or_else(|| self.output.with_added_extension("checkpoints"))
    }
}

pub fn fit(options: &Options) -> Result<()> {
    check_unused(&options.output)?;
    ensure!(
        !std::path::absolute(options.checkpoint_folder())?
            .starts_with(std::path::absolute(&options.output)?),
        "the checkpoints would lie inside the model's folder; give a new folder as --output, or --checkpoints outside it"
    );
    let device = match options.device {
        Device::Cpu => candle_core::Device::Cpu,
        Device::Auto => candle_core::Device::new_cuda(0).unwrap_or(candle_core::Device::Cpu),
        Device::Cuda => {
            ensure!(
                cfg!(feature = "cuda"),
                "this trainer was built without CUDA; build it with `make train-cuda`, or use --device cpu"
            );
            candle_core::Device::new_cuda(0).context("CUDA does not work here; use --device cpu")?
        }
    };
    let source = options.source.open()?;
    let is_store = matches!(source, Source::Store(..));
    let budget = Budget::new(options.minutes.or(is_store.then_some(MINUTES_FOR_STORE)));
    // Finds a missing ONNX Runtime now, and not after the first stage.
    relweave_engine::runtime::start()?;
    let start = match (&options.from, &options.encoder) {
        (None, Some(name)) => Start::Encoder(Pretrained::load(name)?.into()),
        (None, None) if !is_store => Start::Encoder(Pretrained::load(DEFAULT_ENCODER)?.into()),
        (folder, _) => Start::Model(open_model(folder.as_deref())?.into()),
    };
    let course = Course {
        options,
        start,
        budget,
        device,
    };
    let (draft, report, trainer) = match source {
        Source::Store(store, job) => store::fit(&course, store, &job),
        Source::Docred(files) => articles::fit(&course, files),
        Source::Codred(folder) => codred::fit(&course, folder),
    }?;
    report.deliver(&draft, &options.output)?;
    if options.checkpoints.is_none() {
        trainer.checkpoints.remove()?;
    }
    Ok(())
}

impl Course<'_> {
    fn kind(&self) -> Option<Kind> {
        self.options.joint.then_some(Kind::Joint)
    }

    /// The starting model's marks, for an exam in relations that start with its own.
    fn before(&self, exam: &Exam) -> Result<Option<Marks>> {
        let marks = |model: &Model| {
            exam.marks(
                &Engine::new(model.clone(), relweave_engine::Device::Cpu)?,
                false,
            )
        };
        self.start.model().map(marks).transpose()
    }

    /// Opens the checkpoints, which must be of the same texts, facts and settings.
    fn trainer(&self, data: &[(&Corpus, Vec<Triple>)]) -> Result<Trainer> {
        let Options {
            seed,
            epoch_scale,
            rate_scale,
            joint,
            keep_relations,
            teacher,
            encoder,
            property,
            ..
        } = self.options;
        let model = self.start.model().map(Model::id);
        let mut hash = Sha256::new_with_prefix(format!(
            "{seed} {epoch_scale} {rate_scale} {joint} {keep_relations} {teacher:?} {encoder:?} {property:?} {model:?}"
        ));
        for (corpus, facts) in data {
            corpus
                .documents
                .iter()
                .for_each(|document| hash.update(format!("{document:?}")));
            hash.update(postcard::to_stdvec(facts)?);
        }

        let checkpoints = Checkpoints::open(
            &self.options.checkpoint_folder(),
            &hex::encode(hash.finalize()),
        )?;
        eprintln!(
            "training on {}",
            if self.device.is_cpu() {
                "the CPU"
            } else {
                "CUDA"
            }
        );
        Ok(Trainer {
            checkpoints,
            seed: *seed,
            device: self.device.clone(),
        })
    }
}
