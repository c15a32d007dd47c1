//! Opens a file, and unpacks it as its name says.

use super::addresses::document;
use super::format::{Format, NAMES};
use anyhow::{Context, Result};
use bzip2::read::MultiBzDecoder;
use flate2::read::MultiGzDecoder;
use lzma_rust2::XzReader;
use oxigraph::model::NamedNode;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

const PACKED: [&str; 4] = ["gz", "bz2", "xz", "zst"];
/// `xz -9` needs 65 MiB. Zstandard's own default is to refuse a window of over 128 MiB.
const XZ_MEMORY_KIB: u32 = 256 << 10;

pub struct Source {
    /// The unpacked bytes.
    pub reader: Box<dyn Read>,
    /// For messages.
    pub name: String,
    pub url: Option<NamedNode>,
}

impl Source {
    /// Without a path, it is standard input.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let name = name(path);
        let reader = match path {
            Some(path) => File::open(path).and_then(|file| unpacked(file, path)),
            None => Ok(Box::new(io::stdin()) as _),
        };
        Ok(Self {
            reader: reader.with_context(|| format!("cannot read {name}"))?,
            url: path.and_then(document),
            name,
        })
    }
}

fn name(path: Option<&Path>) -> String {
    path.map_or("standard input".into(), |path| path.display().to_string())
}

pub fn unpacked(bytes: impl Read + 'static, path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(match last_extension(path).as_deref() {
        Some("gz") => Box::new(MultiGzDecoder::new(bytes)),
        Some("bz2") => Box::new(MultiBzDecoder::new(bytes)),
        Some("xz") => Box::new(XzReader::new_mem_limit(
            BufReader::new(bytes),
            true,
            XZ_MEMORY_KIB,
        )),
        Some("zst") => Box::new(zstd::Decoder::new(bytes)?),
        _ => Box::new(bytes),
    })
}

fn last_extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_string_lossy().to_lowercase())
}

/// In small letters, and before that of the packing.
pub fn extension(path: &Path) -> Option<String> {
    match last_extension(path)? {
        packing if PACKED.contains(&&*packing) => last_extension(&path.with_extension("")),
        extension => Some(extension),
    }
}

/// The format that the user gave, or else the one that the file's name gives.
pub fn format_of(path: Option<&Path>, given: Option<Format>) -> Result<Format> {
    let extension = path.and_then(extension);
    let by_name = || Format::named(extension.as_ref()?).ok();
    given.or_else(by_name).with_context(|| {
        let name = name(path);
        match extension.as_deref() {
            Some("doc" | "odt" | "rtf" | "pages") => {
                format!("{name} cannot be read; save it as DOCX")
            }
            Some("xls" | "ods" | "numbers") => format!("{name} cannot be read; save it as XLSX"),
            Some("zip" | "tar" | "tgz" | "7z") => {
                format!("{name} is an archive; unpack it, and load the folder")
            }
            _ => format!("the format of {name} is not known; convert it, or give --format {NAMES}"),
        }
    })
}
