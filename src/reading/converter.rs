//! Converts a document or a table in a process of its own, `relweave convert`, which has a cap on its
//! memory and time. A small PDF, DOCX or XLSX can unpack to any size, and their libraries have no
//! such caps. So a hostile or broken file fails alone.

use super::Reading;
use super::documents::{self, decode};
use super::format::Format;
use super::source::Source;
use super::tables::{self, Columns, Sheet};
use anyhow::{Context, Result, anyhow, bail, ensure};
use relweave_plugin::limits::{DOCUMENT_BYTES, SPARQL_STACK_BYTES};
use serde::{Deserialize, Serialize};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};

/// The bytes of a document's or table's file, once it is unpacked.
const FILE_BYTES: u64 = 256 << 20;
const MEMORY_BYTES: u64 = 1 << 30;
const PROCESSOR_SECONDS: u64 = 60;

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// The file's, for messages.
    pub name: String,
    pub format: Format,
    pub encoding: Option<String>,
    pub columns: Columns,
    pub lenient: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Converted {
    Text(String),
    Sheets(Vec<Sheet>),
}

/// With the warnings about what was left out.
type Answer = (Converted, Vec<String>);

pub(super) fn convert(source: Source, format: Format, options: &Reading) -> Result<Answer> {
    let request = Request {
        name: source.name,
        format,
        encoding: options.encoding.clone(),
        columns: options.columns.clone(),
        lenient: options.lenient,
    };
    if !matches!(format, Format::Text | Format::Markdown) {
        return in_process_of_its_own(&request, source.reader);
    }
    // Their text is about as long as the file, so the limit on that is cap enough.
    let mut bytes = Vec::new();
    copy(
        &request,
        source.reader,
        &mut bytes,
        2 * DOCUMENT_BYTES as u64,
    )?;
    answer(&request, bytes)
}

fn copy(request: &Request, file: impl Read, to: &mut impl Write, most_bytes: u64) -> Result<()> {
    let name = &request.name;
    match io::copy(&mut file.take(most_bytes + 1), to) {
        Ok(length) if length > most_bytes => Err(too_long(name, request.format, most_bytes)),
        // The converter has died, and its status will say why.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other
            .map(drop)
            .with_context(|| format!("cannot read {name}")),
    }
}

fn too_long(name: &str, format: Format, most_bytes: u64) -> anyhow::Error {
    let most_bytes = match format {
        Format::Text | Format::Markdown => DOCUMENT_BYTES as u64,
        _ => most_bytes,
    };
    anyhow!("{name} is longer than {} MiB; split it", most_bytes >> 20)
}

fn in_process_of_its_own(request: &Request, file: impl Read) -> Result<Answer> {
    let mut child = Command::new(std::env::current_exe()?)
        .arg("convert")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start a process to read {}", request.name))?;
    let mut input = child.stdin.take().context("the converter has no input")?;
    let head = io::Cursor::new(postcard::to_stdvec(request)?);
    let most_bytes = FILE_BYTES + head.get_ref().len() as u64;
    if let Err(error) = copy(request, head.chain(file), &mut input, most_bytes) {
        child.kill()?;
        child.wait()?;
        return Err(error);
    }
    drop(input);
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(failure(&request.name, &output));
    }
    postcard::from_bytes::<Result<Answer, String>>(&output.stdout)?.map_err(anyhow::Error::msg)
}

fn failure(name: &str, output: &Output) -> anyhow::Error {
    let log = String::from_utf8_lossy(&output.stderr);
    if output.status.signal() == Some(libc::SIGXCPU) {
        anyhow!("{name} takes more than {PROCESSOR_SECONDS} s to read; split it")
    } else if log.contains("memory allocation of") || log.contains("out of memory") {
        let most = MEMORY_BYTES >> 30;
        anyhow!("{name} takes more than {most} GiB of memory once it is unpacked; split it")
    } else {
        anyhow!("{name} is damaged: its reader failed ({})", output.status)
    }
}

/// The converter's own side: a request and a file come in, and the answer goes out.
pub fn run() -> Result<()> {
    set_caps()?;
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let (request, file) = postcard::take_from_bytes::<Request>(&bytes)?;
    bytes.drain(..bytes.len() - file.len());
    let answer = answer(&request, bytes).map_err(|error| crate::errors::message(&error));
    crate::files::write_output(None, |output| {
        Ok(postcard::to_io(&answer, output).map(drop)?)
    })
}

#[expect(unsafe_code, reason = "the standard library cannot set these limits")]
fn set_caps() -> Result<()> {
    // The stack of the thread that runs every command counts as data.
    let memory = MEMORY_BYTES + SPARQL_STACK_BYTES as u64;
    for (resource, cap) in [
        (libc::RLIMIT_DATA, memory),
        (libc::RLIMIT_CPU, PROCESSOR_SECONDS),
        (libc::RLIMIT_CORE, 0),
    ] {
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: both calls get a pointer to a valid `rlimit`, and keep none.
        let failed = unsafe {
            libc::getrlimit(resource, &mut limit) != 0 || {
                limit.rlim_cur = limit.rlim_cur.min(cap);
                libc::setrlimit(resource, &limit) != 0
            }
        };
        ensure!(!failed, io::Error::last_os_error());
    }
    Ok(())
}

fn answer(request: &Request, bytes: Vec<u8>) -> Result<Answer> {
    let (name, mut warnings) = (&request.name, Vec::new());
    let text = match request.format {
        Format::Text => decode(request, &bytes, None)?.into(),
        Format::Markdown => documents::markdown::text(&decode(request, &bytes, None)?),
        Format::Html => documents::html(request, &bytes)?,
        Format::Docx => documents::docx::text(name, &bytes)?,
        Format::Pdf => documents::pdf::text(name, bytes, &mut warnings)?,
        Format::Csv | Format::Tsv | Format::Xlsx | Format::JsonLines => {
            let sheets = tables::sheets(request, &bytes, &mut warnings)?;
            return Ok((Converted::Sheets(sheets), warnings));
        }
        Format::Rdf(_) => bail!("{name} is RDF, and needs no converting"),
    };
    ensure!(
        text.len() <= DOCUMENT_BYTES,
        "the text of {name} is longer than {} MiB; split it",
        DOCUMENT_BYTES >> 20
    );
    Ok((Converted::Text(text), warnings))
}
