use crate::endpoint::{Endpoint, JobState};
use crate::files::iri;
use crate::store_options::{EngineOptions, StoreOptions, Target};
use anyhow::{Context, Result, anyhow, ensure};
use oxigraph::model::{NamedNode, Term};
use oxigraph::sparql::QueryResults;
use relweave_plugin::terms::rw;
use relweave_plugin::{Ended, Relweave, SparqlOptions};
use std::path::PathBuf;

const APPLIED: &str = "the update was applied, but what follows from it is not done";

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreOptions,
    /// The update [default: standard input]
    #[arg(short, long, conflicts_with = "update_file")]
    update: Option<String>,
    /// A file with the update
    #[arg(long, value_name = "FILE")]
    update_file: Option<PathBuf>,
    /// The base of relative IRIs
    #[arg(long, value_name = "IRI", value_parser = iri, conflicts_with = "endpoint")]
    update_base: Option<NamedNode>,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(options: &Options) -> Result<()> {
    let (update, name) = super::sparql_input::read(
        options.update.as_deref(),
        options.update_file.as_deref(),
        "update",
    )?;
    let target = options.store.open(&options.engine, true)?;
    match &target {
        Target::Local(relweave) => {
            let how = SparqlOptions {
                base_iri: options.update_base.clone(),
                ..SparqlOptions::default()
            };
            relweave
                .update_with(&update, &how)
                .map_err(crate::errors::named(&name))?;
            warn_of_strays(&target)
                .and_then(|()| run_jobs(relweave))
                .context(APPLIED)
        }
        Target::Remote(endpoint) => {
            ensure!(
                options.engine.model_names().is_empty(),
                "--model is for the server to choose; leave it out with --endpoint"
            );
            let before = endpoint.jobs()?;
            endpoint.update(&update)?;
            warn_of_strays(&target)
                .and_then(|()| wait_for_changed_jobs(endpoint, &before))
                .context(APPLIED)
        }
    }
}

pub fn wait_for_changed_jobs(endpoint: &Endpoint, before: &[JobState]) -> Result<()> {
    let touched = endpoint
        .jobs()?
        .into_iter()
        .filter(|state| !before.contains(state) && state.status != rw::CANCELLED.into());
    wait(endpoint, touched.map(|state| state.job))
}

/// Warns of jobs, requests and verdicts in the default graph. An update that forgets `GRAPH` puts
/// them there and succeeds, but they do nothing.
fn warn_of_strays(target: &Target) -> Result<()> {
    for (what, pattern, graph) in [
        ("job", "?node a rw:Job", "rw:jobs"),
        ("request", "?node rw:request ?request", "rw:jobs"),
        ("verdict", "?node rw:verdict ?verdict", "rw:review"),
    ] {
        // A server's default graph may be the union of all.
        let stray = format!(
            "SELECT ?node {{ {pattern} FILTER NOT EXISTS {{ GRAPH {graph} {{ {pattern} }} }} }} LIMIT 1"
        );
        if !target.select(&stray)?.is_empty() {
            eprintln!(
                "warning: a {what} in the default graph does nothing; delete it, and insert it in GRAPH {graph} {{ … }}"
            );
        }
    }
    Ok(())
}

/// The jobs whose last run nobody asked for: they had failed, and a write made them try again.
const RETRIED: &str = "SELECT ?job { GRAPH rw:jobs { ?job rw:retryCount ?count } }";

/// A job, and its summary or the cause of its failure.
type Outcome = (Term, Result<String, String>);

/// Prints how each job ended, and fails with the first job that failed. A following job that was
/// failing before this write gets only a warning, so that it does not fail every later command.
fn report(outcomes: Vec<Outcome>, retried: QueryResults) -> Result<()> {
    let retried = crate::results::rows(retried)?;
    let was_retried = |job: &Term| retried.iter().any(|row| row.get("job") == Some(job));
    let mut failure = None;
    for (job, outcome) in outcomes {
        match outcome {
            Ok(summary) => eprintln!("job {job}: {summary}"),
            Err(cause) if was_retried(&job) => eprintln!("warning: job {job} still fails: {cause}"),
            Err(cause) if failure.is_none() => failure = Some(anyhow!("job {job} failed: {cause}")),
            Err(cause) => eprintln!("job {job} failed: {cause}"),
        }
    }
    failure.map_or(Ok(()), Err)
}

/// Runs the queued jobs of a local store, and reports how they ended.
pub fn run_jobs(relweave: &Relweave) -> Result<()> {
    let outcome = |Ended { job, result }| {
        let result = result.map(|summary| summary.to_string());
        (job.into(), result.map_err(|error| error.to_string()))
    };
    let outcomes = relweave.run_jobs()?.into_iter().map(outcome).collect();
    report(outcomes, relweave.query(RETRIED)?)
}

/// Waits for these jobs of a server, and reports how they ended.
pub fn wait(endpoint: &Endpoint, jobs: impl IntoIterator<Item = Term>) -> Result<()> {
    let outcome = |job: Term| {
        let outcome = match endpoint.wait_for(&job)? {
            Some(JobState { status, report, .. }) if status == rw::DONE.into() => Ok(report),
            Some(JobState { status, report, .. }) if status == rw::FAILED.into() => Err(report),
            _ => Err("it was cancelled".into()),
        };
        Ok((job, outcome))
    };
    let outcomes = jobs.into_iter().map(outcome).collect::<Result<_>>()?;
    report(outcomes, endpoint.query(RETRIED)?)
}
