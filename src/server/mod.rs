//! `relweave serve`: the SPARQL 1.1 Protocol and Graph Store Protocol, the review page, and a worker for jobs.
//!
//! A request goes through `routes`, which asks `guard` and `admission`, to `protocol`, `graph_store`,
//! `operations` or `page`. These answer with a `spool` or a `refusal`.

mod admission;
mod exchange;
mod graph_store;
mod guard;
mod metrics;
mod negotiation;
mod operations;
mod options;
mod page;
mod protocol;
mod refusal;
mod routes;
mod spool;

pub use options::Options;

use admission::Admission;
use anyhow::{Context, Result};
use guard::Guard;
use metrics::Metrics;
use oxhttp::{ListeningServer, Server};
use oxigraph::store::Store;
use relweave_plugin::{Ended, Relweave, SparqlOptions};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// Open connections, each with a thread. Further ones wait to be accepted.
const MOST_CONNECTIONS: usize = 512;
/// A connection that sends or takes nothing for this long is closed.
const IDLE: Duration = Duration::from_secs(30);

/// What all requests share.
struct App {
    relweave: Relweave,
    location: Option<PathBuf>,
    guard: Guard,
    admission: Admission,
    metrics: Metrics,
    /// Each request adds its own base and graphs.
    sparql: SparqlOptions,
    most_body_bytes: u64,
}

impl App {
    fn open(options: &Options, guard: Guard) -> Result<Self> {
        let relweave = match &options.location {
            Some(location) => options.running.open(location, true)?,
            None => Relweave::with_settings(Store::new()?, options.running.settings()?),
        };
        let admission = Admission::default();
        Ok(Self {
            relweave,
            location: options.location.clone(),
            guard,
            metrics: Metrics::new(),
            sparql: SparqlOptions {
                cancellation: admission.cancellation.clone(),
                ..options.sparql()
            },
            admission,
            most_body_bytes: options.most_body_bytes(),
        })
    }

    fn listen(self: Arc<Self>, addresses: Vec<SocketAddr>) -> io::Result<ListeningServer> {
        let server = Server::new(move |request| routes::handle(&self, request))
            .with_global_timeout(IDLE)
            .with_max_concurrent_connections(MOST_CONNECTIONS);
        addresses.into_iter().fold(server, Server::bind).spawn()
    }

    fn report(&self, ended: relweave_plugin::Result<Ended>) {
        self.metrics.count_job(&ended);
        match ended {
            Ok(Ended { job, result }) => match result {
                Ok(summary) => eprintln!("job {job}: {summary}"),
                Err(error) => eprintln!("job {job} stopped: {error}"),
            },
            Err(error) => eprintln!("warning: {error}"),
        }
    }
}

pub fn run(options: &Options) -> Result<()> {
    let addresses = options.addresses()?;
    let guard = options.guard(&addresses)?;
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let app = Arc::new(App::open(options, guard)?);
    let placement = app.relweave.warm_up()?;
    let bind = &options.bind;
    let _listening = Arc::clone(&app)
        .listen(addresses)
        .with_context(|| format!("cannot listen on {bind}; is another server there?"))?;
    let reporter = Arc::clone(&app);
    let worker = app
        .relweave
        .start_worker(move |ended| reporter.report(ended))?;
    eprintln!("listening on http://{bind}, with the model on {placement}");
    signals.forever().next();
    eprintln!("stopping");
    app.admission.close();
    drop(worker);
    Ok(app.relweave.store().flush()?)
}
