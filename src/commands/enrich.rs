use crate::files::{Reading, extension, iri, rdf_format, read_text, write_output};
use crate::place::{Place, Running, Target};
use crate::progress::Bar;
use crate::results::write_quads;
use anyhow::{Result, bail, ensure};
use oxigraph::io::RdfFormat;
use oxigraph::model::NamedNode;
use oxigraph::store::Store;
use relweave_plugin::terms::rw;
use relweave_plugin::{Job, Relweave, Summary, Vocabulary};
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    place: Place,
    /// Enrich these files without a store on disk, and write the facts with their provenance
    #[arg(short, long, num_args = 1.., group = "place")]
    file: Vec<PathBuf>,
    /// With --file: where to write, as TriG or, by its extension, N-Quads [default: standard output]
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["location", "endpoint"])]
    output: Option<PathBuf>,
    /// A SELECT that binds ?head and ?tail, and may bind ?headDocument and ?tailDocument
    #[arg(long, value_name = "FILE.rq")]
    pairs: Option<PathBuf>,
    /// A SELECT that binds ?document, and ?text where the text is under a property of your own
    #[arg(long, value_name = "FILE.rq")]
    documents: Option<PathBuf>,
    /// Read only this named graph. May be repeated
    #[arg(long, value_name = "IRI", value_parser = iri)]
    from_graph: Vec<NamedNode>,
    /// Name the job. Unnamed runs that select alike are one job
    #[arg(long, value_name = "IRI", value_parser = iri)]
    job: Option<NamedNode>,
    /// The least confidence of a fact [default: the model's, chosen for best F1]
    #[arg(long, value_name = "X")]
    min_confidence: Option<f32>,
    /// Use LGCR alone
    #[arg(long, conflicts_with = "complete")]
    no_rules: bool,
    /// Also write what rules derive from your triples alone
    #[arg(long)]
    complete: bool,
    /// The properties to write: wikidata, schema or dbpedia
    #[arg(long, default_value_t)]
    vocabulary: Vocabulary,
    /// List what would be added (+) and withdrawn (-), and change nothing
    #[arg(long, conflicts_with_all = ["endpoint", "output"])]
    dry_run: bool,
    /// Print the time that each stage took
    #[arg(long, conflicts_with = "endpoint")]
    timings: bool,
    #[command(flatten)]
    running: Running,
    #[command(flatten, next_help_heading = "With --file")]
    reading: Reading,
}

impl Options {
    fn job(&self) -> Result<Job> {
        let query = |path: &Option<PathBuf>| {
            path.as_deref()
                .map(|path| read_text(Some(path), usize::MAX))
                .transpose()
        };
        let models = self.running.model_names();
        ensure!(models.len() <= 1, "enrich takes one --model");
        let job = Job {
            name: self.job.clone(),
            pairs: query(&self.pairs)?,
            documents: query(&self.documents)?,
            from_graphs: self.from_graph.clone(),
            model: models.into_iter().next(),
            min_confidence: self.min_confidence,
            no_rules: self.no_rules,
            complete: self.complete,
            vocabulary: self.vocabulary,
        };
        for (query, path) in [(&job.pairs, &self.pairs), (&job.documents, &self.documents)] {
            if let (Some(query), Some(path)) = (query, path) {
                relweave_plugin::check_query(query)
                    .map_err(super::named(&path.display().to_string()))?;
            }
        }
        Ok(job)
    }
}

pub fn run(options: &Options) -> Result<()> {
    let (job, started) = (options.job()?, Instant::now());
    let relweave = if options.file.is_empty() {
        ensure!(
            options.reading == Reading::default(),
            "--format, --graph, --base and --lenient go with --file; to choose graphs, use --from-graph"
        );
        match options.place.open(&options.running, false)? {
            Target::Local(relweave) => relweave,
            Target::Remote(endpoint) => {
                endpoint.start(&job.iri(), &job)?;
                return super::update::wait(&endpoint, [job.iri().into()]);
            }
        }
    } else {
        let relweave = Relweave::with_settings(Store::new()?, options.running.settings()?);
        options.reading.load(relweave.store(), &options.file)?;
        relweave
    };
    let format = output_format(options.output.as_deref(), &options.file)?;
    let bar = Bar::new();
    let summary = if options.dry_run {
        relweave.dry_run(&job, &bar)
    } else {
        relweave.enrich(&job, &bar)
    }?;
    let timings = bar.timings(started);
    if options.dry_run {
        list_changes(&summary)?;
    } else if !options.file.is_empty() {
        write_facts(relweave.store(), format, options.output.as_deref())?;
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
        && inputs
            .iter()
            .any(|input| input.canonicalize().is_ok_and(|input| input == output))
    {
        bail!(
            "--output would overwrite the input {}; give another file",
            output.display()
        );
    }
    let format = output
        .and_then(extension)
        .and_then(|extension| rdf_format(&extension).ok())
        .unwrap_or(RdfFormat::TriG);
    ensure!(
        format.supports_datasets(),
        "{format} has no named graphs to keep facts and provenance apart; give a .trig or .nq file"
    );
    Ok(format)
}

fn list_changes(summary: &Summary) -> Result<()> {
    write_output(None, |output| {
        let mut changes = summary
            .added
            .iter()
            .map(|triple| ('+', triple))
            .chain(summary.withdrawn.iter().map(|triple| ('-', triple)));
        Ok(changes.try_for_each(|(sign, triple)| writeln!(output, "{sign} {triple} ."))?)
    })
}

/// In order, so that the same input gives the same file. The job's record is left out, since it
/// belongs to a store.
fn write_facts(store: &Store, format: RdfFormat, path: Option<&Path>) -> Result<()> {
    let mut quads = Vec::new();
    for graph in [rw::FACTS, rw::PROVENANCE] {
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
