use crate::snapshot::write_snapshot;
use crate::store_options::{EngineOptions, StoreOptions, Target};
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreOptions,
    /// The folder for the copy. It must not exist yet
    #[arg(short, long, value_name = "DIR")]
    destination: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let destination = std::path::absolute(&options.destination)?;
    let failed = || format!("cannot write the backup to {}", destination.display());
    ensure!(
        !destination.exists(),
        "{} is there already; give a new folder",
        destination.display()
    );
    let target = options.store.open_to_read(&EngineOptions::default())?;
    let parent = destination.parent().with_context(failed)?;
    std::fs::create_dir_all(parent).with_context(failed)?;
    // The copy is made in a temporary folder and then renamed, so a failure leaves no partial backup.
    let scratch = tempfile::tempdir_in(parent).with_context(failed)?;
    let draft = scratch.path().join("store");
    match target {
        Target::Local(relweave) => write_snapshot(relweave.store(), &draft).with_context(failed)?,
        // The server sends the files, so no request can make it write to a path.
        Target::Remote(endpoint) => {
            let mut archive = tempfile::tempfile_in(&scratch)?;
            std::io::copy(&mut endpoint.backup()?, &mut archive).with_context(failed)?;
            zip::ZipArchive::new(archive)
                .and_then(|mut archive| archive.extract(&draft))
                .with_context(failed)?;
        }
    }
    std::fs::rename(draft, &destination).with_context(failed)
}
