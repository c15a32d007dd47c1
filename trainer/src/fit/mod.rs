//! `relweave-train fit`: from labelled articles to a model's folder.

mod card;
mod checkpoint;
mod finish;
mod labels;
mod loss;
pub mod objective;
mod optimizer;
mod run;
mod schedule;
mod watch;

use crate::data::{Sample, Sources, Variation};
use crate::network::Shape;
use crate::pretrained::Pretrained;
use crate::rules::mining::Implications;
use anyhow::{Context, Result, ensure};
use checkpoint::Checkpoints;
use relweave_engine::model::sha256;
use run::Run;
use std::fs;
use std::path::PathBuf;

/// The width of the head's vectors is half the encoder's, up to this.
const WIDEST: usize = 192;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    sources: Sources,
    /// The folder for the model. It must not hold anything yet
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
    /// A BERT encoder: its name on Hugging Face, or a folder
    #[arg(
        long,
        value_name = "NAME_OR_DIR",
        default_value = "sentence-transformers/all-MiniLM-L6-v2"
    )]
    encoder: String,
    /// Where checkpoints are kept. The same command resumes from them [default: DIR.checkpoints, removed at the end]
    #[arg(long, value_name = "DIR")]
    checkpoints: Option<PathBuf>,
    /// Markdown for the model card, such as the credits for the data
    #[arg(long, value_name = "FILE")]
    notes: Option<PathBuf>,
    /// Multiplies the length of every stage
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = positive)]
    epoch_scale: f32,
    /// Multiplies every learning rate
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = positive)]
    rate_scale: f32,
    /// The same seed and data give the same model on the same kind of processor
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|x: &f32| *x > 0.0 && *x <= 1000.0)
        .ok_or("give a number above 0 and up to 1000")
}

impl Options {
    /// Stands for everything that the checkpoints depend on.
    fn fingerprint(&self) -> Result<String> {
        let mut text = format!(
            "{} {} {} {}",
            self.encoder, self.seed, self.epoch_scale, self.rate_scale
        );
        for (role, files) in self.sources.files().into_iter().enumerate() {
            for file in files {
                text += &format!(" {role}:{}", sha256(&fs::read(file)?));
            }
        }
        Ok(sha256(text.as_bytes()))
    }
}

pub fn fit(options: &Options) -> Result<()> {
    let output = &options.output;
    ensure!(
        !output.exists() || fs::read_dir(output).is_ok_and(|mut entries| entries.next().is_none()),
        "{} is in use; move it away, or give another --output",
        output.display()
    );
    let notes = options.notes.as_ref().map(|path| {
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
    });
    let notes = notes.transpose()?.unwrap_or_default();
    // Finds a missing ONNX Runtime now, and not after the first stage.
    relweave_engine::runtime::start()?;
    let splits = options.sources.read(options.seed)?;
    let encoder = Pretrained::load(&options.encoder)?;
    let width = (encoder.shape.hidden_size / 2)
        .min(WIDEST)
        .next_multiple_of(4);
    let shape = Shape {
        encoder: encoder.shape,
        width,
        relations: splits.relations.len(),
    };
    let mut stages = schedule::stages(!splits.sparse.is_empty(), !splits.unlabelled.is_empty());
    for stage in &mut stages {
        stage.epochs *= options.epoch_scale;
        stage.rate *= options.rate_scale;
    }
    let folder = options
        .checkpoints
        .clone()
        .unwrap_or_else(|| output.with_added_extension("checkpoints"));
    let checkpoints = Checkpoints::open(&folder, &options.fingerprint()?)?;
    let implications =
        Implications::mine(&Sample::apart(&splits.complete, Variation::whole).facts());
    let run = Run {
        implications,
        splits: &splits,
        encoder: &encoder,
        shape,
        checkpoints: &checkpoints,
        seed: options.seed,
    };
    run.train(&stages)?;
    let draft = run.finish(stages.len() - 1)?;
    draft.save(output, &card::card(&draft, &splits, options.seed, &notes)?)?;
    eprintln!(
        "wrote the model to {}; its README.md has the scores on dev",
        output.display()
    );
    if options.checkpoints.is_none() {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}
