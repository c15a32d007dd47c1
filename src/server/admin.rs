//! The routes for the server's administrator: health, metrics and backups.

use super::App;
use super::error::{HttpError, HttpResult};
use super::message::{Request, content, in_memory, text};
use super::metrics::MEDIA_TYPE;
use super::spool::Spool;
use crate::snapshot::write_snapshot;
use hyper::StatusCode;
use oxigraph::model::Quad;
use relweave_plugin::scratch;
use std::env;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::Path;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// Succeeds if the store takes writes. The route passes admission control as a read, so it also fails
/// when a small query would be refused.
pub fn health(app: &App, _: &Request) -> HttpResult {
    if let Some(cause) = app.read_only.get() {
        return Err(HttpError::unavailable(no_writes(cause)));
    }
    // After a failed write to its log, as on a full disk, RocksDB refuses every write, even an empty one.
    if app.location.is_some()
        && let Err(error) = app.relweave.store().extend(Vec::<Quad>::new())
    {
        return Err(HttpError::unavailable(no_writes(error)));
    }
    Ok(text(StatusCode::OK, "ok"))
}

/// The message for a store that cannot be written.
pub fn no_writes(cause: impl Display) -> String {
    format!("the store takes no writes: {cause}. Put that right, and restart the server")
}

pub fn metrics(app: &App, _: &Request) -> HttpResult {
    let metrics = app
        .metrics
        .to_text(app.admission.running(), app.relweave.waiting_jobs())?;
    Ok(content(MEDIA_TYPE, in_memory(metrics)))
}

/// A snapshot of the store's files, as a zip archive.
pub fn backup(app: &App, request: &Request) -> HttpResult {
    let Some(location) = &app.location else {
        let message = "this store is in memory; get /store for its quads";
        return Err(HttpError::bad_request(message));
    };
    let snapshot_in = |parent: &Path| {
        let folder = tempfile::TempDir::with_prefix_in(scratch::PREFIX, parent)?;
        let snapshot = folder.path().join("snapshot");
        write_snapshot(app.relweave.store(), &snapshot)?;
        anyhow::Ok((folder, snapshot))
    };
    // In the store's folder a snapshot is cheap, because it consists of hard links. It still needs a
    // little space, so on a full disk it goes to the temporary folder.
    let (_folder, snapshot) = snapshot_in(location).or_else(|_| snapshot_in(&env::temp_dir()))?;
    Spool::fill(request, "application/zip", |output| {
        write_zip(&snapshot, output)
    })
}

fn write_zip(folder: &Path, output: impl Write + Seek) -> anyhow::Result<()> {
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
