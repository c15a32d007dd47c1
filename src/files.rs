//! The files that users bring: RDF and plain text, gzipped or not, with or without a byte-order mark.

use anyhow::{Context, Result, anyhow, bail, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use oxigraph::io::{RdfFormat, RdfParseError, RdfParser};
use oxigraph::model::{BlankNode, GraphName, Literal, NamedNode, NamedOrBlankNode, Quad, Term};
use oxigraph::store::Store;
use relweave_engine::model::sha256;
pub use relweave_plugin::arguments::{decoded, iri, read_text};
use relweave_plugin::arguments::{is_gzip, open_file};
use relweave_plugin::limits::DOCUMENT_BYTES;
use relweave_plugin::terms::schema;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use url::Url;

fn is_text_format(name: &str) -> bool {
    ["txt", "text", "md", "markdown"].contains(&&*name.to_lowercase())
}

/// A format's extension or media type.
pub fn rdf_format(name: &str) -> Result<RdfFormat> {
    let by_name = RdfFormat::from_extension(match &*name.to_lowercase() {
        "turtle" => "ttl",
        "ntriples" | "n-triples" => "nt",
        "nquads" | "n-quads" => "nq",
        "owl" | "rdfxml" => "rdf",
        name => name,
    });
    by_name
        .or(RdfFormat::from_media_type(name))
        .with_context(|| {
            format!("{name:?} is no RDF format; give ttl, trig, nt, nq, rdf, n3 or jsonld")
        })
}

/// In small letters, and before any `.gz`.
pub fn extension(path: &Path) -> Option<String> {
    let path = if is_gzip(path) {
        &path.with_extension("")
    } else {
        path
    };
    Some(path.extension()?.to_string_lossy().to_lowercase())
}

/// Writes to standard output, or to a file that appears only when it is whole.
pub fn write_output(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let buffered = |output: &mut dyn Write| {
        let mut output = BufWriter::new(output);
        if path.is_some_and(is_gzip) {
            let mut packed = BufWriter::new(GzEncoder::new(&mut output, Compression::default()));
            write(&mut packed)?;
            packed
                .into_inner()
                .map_err(io::IntoInnerError::into_error)?
                .finish()?;
        } else {
            write(&mut output)?;
        }
        Ok(output.flush()?)
    };
    let Some(path) = path else {
        return buffered(&mut io::stdout().lock());
    };
    let failed = || format!("cannot write {}", path.display());
    if path.exists() && !path.is_file() {
        return buffered(&mut File::create(path).with_context(failed)?);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut draft = tempfile::Builder::new()
        .make_in(path.parent().with_context(failed)?, |draft| {
            File::create_new(draft)
        })
        .with_context(failed)?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    buffered(&mut draft)?;
    draft.persist(&path).map(drop).with_context(failed)
}

#[derive(Default, PartialEq, clap::Args)]
pub struct Reading {
    /// The format, where the files' extensions do not give it: ttl, trig, nt, nq, rdf, n3, jsonld or txt
    #[arg(long)]
    format: Option<String>,
    /// The named graph for triples that have none
    #[arg(long, value_name = "IRI", value_parser = iri)]
    graph: Option<NamedNode>,
    /// The base of relative IRIs, or the IRI of a text file's document [default: the file's own URL]
    #[arg(long, value_name = "IRI", value_parser = iri)]
    base: Option<NamedNode>,
    /// Do not check IRIs and language tags
    #[arg(long)]
    lenient: bool,
}

type Quads = Box<dyn Iterator<Item = Result<Quad>>>;

struct Source {
    reader: Box<dyn Read>,
    /// For messages.
    name: String,
    extension: Option<String>,
    url: Option<Url>,
}

enum Content {
    Graph(Quads),
    Document(Quad),
}

impl Reading {
    /// Loads all files or, if one has an error, none. With no file it reads standard input.
    /// Returns the number of quads read.
    pub fn load(&self, store: &Store, files: &[PathBuf]) -> Result<usize> {
        ensure!(
            self.base.is_none() || files.iter().filter(|file| self.is_text(file)).count() < 2,
            "--base names one document; load text files one by one, or leave it out"
        );
        let files = files
            .iter()
            .map(|path| with_parts(path))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let paths = files
            .iter()
            .map(|path| Some(path.as_path()))
            .chain(files.is_empty().then_some(None));
        let (mut documents, mut count) = (Vec::new(), 0);
        let quads = paths.flat_map(|path| match self.file(path) {
            Ok(Content::Graph(quads)) => quads,
            Ok(Content::Document(quad)) => {
                documents.push(quad);
                Box::new(std::iter::empty())
            }
            Err(error) => Box::new(std::iter::once(Err(error))),
        });
        // The bulk loader shows nothing until it commits, and cleans up if it is dropped.
        let mut loader = store.bulk_loader();
        loader.load_ok_quads::<_, anyhow::Error>(quads.inspect(|_| count += 1))?;
        loader.commit()?;
        // A text file that is loaded again has been corrected, and its old text must go.
        let mut transaction = store.start_transaction()?;
        for document in &documents {
            let Quad {
                subject,
                predicate,
                graph_name,
                ..
            } = document;
            let old = transaction.quads_for_pattern(
                Some(subject.as_ref()),
                Some(predicate.as_ref()),
                None,
                Some(graph_name.as_ref()),
            );
            old.collect::<Result<Vec<_>, _>>()?
                .iter()
                .for_each(|old| transaction.remove(old));
            transaction.insert(document);
        }
        transaction.commit()?;
        Ok(count + documents.len())
    }

    fn is_text(&self, path: &Path) -> bool {
        self.format
            .clone()
            .or_else(|| extension(path))
            .is_some_and(|format| is_text_format(&format))
    }

    fn file(&self, path: Option<&Path>) -> Result<Content> {
        let (reader, name) = open(path)?;
        let url = path.and_then(|path| Url::from_file_path(path.canonicalize().ok()?).ok());
        let source = Source {
            reader,
            name,
            extension: path.and_then(extension),
            url,
        };
        self.content(source, RdfParser::rename_blank_nodes)
    }

    /// A pattern for the URLs of the files that have a statement on each line.
    pub fn line_files(&self) -> &'static str {
        match self.format.as_deref().map(rdf_format) {
            None => r"(?i)\.(nt|nq)(\.gz|\.bz2)?$",
            Some(Ok(RdfFormat::NTriples | RdfFormat::NQuads)) => "^",
            Some(_) => "^$",
        }
    }

    /// The quads of a file that a cluster has read, or of some unpacked `lines` of it. Its blank nodes
    /// get labels that no other file has, and that are the same each time.
    pub fn piece(&self, url: &Url, bytes: Vec<u8>, lines: bool) -> Result<Quads> {
        let lowered = url.path().to_lowercase();
        let path = Path::new(lowered.strip_suffix(".bz2").filter(|_| lines).unwrap_or(&lowered));
ensure!(self.base.is_none() || !self.is_text(path), "--base would give all text files one name; leave it out");
        let bytes = io::Cursor::new(bytes);
        let source = Source {
            reader: if is_gzip(path) && !lines {
                Box::new(decoded(MultiGzDecoder::new(bytes)))
            } else {
                Box::new(decoded(bytes))
            },
            name: format!("{}{url}", if lines { "a part of " } else { "" }),
            extension: extension(path),
            url: Some(url.clone()),
        };
        let quads = match self.content(source, |parser| parser)? {
            Content::Graph(quads) => quads,
            Content::Document(quad) => return Ok(Box::new(std::iter::once(Ok(quad)))),
        };
        let file = sha256(url.as_str().as_bytes());
        let mut numbers = HashMap::new();
        // A parser draws the labels of anonymous nodes at random, and only whole files have those.
        let mut label = move |node: &mut BlankNode| {
            let next = numbers.len();
            *node = BlankNode::new_unchecked(match lines {
                true => format!("{file:.24}-{}", node.as_str()),
                false => format!("{file:.24}-{}", numbers.entry(node.clone()).or_insert(next)),
            });
        };
        Ok(Box::new(quads.map(move |quad| {
            let mut quad = quad?;
            if let NamedOrBlankNode::BlankNode(node) = &mut quad.subject {
                label(node);
            }
            if let Term::BlankNode(node) = &mut quad.object {
                label(node);
            }
            if let GraphName::BlankNode(node) = &mut quad.graph_name {
                label(node);
            }
            Ok(quad)
        })))
    }

    fn content(&self, source: Source, adjusted: fn(RdfParser) -> RdfParser) -> Result<Content> {
        let Source {
            reader,
            name,
            extension,
            url,
        } = source;
        let Some(format) = self.format.clone().or(extension) else {
            bail!("the format of {name} is not known; give --format")
        };
        let base = self.base.clone().or_else(|| as_iri(&url?));
        let graph = self
            .graph
            .clone()
            .map_or(GraphName::DefaultGraph, Into::into);
        if is_text_format(&format) {
            let document =
                base.with_context(|| format!("give --base, to name the document in {name}"))?;
            let text = Literal::from(text_of(reader, &name, DOCUMENT_BYTES)?);
            return Ok(Content::Document(Quad::new(
                document,
                schema::TEXT[0],
                text,
                graph,
            )));
        }
        let format = rdf_format(&format).ok().with_context(|| format!("{name} is neither RDF nor text; convert it, or give --format ttl, trig, nt, nq, rdf, n3, jsonld or txt"))?;
        let mut parser = adjusted(RdfParser::from_format(format)).with_default_graph(graph);
        if let Some(base) = base {
            parser = parser.with_base_iri(base.as_str())?;
        }
        if self.lenient {
            parser = parser.lenient();
        }
        let explained = move |error| match error {
            RdfParseError::Io(error) => anyhow!("cannot read {name}: {error}"),
            RdfParseError::Syntax(error) => {
                anyhow!("{name} is not valid {format}, so nothing was loaded: {error}")
            }
        };
        Ok(Content::Graph(Box::new(
            parser
                .for_reader(reader)
                .map(move |quad| quad.map_err(&explained)),
        )))
    }
}

/// A file itself, or the parts of the folder that a cluster job has finished.
fn with_parts(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let name = path.display();
    let files = path.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut parts = files.collect::<Result<Vec<_>>>()?;
    parts.retain(|part| part.extension().is_some_and(|extension| extension == "nq"));
    ensure!(
        path.join("_SUCCESS").exists() && !parts.is_empty(),
        "{name} is a folder, and not one that a cluster job has finished; name the files in it"
    );
    Ok(parts)
}

/// URLs may hold these characters, and IRIs may not.
fn as_iri(url: &Url) -> Option<NamedNode> {
    let escaped = ["[", "]", "|", "^"].iter().fold(url.to_string(), |url, c| {
        url.replace(c, &format!("%{:X}", c.as_bytes()[0]))
    });
    NamedNode::new(escaped).ok()
}
