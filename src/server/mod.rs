//! `relweave serve`: the SPARQL 1.1 Protocol and Graph Store Protocol, the review page, and a worker for jobs.
//!
//! A request comes from `connections` to `routes`, which asks `guard`, gets the body from `uploads`, and
//! waits for `admission`. So far all is asynchronous. A thread then runs `protocol`, `graph_store` or
//! `operations`, which answer with a `spool` or a `refusal`.

mod admission;
mod connections;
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
mod uploads;

pub use options::Options;

use admission::Admission;
use anyhow::{Context, Result};
use connections::Connections;
use guard::Guard;
use metrics::Metrics;
use oxigraph::store::Store;
use relweave_plugin::{Ended, Relweave, SparqlOptions};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::time::timeout;
use uploads::Uploads;

/// How long requests may go on once the server is told to stop.
const GRACE: Duration = Duration::from_secs(10);
/// How long they then have to say that they were cancelled.
const CANCELLED_GRACE: Duration = Duration::from_secs(1);

/// What all requests share.
struct App {
    relweave: Relweave,
    location: Option<PathBuf>,
    guard: Guard,
    connections: Connections,
    uploads: Uploads,
    admission: Admission,
    metrics: Metrics,
    /// Each request adds its own base, graphs and cancellation.
    sparql: SparqlOptions,
}

impl App {
    fn open(options: &Options, guard: Guard) -> Result<Self> {
        let relweave = match &options.location {
            Some(location) => options.engine.open(location, true)?,
            None => Relweave::with_settings(Store::new()?, options.engine.settings()?),
        };
        Ok(Self {
            relweave,
            location: options.location.clone(),
            guard,
            connections: Connections::new(),
            uploads: Uploads::new(options.most_body_bytes()),
            admission: Admission::new(options.timeout()),
            metrics: Metrics::new(),
            sparql: options.sparql(),
        })
    }

    /// Takes no new requests, waits for those that have begun, and then cancels them.
    async fn stop(&self) {
        let finished = || async {
            self.connections.closed().await;
            self.admission.idle().await;
        };
        self.connections.close();
        _ = timeout(GRACE, finished()).await;
        self.admission.cancel_all();
        _ = timeout(CANCELLED_GRACE, finished()).await;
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
    let runtime = tokio::runtime::Runtime::new()?;
    for address in addresses {
        let listener = runtime
            .block_on(TcpListener::bind(address))
            .with_context(|| format!("cannot listen on {bind}; is another server there?"))?;
        runtime.spawn(connections::accept(app.clone(), listener));
    }
    let reporter = Arc::clone(&app);
    let worker = app
        .relweave
        .start_worker(move |ended| reporter.report(ended))?;
    eprintln!("listening on http://{bind}, with the model on {placement}");
    signals.forever().next();
    eprintln!("stopping");
    runtime.block_on(app.stop());
    // Dropping it would wait for work that cannot be cancelled, such as a sort.
    runtime.shutdown_background();
    drop(worker);
    Ok(app.relweave.store().flush()?)
}
