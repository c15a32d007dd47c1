//! Converts a document or a table in a process of its own, `relweave convert`, which has a cap on its
//! memory and time. A small PDF, DOCX or XLSX can unpack to any size, and their libraries have no
//! such caps. So a hostile or broken file fails alone.

use super::Reading;
use super::documents::{self, decode};
use super::format::Format;
use super::source::Source;
use super::tables::{self, Columns, Sheet};
use crate::files::{decoded, write_output};
use anyhow::{Context, Result, anyhow, bail, ensure};
use oxigraph::io::{RdfFormat, RdfParser};
use relweave_plugin::limits::{DOCUMENT_BYTES, SPARQL_STACK_BYTES};
use serde::{Deserialize, Serialize};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{ChildStdin, Command, Output, Stdio};

/// The size limit of a document's or table's file, counted after any decompression by [`Source`].
const FILE_BYTES: u64 = 256 << 20;
const MEMORY_BYTES: u64 = 1 << 30;
const PROCESSOR_SECONDS: u64 = 60;

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// The file's name, for messages.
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

/// The converted file, and the warnings about what was left out.
type Answer = (Converted, Vec<String>);

#[derive(clap::Args)]
pub struct Options {
    /// Only parse standard input as RDF/XML, to show that it fits the memory
    #[arg(long)]
    try_xml: bool,
}

/// Converts one file. `options` is the command line's options for reading files.
pub(super) fn convert(source: Source, format: Format, options: &Reading) -> Result<Answer> {
    let request = Request {
        name: source.name,
        format,
        encoding: options.encoding.clone(),
        columns: options.columns.clone(),
        lenient: options.lenient,
    };
    let name = &request.name;
    if matches!(format, Format::Text | Format::Markdown) {
        // Their text is about as long as the file, so limiting the file's size bounds the work, and
        // no child process is needed. A file may be twice its text's limit, as one in UTF-16 can be.
        let mut bytes = Vec::new();
        let fits = copy(name, source.reader, &mut bytes, 2 * DOCUMENT_BYTES as u64)?;
        ensure!(fits, too_long(name, DOCUMENT_BYTES as u64));
        return answer(&request, bytes);
    }
    let output = run_child(&[], name, |input| {
        input.write_all(&postcard::to_stdvec(&request)?)?;
        ensure!(
            copy(name, source.reader, input, FILE_BYTES)?,
            too_long(name, FILE_BYTES)
        );
        Ok(())
    })?;
    postcard::from_bytes::<Result<Answer, String>>(&output)?.map_err(anyhow::Error::msg)
}

/// Fails if parsing the file would pass the cap on memory. The parser of RDF/XML, unlike those of
/// the other RDF formats, takes a literal of any length and expands entities without a limit.
pub(super) fn try_xml(source: Source) -> Result<()> {
    let Source { reader, name, .. } = source;
    run_child(&["--try-xml"], &name, |input| {
        copy(&name, reader, input, u64::MAX).map(drop)
    })
    .map(drop)
}

/// Returns whether the file is within `most_bytes`.
fn copy(name: &str, file: impl Read, to: &mut impl Write, most_bytes: u64) -> Result<bool> {
    match io::copy(&mut file.take(most_bytes.saturating_add(1)), to) {
        // The child has ended, and its status will say why.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(true),
        copied => Ok(copied.with_context(|| format!("cannot read {name}"))? <= most_bytes),
    }
}

fn too_long(name: &str, most_bytes: u64) -> String {
    format!("{name} is longer than {} MiB; split it", most_bytes >> 20)
}

/// Returns the child's output. It writes none before it has read all that `send` gives it.
fn run_child(
    options: &[&str],
    name: &str,
    send: impl FnOnce(&mut ChildStdin) -> Result<()>,
) -> Result<Vec<u8>> {
    let mut child = Command::new(std::env::current_exe()?)
        .arg("convert")
        .args(options)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start a process to read {name}"))?;
    let input = child.stdin.as_mut().context("the converter has no input")?;
    if let Err(error) = send(input) {
        child.kill()?;
        child.wait()?;
        return Err(error);
    }
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), failure(name, &output));
    Ok(output.stdout)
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
pub fn run(options: &Options) -> Result<()> {
    if options.try_xml {
        // A dump may take any time, and its errors are reported when it is loaded.
        set_caps(libc::RLIM_INFINITY)?;
        let parser = RdfParser::from_format(RdfFormat::RdfXml)
            .lenient()
            .with_base_iri("file:///")?;
        parser
            .for_reader(decoded(io::stdin()))
            .map_while(Result::ok)
            .for_each(drop);
        return Ok(());
    }
    set_caps(PROCESSOR_SECONDS)?;
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let (request, file) = postcard::take_from_bytes::<Request>(&bytes)?;
    bytes.drain(..bytes.len() - file.len());
    let answer = answer(&request, bytes).map_err(|error| crate::errors::message(&error));
    write_output(None, |output| {
        Ok(postcard::to_io(&answer, output).map(drop)?)
    })
}

#[expect(unsafe_code, reason = "the standard library cannot set these limits")]
fn set_caps(seconds: u64) -> Result<()> {
    // Every command runs on a thread with a stack deep enough for SPARQL. `RLIMIT_DATA` counts that
    // stack, so the cap is raised by its size.
    let memory = MEMORY_BYTES + SPARQL_STACK_BYTES as u64;
    for (resource, cap) in [
        (libc::RLIMIT_DATA, memory),
        (libc::RLIMIT_CPU, seconds),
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
