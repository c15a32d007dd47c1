//! Finds out whether the text that a version was quoted from is still in the user's graphs.

use super::passages::text_hash;
use crate::error::Result;
use crate::graph::graph_reader::GraphReader;
use crate::graph::view::View;
use crate::read::texts::{Text, TextLocation, is_minted};
use crate::terms::{STEPS, prov, rw};
use crate::write::text_query::{TextQuery, Texts};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{Literal, NamedNode, Term};
use oxigraph::sparql::CancellationToken;
use oxigraph::store::Transaction;
use std::collections::BTreeMap;
use std::slice::from_ref;

/// A version node, and the state of its text now.
pub struct Version {
    pub iri: NamedNode,
    /// The graphs that it was read from.
    pub graphs: Vec<NamedNode>,
    /// None where the text is gone.
    pub text: Option<Text>,
    /// The text was not checked, only that its document exists. That happens for a computed text of
    /// store format 1 whose job has no record, because its selection is then unknown.
    pub is_presumed: bool,
}

/// Looks for the text of each version. Those that share a selection are computed again together.
pub fn look_up(
    snapshot: &Transaction,
    versions: impl IntoIterator<Item = NamedNode>,
    token: &CancellationToken,
) -> Result<Vec<Version>> {
    let mut found = Vec::new();
    let mut to_select = BTreeMap::<(Vec<NamedNode>, String), Vec<(NamedNode, Text)>>::new();
    for iri in versions {
        let graphs = GraphReader::provenance(snapshot).down(from_ref(&iri), &[rw::FROM_GRAPH])?;
        let view = View {
            snapshot,
            graphs: &graphs,
        };
        let (mut text, mut is_presumed) = (stored_text(view, &iri)?, false);
        if let Some(unsure) = &text
            && !matches!(unsure.location, TextLocation::Property(_))
        {
            let is_computed = unsure.location == TextLocation::Computed;
            let exists = is_minted(&unsure.document())
                || view.has(Some(unsure.node.as_ref()), None, None)?;
            // A document that has no triples may have an IRI that the selection computed.
            if is_computed || !exists {
                if let Some(query) = selection_of(snapshot, &iri)? {
                    let waiting = to_select.entry((graphs, query)).or_default();
                    waiting.extend(text.map(|text| (iri, text)));
                    continue;
                }
                (text, is_presumed) = (text.filter(|_| exists), true);
            }
        }
        found.push(Version {
            iri,
            graphs,
            text,
            is_presumed,
        });
    }
    for ((graphs, query), versions) in to_select {
        let view = View {
            snapshot,
            graphs: &graphs,
        };
        let key = |text: &Text| (text.document(), text_hash(&text.literal));
        let mut missing = Texts::from_iter(versions.iter().map(|(_, text)| key(text)));
        if let Some(text_query) = TextQuery::of(&query)? {
            missing = text_query.missing(view, missing, token)?;
        }
        let is_given = |text: &Text| !missing.contains(&key(text));
        found.extend(versions.into_iter().map(|(iri, text)| Version {
            iri,
            graphs: graphs.clone(),
            text: Some(text).filter(is_given),
            is_presumed: false,
        }));
    }
    Ok(found)
}

/// The readings that cite any of these versions.
pub fn readings_of(reader: GraphReader, versions: &[NamedNode]) -> Result<Vec<NamedNode>> {
    let passages = reader.up(versions, &[rw::VERSION])?;
    reader.up(&reader.up(&passages, &[rw::PASSAGE])?, &[rw::EVIDENCE])
}

/// A version's text, or None if it was in a triple that has gone. A computed text is returned
/// without a check.
fn stored_text(view: View, version: &NamedNode) -> Result<Option<Text>> {
    let reader = GraphReader::provenance(view.snapshot);
    let Some(document) = reader.down(from_ref(version), &[rw::DOCUMENT])?.pop() else {
        return Ok(None);
    };
    if let Some(property) = reader.down(from_ref(version), &[rw::TEXT_PROPERTY])?.pop() {
        let hashes = reader.values(version, rw::TEXT_HASH)?;
        let quads = view
            .quads(Some((&document).into()), Some(property.as_ref()), None)
            .collect::<Result<Vec<_>>>()?;
        return Ok(quads
            .into_iter()
            .filter_map(Text::of)
            .find(|text| hashes.contains(&text_hash(&text.literal).into())));
    }
    let Some(literal) = first_literal(reader.values(version, rw::TEXT)?) else {
        return Ok(None);
    };
    let holders = view
        .quads(None, None, Some((&literal).into()))
        .collect::<Result<Vec<_>>>()?;
    let location = if reader.has(version, rw::COMPUTED)? {
        TextLocation::Computed
    } else if holders.is_empty() {
        return Ok(None);
    } else {
        TextLocation::Elsewhere
    };
    let mut held = holders.into_iter().filter_map(Text::of);
    let blank = held.find(|text| text.document() == document);
    Ok(blank.or(Some(Text {
        node: document.into(),
        literal,
        location,
    })))
}

fn first_literal(values: Vec<Term>) -> Option<Literal> {
    values.into_iter().find_map(|value| value.try_into().ok())
}

/// The query that gave a version's text. Format 1 has it only in the record of a job that cites the version.
fn selection_of(snapshot: &Transaction, version: &NamedNode) -> Result<Option<String>> {
    let reader = GraphReader::provenance(snapshot);
    let mut queries = Vec::new();
    for selection in reader.down(from_ref(version), &[rw::SELECTION])? {
        queries.extend(reader.values(&selection, rdf::VALUE)?);
    }
    if queries.is_empty() {
        let readings = readings_of(reader, from_ref(version))?;
        let chains = reader.up(&readings, &STEPS)?;
        let supports = reader.up(&[readings, chains].concat(), &[rw::READING, rw::DERIVATION])?;
        let runs = reader.down(&supports, &[prov::WAS_GENERATED_BY])?;
        for job in reader.down(&runs, &[rw::JOB])? {
            queries.extend(GraphReader::new(snapshot, rw::JOBS).values(&job, rw::DOCUMENTS)?);
        }
    }
    Ok(first_literal(queries).map(|query| query.value().into()))
}
