//! The formats that can be loaded.

use crate::files::rdf_format;
use anyhow::{Context, Result};
use oxigraph::io::RdfFormat;
use serde::{Deserialize, Serialize};

pub const NAMES: &str =
    "ttl, trig, nt, nq, rdf, n3, jsonld, txt, md, html, pdf, docx, csv, tsv, xlsx or jsonl";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Format {
    Text,
    Markdown,
    Html,
    Pdf,
    Docx,
    Csv,
    Tsv,
    Xlsx,
    JsonLines,
    /// It is never sent to the converter. Serde needs a skipped variant to be the last.
    #[serde(skip)]
    Rdf(RdfFormat),
}

impl Format {
    /// By its extension or, for RDF, its media type.
    pub fn named(name: &str) -> Result<Self> {
        Ok(match &*name.to_lowercase() {
            "txt" | "text" => Self::Text,
            "md" | "markdown" => Self::Markdown,
            "html" | "htm" | "xhtml" => Self::Html,
            "pdf" => Self::Pdf,
            "docx" | "docm" => Self::Docx,
            "csv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            "xlsx" | "xlsm" => Self::Xlsx,
            "jsonl" | "ndjson" => Self::JsonLines,
            _ => Self::Rdf(rdf_format(name).ok().context(format!("give {NAMES}"))?),
        })
    }

    /// Whether a whole file is one document.
    pub fn is_document(self) -> bool {
        matches!(
            self,
            Self::Text | Self::Markdown | Self::Html | Self::Pdf | Self::Docx
        )
    }
}
