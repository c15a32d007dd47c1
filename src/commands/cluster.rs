//! The binary's side of `cluster/enrich.py`. Frames come on standard input and go to standard output.

use crate::files::write_output;
use crate::job::JobOptions;
use crate::reading::Reading;
use crate::store_options::EngineOptions;
use anyhow::{Context, Result};
use relweave_cluster::{SPLIT_ABOVE, Step, Tally, Task, frames};
use relweave_engine::runtime::{library_name, locate};
use relweave_plugin::Model;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// The quads of the input that are held before they are sent on.
const SCATTERED: usize = 200_000;

/// As in the driver.
const LINES: u32 = 1;

#[derive(clap::Args)]
#[command(
    override_usage = "spark-submit enrich.py --input FILE... --output DIR [--parts N] [OPTIONS]"
)]
pub struct Options {
    /// `outline`, a step's name or `summary`
    #[arg(hide = true)]
    step: String,
    #[arg(long, hide = true, default_value_t)]
    part: usize,
    #[arg(long, hide = true, default_value = "1")]
    parts: NonZeroUsize,
    #[arg(long, hide = true, default_value_t = SPLIT_ABOVE)]
    split_above: usize,
    /// The folder that has the outline's files
    #[arg(long, hide = true)]
    shipped: Option<PathBuf>,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    reading: Reading,
}

impl Options {
    /// The files and folders that it names, each with what executors call it.
    fn files(&mut self) -> impl Iterator<Item = (&'static str, &mut PathBuf)> {
        let model = self.engine.models.first_mut();
        let model = model.map(|folder| ("model", folder));
        self.job.query_files().chain(model)
    }
}

pub fn run(mut options: Options) -> Result<()> {
    if let Some(folder) = options.shipped.clone() {
        options
            .files()
            .for_each(|(name, path)| *path = folder.join(name));
    }
    let job = options.job.job(&options.engine)?;
    let settings = options.engine.settings()?;
    let model = || match settings.models.first() {
        Some((_, model)) => Ok(model.clone()),
        None => Ok(Model::built_in().map_err(relweave_engine::Error::from)?),
    };
    let task = Task {
        job: &job,
        model: &model,
        device: settings.device,
        part: options.part,
        parts: options.parts.get(),
        split_above: options.split_above,
    };
    let step = options.step.clone();
    match &*step {
        "outline" => {
            task.check()?;
            write_output(None, |output| {
                Ok(writeln!(output, "{}", outline(options)?)?)
            })
        }
        name if name == Step::INPUT.to_string() => {
            write_output(None, |output| scatter(&task, &options.reading, output))
        }
        "summary" => write_output(None, |output| {
            Ok(writeln!(output, "{}", Tally::read(io::stdin())?)?)
        }),
        name => {
            let step = Step::after_input().find(|step| step.to_string() == name);
            let step = step.with_context(|| format!("there is no step {name}"))?;
            let _span = tracing::info_span!("step", %step, part = task.part).entered();
            write_output(None, |output| task.run(step, io::stdin(), output))
        }
    }
}

/// All that the driver needs to know: the steps, what to ship, and which inputs it may split by lines.
fn outline(mut options: Options) -> Result<serde_json::Value> {
    let mut files: BTreeMap<String, PathBuf> = options
        .files()
        .map(|(name, path)| (name.into(), path.clone()))
        .collect();
    files.insert("relweave".into(), std::env::current_exe()?);
    let library = locate()?;
    files.extend(providers(&library));
    files.insert(library_name(), library);
    let steps = Step::after_input().map(|step| {
        let reads = step.reads().map(|earlier| earlier.to_string());
        (step.to_string(), Vec::from_iter(reads))
    });
    Ok(serde_json::json!({
        "input": Step::INPUT.to_string(),
        "steps": Vec::from_iter(steps),
        "files": files,
        "lines": options.reading.line_files(),
    }))
}

/// ONNX Runtime loads its CUDA provider from its own folder.
fn providers(library: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let entries = library.parent().and_then(|folder| folder.read_dir().ok());
    let files = entries.into_iter().flatten().flatten();
    files
        .map(|entry| {
            (
                entry.file_name().to_string_lossy().into_owned(),
                entry.path(),
            )
        })
        .filter(|(name, _)| name.contains("onnxruntime_providers"))
}

/// Each frame has a file's URL, a line break, and then the file or, at the address [`LINES`], some of its lines.
fn scatter(task: &Task, reading: &Reading, output: &mut dyn Write) -> Result<()> {
    let mut waiting = Vec::new();
    for frame in frames(io::stdin()) {
        let mut frame = frame?;
        let end = frame.bytes.iter().position(|&byte| byte == b'\n');
        let content = frame.bytes.split_off(end.map_or(0, |end| end + 1));
        let url = String::from_utf8(frame.bytes)?.trim_end().parse()?;
        for quad in reading.piece(&url, content, frame.address == LINES)? {
            waiting.push(quad?);
            if waiting.len() == SCATTERED {
                task.scatter(std::mem::take(&mut waiting), output)?;
            }
        }
    }
    task.scatter(waiting, output)
}
