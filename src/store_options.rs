//! The options that many commands share: where the store is, and how the engine runs.

use crate::endpoint::Endpoint;
use crate::results::rows;
use anyhow::{Error, Result, bail, ensure};
use oxigraph::sparql::QuerySolution;
use oxigraph::store::Store;
use relweave_plugin::{Device, Model, Relweave, Settings, arguments};
use rustix::fs::{FlockOperation, fcntl_lock};
use std::fs::File;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// The subfolder of a store that holds the caches of its jobs.
const CACHES: &str = "relweave-memos";

#[derive(clap::Args)]
#[group(id = "store", required = true, multiple = false)]
pub struct StoreOptions {
    /// The store's folder
    #[arg(short, long, value_name = "DB")]
    pub location: Option<PathBuf>,
    /// The address of a `relweave serve` that holds the store. A token is read from RELWEAVE_TOKEN
    #[arg(long, value_name = "URL")]
    pub endpoint: Option<String>,
}

/// The store that a command works on: opened by this process, or reached through a server.
pub enum Target {
    Local(Relweave),
    Remote(Endpoint),
}

impl Target {
    pub fn select(&self, query: &str) -> Result<Vec<QuerySolution>> {
        rows(match self {
            Self::Local(relweave) => relweave.query(query)?,
            Self::Remote(endpoint) => endpoint.query(query)?,
        })
    }
}

impl StoreOptions {
    /// With `create`, a store that is not there yet is made.
    pub fn open(&self, engine: &EngineOptions, create: bool) -> Result<Target> {
        Ok(match (&self.location, &self.endpoint) {
            (Some(location), _) => Target::Local(engine.open(location, create)?),
            (None, Some(url)) => {
                ensure!(
                    engine.threads.is_none() && engine.device == DeviceName::Auto,
                    "--threads and --device are for the server to choose; leave them out with --endpoint"
                );
                Target::Remote(Endpoint::new(url)?)
            }
            (None, None) => bail!("give --location or --endpoint"),
        })
    }

    /// For a command that writes nothing to the store, and so works on a full disk.
    pub fn open_to_read(&self, engine: &EngineOptions) -> Result<Target> {
        let Some(location) = &self.location else {
            return self.open(engine, false);
        };
        let settings = engine.settings()?;
        let store = open_store_to_read(location)?;
        Ok(Target::Local(Relweave::with_settings(store, settings)))
    }
}

/// With `create`, a store that is not there yet is made.
fn open_store(location: &Path, create: bool) -> Result<Store> {
    arguments::open_store(location, create, "use --endpoint if it is `relweave serve`")
}

/// A store that cannot be written, as on a full disk, is opened for reading only.
pub fn open_store_to_read(location: &Path) -> Result<Store> {
    let (store, write_error) = open_store_or_read_only(location, false)?;
    if let Some(error) = write_error {
        eprintln!("warning: {error}; it is open for reading only");
    }
    Ok(store)
}

/// Opens a store for writing or, if that fails, for reading only. Then it also returns why it failed.
fn open_store_or_read_only(location: &Path, create: bool) -> Result<(Store, Option<Error>)> {
    match open_store(location, create) {
        Ok(store) => Ok((store, None)),
        Err(error) => match open_read_only(location) {
            Ok(store) => Ok((store, Some(error))),
            Err(_) => Err(error),
        },
    }
}

/// RocksDB does not lock a store that it opens for reading only, and a writer in another process
/// would corrupt what is read. So this takes RocksDB's lock file until the process ends.
fn open_read_only(location: &Path) -> Result<Store> {
    let lock = File::open(location.join("LOCK"))?;
    fcntl_lock(&lock, FlockOperation::NonBlockingLockShared)?;
    let store = Store::open_read_only(location)?;
    std::mem::forget(lock);
    Ok(store)
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum DeviceName {
    #[default]
    Auto,
    Cpu,
    Cuda,
}

#[derive(Default, clap::Args)]
pub struct EngineOptions {
    /// A model's folder, to use in place of the built-in model. Jobs may name further ones by their folder's name
    #[arg(long = "model", value_name = "DIR")]
    pub models: Vec<PathBuf>,
    /// Where the model runs. `auto` uses CUDA if that works, and otherwise the CPU; `cuda` fails without it
    #[arg(long, value_enum, default_value_t)]
    device: DeviceName,
    /// The number of threads that run the model [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl EngineOptions {
    /// The name by which jobs choose each model, which is its folder's name.
    pub fn model_names(&self) -> Vec<String> {
        let name = |folder: &PathBuf| {
            folder
                .canonicalize()
                .as_ref()
                .unwrap_or(folder)
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        self.models.iter().map(name).collect()
    }

    pub fn settings(&self) -> Result<Settings> {
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads.get())
                .build_global()?;
        }
        let mut models = Vec::<(String, Model)>::new();
        for (name, folder) in self.model_names().into_iter().zip(&self.models) {
            ensure!(
                models.iter().all(|(other, _)| *other != name),
                "two models are called {name}; rename one folder"
            );
            models.push((name, Model::open(folder)?));
        }
        let device = match self.device {
            DeviceName::Auto => Device::Auto,
            DeviceName::Cpu => Device::Cpu,
            DeviceName::Cuda => Device::Cuda,
        };
        Ok(Settings {
            models,
            device,
            memo_folder: None,
            sole_writer: true,
        })
    }

    pub fn open(&self, location: &Path, create: bool) -> Result<Relweave> {
        let settings = self.settings_with_caches(location)?;
        let store = open_store(location, create)?;
        Ok(Relweave::with_settings(store, settings))
    }

    /// Opens or creates a store. One that cannot be written, as on a full disk, is opened for reading
    /// only, and the cause is returned with it.
    pub fn open_to_serve(&self, location: &Path) -> Result<(Relweave, Option<Error>)> {
        let settings = self.settings_with_caches(location)?;
        let (store, write_error) = open_store_or_read_only(location, true)?;
        Ok((Relweave::with_settings(store, settings), write_error))
    }

    fn settings_with_caches(&self, location: &Path) -> Result<Settings> {
        Ok(Settings {
            memo_folder: Some(location.join(CACHES)),
            ..self.settings()?
        })
    }
}
