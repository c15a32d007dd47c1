use crate::files::{extension, rdf_format, write_output};
use crate::job::JobOptions;
use crate::progress::Bar;
use crate::reading::Reading;
use crate::results::write_quads;
use crate::store_options::{EngineOptions, StoreOptions, Target};
use anyhow::{Result, anyhow, bail, ensure};
use oxigraph::io::RdfFormat;
use oxigraph::store::Store;
use relweave_plugin::terms::rw;
use relweave_plugin::{Error, Relweave, Summary};
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreOptions,
    /// Enrich these files or folders without a store on disk, and write the facts and candidates with their provenance
    #[arg(short, long, num_args = 1.., group = "store")]
    file: Vec<PathBuf>,
    /// With --file: where to write, as TriG or, by its extension, N-Quads [default: standard output]
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["location", "endpoint"])]
    output: Option<PathBuf>,
    #[command(flatten)]
    job: JobOptions,
    /// List what would be added (+) and withdrawn (-), with ? for candidates, and change nothing
    #[arg(long, conflicts_with_all = ["endpoint", "output"])]
    dry_run: bool,
    /// Print the time that each stage took
    #[arg(long, conflicts_with = "endpoint")]
    timings: bool,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten, next_help_heading = "With --file")]
    reading: Reading,
}

pub fn run(options: &Options) -> Result<()> {
    let job = options.job.job(&options.engine)?;
    let format = output_format(options.output.as_deref(), &options.file)?;
    let started = Instant::now();
    let relweave = if options.file.is_empty() {
        ensure!(
            options.reading == Reading::default(),
            "--format, --graph and the other options for reading files go with --file; to choose graphs, use --from-graph"
        );
        match options.store.open(&options.engine, false)? {
            Target::Local(relweave) => relweave,
            Target::Remote(endpoint) => {
                let name = endpoint.name_of(&job)?;
                endpoint.start(&name, &job)?;
                return super::update::wait(&endpoint, [name.into()]);
            }
        }
    } else {
        let relweave = Relweave::with_settings(Store::new()?, options.engine.settings()?);
        let target = Target::Local(relweave.clone());
        options
            .reading
            .load(&target, &options.file, &Default::default())?;
        relweave
    };
    let bar = Bar::new();
    let summary = if options.dry_run {
        relweave.dry_run(&job, &bar)
    } else {
        relweave.enrich(&job, &bar)
    };
    let summary = summary.map_err(|error| match error {
        Error::Storage(_) if !options.dry_run => {
            anyhow!(error).context("the job may have written a part of its facts; run it again")
        }
        error => error.into(),
    })?;
    let timings = bar.timings(started);
    if options.dry_run {
        list_changes(&summary)?;
    } else if !options.file.is_empty() {
        write_facts(&relweave, format, options.output.as_deref())?;
    }
    let ending = if options.dry_run {
        "if this were not a dry run".into()
    } else {
        format!("in {:.1} s", started.elapsed().as_secs_f32())
    };
    eprintln!("{summary}, {ending}");
    if options.timings {
        eprintln!("{timings}");
    }
    Ok(())
}

fn output_format(output: Option<&Path>, inputs: &[PathBuf]) -> Result<RdfFormat> {
    if let Some(output) = output.and_then(|output| output.canonicalize().ok())
        && inputs.iter().any(|input| {
            input
                .canonicalize()
                .is_ok_and(|input| output.starts_with(input))
        })
    {
        bail!(
            "--output would overwrite the input {}; give another file, outside the folders that are read",
            output.display()
        );
    }
    let format = output
        .and_then(extension)
        .and_then(|extension| rdf_format(&extension).ok())
        .unwrap_or(RdfFormat::TriG);
    ensure!(
        format.supports_datasets(),
        "{format} has no named graphs to keep facts, candidates and provenance apart; give a .trig or .nq file"
    );
    Ok(format)
}

fn list_changes(summary: &Summary) -> Result<()> {
    write_output(None, |output| {
        for (sign, triples) in [
            ("+", &summary.added),
            ("-", &summary.withdrawn),
            ("+?", &summary.added_candidates),
            ("-?", &summary.withdrawn_candidates),
        ] {
            for triple in triples {
                writeln!(output, "{sign} {triple} .")?;
            }
        }
        Ok(())
    })
}

/// Writes the graphs of facts, candidates and provenance. The quads are sorted, so that the same
/// input gives the same file. The job's record is left out, since it belongs to a store.
fn write_facts(relweave: &Relweave, format: RdfFormat, path: Option<&Path>) -> Result<()> {
    let (store, mut quads) = (relweave.store(), Vec::new());
    let outputs = relweave.output_graphs()?;
    let outputs = outputs.iter().map(|graph| graph.as_ref());
    for graph in outputs.chain([rw::FACTS, rw::CANDIDATES, rw::PROVENANCE]) {
        let mut own: Vec<_> = store
            .quads_for_pattern(None, None, None, Some(graph.into()))
            .collect::<Result<_, _>>()?;
        own.sort_by_cached_key(ToString::to_string);
        quads.extend(own);
    }
    write_output(path, |output| {
        write_quads(quads.into_iter().map(Ok), format, output)
    })
}
