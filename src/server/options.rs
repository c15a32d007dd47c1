//! The options of `relweave serve`.

use super::access::AccessControl;
use crate::endpoint::TOKEN_VARIABLE;
use crate::files::read_text;
use crate::store_options::EngineOptions;
use anyhow::{Context, Result, ensure};
use relweave_plugin::SparqlOptions;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Options {
    /// The store's folder [default: a store in memory]
    #[arg(short, long, value_name = "DB")]
    pub(super) location: Option<PathBuf>,
    /// Where to listen. Any address but loopback needs a token
    #[arg(
        short,
        long,
        value_name = "HOST:PORT",
        default_value = "localhost:7878"
    )]
    pub(super) bind: String,
    /// A file with the token that every request must send [default: RELWEAVE_TOKEN, if it is set]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// A host name that clients reach the server by, beside localhost. May be repeated
    #[arg(long, value_name = "NAME")]
    host: Vec<String>,
    /// Use the union of all graphs as the default graph of queries
    #[arg(long)]
    union_default_graph: bool,
    /// The seconds after which a query or update is stopped. Jobs have no limit
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    timeout_s: u32,
    /// Stop a query or update when the server's memory has grown by this much while it runs [default and upper limit: half of the free memory]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    max_query_mib: Option<u32>,
    /// The largest request body
    #[arg(long, value_name = "MIB", default_value_t = 128)]
    max_body_mib: u32,
    /// The format of the log on standard error. `json` writes one object a line, and logs every request
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t)]
    pub log_format: relweave_logging::Format,
    #[command(flatten)]
    pub(super) engine: EngineOptions,
}

impl Options {
    pub(super) fn max_body_bytes(&self) -> usize {
        (self.max_body_mib as usize) << 20
    }

    pub(super) fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_s.into())
    }

    pub(super) fn sparql(&self) -> SparqlOptions {
        SparqlOptions {
            union_default_graph: self.union_default_graph,
            timeout: Some(self.timeout()),
            most_bytes: self.max_query_mib.map(|mib| u64::from(mib) << 20),
            ..SparqlOptions::default()
        }
    }

    pub(super) fn access_control(&self, addresses: &[SocketAddr]) -> Result<AccessControl> {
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
        Ok(AccessControl::new(
            token.as_deref().map(str::trim),
            self.host.iter().cloned().chain(own).collect(),
        ))
    }

    /// The addresses of `--bind` that this machine has. `localhost` may also resolve to an IPv6 address
    /// on a machine without IPv6.
    pub(super) fn addresses(&self) -> Result<Vec<SocketAddr>> {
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
