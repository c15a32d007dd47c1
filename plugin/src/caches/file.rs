//! A value in a file, after its checksum. A file that a crash has damaged reads as absent.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use std::path::Path;
use std::{fs, io};

pub fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (checksum, body) = bytes.split_first_chunk::<32>()?;
    (Sha256::digest(body)[..] == checksum[..]).then(|| postcard::from_bytes(body).ok())?
}

/// Returns the file's size.
pub fn write(folder: &Path, name: &str, value: &impl Serialize) -> io::Result<usize> {
    let body = postcard::to_stdvec(value).map_err(io::Error::other)?;
    let bytes = [&Sha256::digest(&body)[..], &body].concat();
    fs::create_dir_all(folder)?;
    // Half a file would take room that a full disk needs.
    fs::write(folder.join(name), &bytes).inspect_err(|_| _ = fs::remove_file(folder.join(name)))?;
    Ok(bytes.len())
}
