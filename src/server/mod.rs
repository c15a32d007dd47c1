//! `relweave serve`: the SPARQL 1.1 Protocol and Graph Store Protocol, the review page, and a worker for jobs.
//!
//! A request passes through these modules:
//!
//! 1. `connections` accepts its connection, and `routes` finds its handler.
//! 2. `access` checks its host, origin and token, and `uploads` receives its body.
//! 3. `admission` decides when it runs. The steps up to here are asynchronous.
//! 4. Its handler in `protocol`, `graph_store`, `admin` or `page` runs on a thread. It returns an
//!    `error` or a response, whose body `spool` buffers.

mod access;
mod admin;
mod admission;
mod connections;
mod error;
mod graph_store;
mod message;
mod metrics;
mod negotiation;
mod options;
mod page;
mod protocol;
mod routes;
mod spool;
mod status;
mod uploads;

pub use options::Options;
pub use status::FILTER as STATUS_FILTER;

use access::AccessControl;
use admission::Admission;
use anyhow::{Context, Result};
use connections::Connections;
use metrics::Metrics;
use oxigraph::store::Store;
use relweave_plugin::{Error, Relweave, SparqlOptions, Worker};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::time::timeout;
use uploads::Uploads;

/// How long requests may go on after the server is told to stop.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);
/// How long the requests that are cancelled after that have to send their error.
const CANCELLATION_GRACE: Duration = Duration::from_secs(1);

/// The state that all requests share.
struct App {
    relweave: Relweave,
    /// The store's folder. A store in memory has none.
    location: Option<PathBuf>,
    /// Set, with the cause, if the store could not be written when the server started.
    read_only: OnceLock<String>,
    access: AccessControl,
    connections: Connections,
    uploads: Uploads,
    admission: Admission,
    metrics: Metrics,
    /// The options of all SPARQL. Each request adds its base IRI, dataset and cancellation token.
    sparql: SparqlOptions,
}

impl App {
    fn open(options: &Options, access: AccessControl) -> Result<Self> {
        let (relweave, write_error) = match &options.location {
            Some(location) => options.engine.open_to_serve(location)?,
            None => {
                let settings = options.engine.settings()?;
                (Relweave::with_settings(Store::new()?, settings), None)
            }
        };
        let cores = std::thread::available_parallelism()?.get().try_into()?;
        Ok(Self {
            relweave,
            location: options.location.clone(),
            read_only: write_error.map_or_else(OnceLock::new, |error| error.to_string().into()),
            access,
            connections: Connections::new(),
            uploads: Uploads::new(options.max_body_bytes()),
            admission: Admission::new(cores, options.timeout()),
            metrics: Metrics::new(),
            sparql: options.sparql(),
        })
    }

    /// Starts the worker for jobs, unless the store cannot be written. A nearly full disk lets the
    /// store open, and shows only here, at the first write.
    fn start_worker(self: &Arc<Self>) -> Result<Option<Worker>> {
        if self.read_only.get().is_some() {
            return Ok(None);
        }
        let app = self.clone();
        let started = self.relweave.start_worker(move |report| {
            app.metrics.count_job(&report);
            status::worker_report(&report);
        });
        match started {
            Err(Error::Storage(cause) | Error::OutcomeUnknown(cause)) => {
                let cause = format!("the store cannot be written: {cause}");
                _ = self.read_only.set(cause);
                Ok(None)
            }
            started => Ok(Some(started?)),
        }
    }

    /// Takes no new requests, gives the running ones time to finish, and then cancels them.
    async fn stop(&self) {
        let finished = || async {
            self.connections.closed().await;
            self.admission.idle().await;
        };
        self.connections.close();
        _ = timeout(SHUTDOWN_GRACE, finished()).await;
        self.admission.cancel_all();
        _ = timeout(CANCELLATION_GRACE, finished()).await;
    }
}

pub fn run(options: &Options) -> Result<()> {
    status::log_panics();
    let addresses = options.addresses()?;
    let access = options.access_control(&addresses)?;
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let app = Arc::new(App::open(options, access)?);
    let placement = app.relweave.warm_up()?;
    let bind = &options.bind;
    let runtime = tokio::runtime::Runtime::new()?;
    for address in addresses {
        let listener = runtime
            .block_on(TcpListener::bind(address))
            .with_context(|| format!("cannot listen on {bind}; is another server there?"))?;
        runtime.spawn(connections::accept(app.clone(), listener));
    }
    let worker = app.start_worker()?;
    if let Some(cause) = app.read_only.get() {
        status::read_only(cause);
    }
    status::listening(bind, &placement);
    signals.forever().next();
    status::stopping();
    runtime.block_on(app.stop());
    // Dropping the runtime would wait for work that cannot be cancelled, such as a sort.
    runtime.shutdown_background();
    drop(worker);
    if app.read_only.get().is_none() {
        app.relweave.store().flush()?;
    }
    Ok(())
}
