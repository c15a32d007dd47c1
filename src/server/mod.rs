//! `relweave serve`: the SPARQL 1.1 Protocol and Graph Store Protocol, the review page, and a worker for jobs.

mod exchange;
mod graph_store;
mod guard;
mod metrics;
mod page;
mod protocol;
mod routes;

use crate::endpoint::TOKEN_VARIABLE;
use crate::files::read_text;
use crate::place::Running;
use anyhow::{Context, Result, ensure};
use guard::Guard;
use metrics::Metrics;
use oxigraph::store::Store;
use relweave_plugin::{Ended, Relweave};
use routes::App;
use signal_hook::consts::{SIGINT, SIGTERM};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// Open connections, each with a thread. Further ones wait to be accepted.
const MOST_CONNECTIONS: usize = 512;
/// A connection that sends or takes nothing for this long is closed.
const IDLE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Options {
    /// The store's folder [default: a store in memory]
    #[arg(short, long, value_name = "DB")]
    location: Option<PathBuf>,
    /// Where to listen. Any address but loopback needs a token
    #[arg(
        short,
        long,
        value_name = "HOST:PORT",
        default_value = "localhost:7878"
    )]
    bind: String,
    /// A file with the token that every request must bring [default: RELWEAVE_TOKEN, if it is set]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// A host name that clients reach the server by, beside localhost and IP addresses. May be repeated
    #[arg(long, value_name = "NAME")]
    host: Vec<String>,
    /// Take all named graphs together as the default graph of queries
    #[arg(long)]
    union_default_graph: bool,
    /// The seconds after which a query or update is stopped. Jobs have no limit
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    timeout_s: u32,
    /// The largest request body
    #[arg(long, value_name = "MIB", default_value_t = 128)]
    max_body_mib: u32,
    #[command(flatten)]
    running: Running,
}

impl Options {
    fn guard(&self, addresses: &[SocketAddr]) -> Result<Guard> {
        let token = match &self.token_file {
            Some(path) => Some(read_text(Some(path), 1 << 20)?),
            None => std::env::var(TOKEN_VARIABLE).ok(),
        };
        ensure!(
            token.as_ref().is_none_or(|token| !token.trim().is_empty()),
            "the token is empty"
        );
        ensure!(
            token.is_some() || addresses.iter().all(|address| address.ip().is_loopback()),
            "{} is open to other machines, so it needs a token; set {TOKEN_VARIABLE}, or give --token-file",
            self.bind
        );
        let own = self.bind.rsplit_once(':').map(|(host, _)| host.to_owned());
        Ok(Guard::new(
            token.as_deref().map(str::trim),
            self.host.iter().cloned().chain(own).collect(),
        ))
    }

    /// Of a name's addresses, those that this machine has: `localhost` may stand for an IPv6 one that it lacks.
    fn addresses(&self) -> Result<Vec<SocketAddr>> {
        let all = self
            .bind
            .to_socket_addrs()
            .with_context(|| format!("cannot listen on {}; give HOST:PORT", self.bind))?;
        let mut own: Vec<_> = all
            .filter(|address| std::net::TcpListener::bind((address.ip(), 0)).is_ok())
            .collect();
        own.sort_unstable();
        own.dedup();
        ensure!(
            own.first().is_some_and(|address| address.port() != 0),
            "cannot listen on {}; give an address of this machine, and a port",
            self.bind
        );
        Ok(own)
    }
}

pub fn run(options: &Options) -> Result<()> {
    let addresses = options.addresses()?;
    let guard = options.guard(&addresses)?;
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    let relweave = match &options.location {
        Some(location) => options.running.open(location, true)?,
        None => Relweave::with_settings(Store::new()?, options.running.settings()?),
    };
    let placement = relweave.warm_up()?;
    let app = Arc::new(App::new(relweave.clone(), guard, Metrics::new(), options));
    let handler = app.clone();
    let server = oxhttp::Server::new(move |request| handler.handle(request))
        .with_global_timeout(IDLE)
        .with_max_concurrent_connections(MOST_CONNECTIONS);
    let listening = addresses
        .into_iter()
        .fold(server, oxhttp::Server::bind)
        .spawn();
    let _listening = listening.with_context(|| {
        format!(
            "cannot listen on {}; is another server there?",
            options.bind
        )
    })?;
    let reporter = app.clone();
    let worker = relweave.start_worker(move |ended| {
        reporter.metrics.count_job(&ended);
        match ended {
            Ok(Ended {
                job,
                result: Ok(summary),
            }) => eprintln!("job {job}: {summary}"),
            Ok(Ended {
                job,
                result: Err(error),
            }) => eprintln!("job {job} stopped: {error}"),
            Err(error) => eprintln!("warning: {error}"),
        }
    })?;
    eprintln!(
        "listening on http://{}, with the model on {placement}",
        options.bind
    );
    signals.forever().next();
    eprintln!("stopping");
    app.close();
    drop(worker);
    Ok(relweave.store().flush()?)
}
