//! The routes for whoever runs the server: health, metrics and backups.

use super::App;
use super::exchange::{Request, content, in_memory, text};
use super::metrics::MEDIA_TYPE;
use super::refusal::{Answer, Refusal};
use super::spool::Spool;
use crate::snapshot::write_snapshot;
use hyper::StatusCode;
use oxigraph::model::Quad;
use relweave_plugin::scratch;
use std::env;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::Path;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// It waits for a slot as a query does, so it is refused when a query would be.
///
/// After a failed write to its log, as on a full disk, RocksDB refuses every write, even an empty one.
pub fn health(app: &App, _: &Request) -> Answer {
    if app.location.is_some()
        && let Err(error) = app.relweave.store().extend(Vec::<Quad>::new())
    {
        return Err(Refusal::unavailable(format!(
            "the store takes no writes: {error}. Put that right, and restart the server"
        )));
    }
    Ok(text(StatusCode::OK, "ok"))
}

pub fn metrics(app: &App, _: &Request) -> Answer {
    let metrics = app.metrics.to_text(app.relweave.waiting_jobs())?;
    Ok(content(MEDIA_TYPE, in_memory(metrics)))
}

/// A snapshot of the store's files, as a zip archive.
pub fn backup(app: &App, request: &Request) -> Answer {
    let Some(location) = &app.location else {
        let message = "this store is in memory; get /store for its quads";
        return Err(Refusal::bad(message));
    };
    let snapshot_in = |place: &Path| {
        let folder = tempfile::TempDir::with_prefix_in(scratch::PREFIX, place)?;
        let snapshot = folder.path().join("snapshot");
        write_snapshot(app.relweave.store(), &snapshot)?;
        anyhow::Ok((folder, snapshot))
    };
    // Beside the store, a snapshot is made of hard links, but it needs a little room there.
    let (_folder, snapshot) = snapshot_in(location).or_else(|_| snapshot_in(&env::temp_dir()))?;
    Spool::fill(request, "application/zip", |output| pack(&snapshot, output))
}

fn pack(folder: &Path, output: impl Write + Seek) -> anyhow::Result<()> {
    let mut archive = ZipWriter::new(output);
    let stored = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .large_file(true);
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        archive.start_file(entry.file_name().to_string_lossy(), stored)?;
        io::copy(&mut File::open(entry.path())?, &mut archive)?;
    }
    archive.finish()?;
    Ok(())
}
