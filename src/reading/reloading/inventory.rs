//! What a store holds from files. It is read by SELECT queries alone, so that it works through a server too.

use crate::reading::Content;
use crate::reading::addresses::{file_iri, file_path};
use crate::reading::format::Format;
use crate::reading::source::format_of;
use crate::store_options::Target;
use anyhow::Result;
use oxigraph::model::vocab::rdfs;
use oxigraph::model::{GraphName, NamedNode, NamedOrBlankNode, Term, Triple};
use oxigraph::sparql::QuerySolution;
use relweave_engine::model::sha256;
use relweave_plugin::terms::{rw, schema, skos};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

/// How many subjects one query asks about.
const BATCH: usize = 2000;

#[derive(Default)]
pub struct Inventory {
    pub files: BTreeMap<PathBuf, Vec<Entry>>,
}

/// A document, or one triple of a table.
pub struct Entry {
    pub subject: NamedOrBlankNode,
    pub record: Option<Record>,
    /// The same for the same content, wherever the file is.
    hash: String,
}

/// The hashes in the record of a table's triple.
pub struct Record {
    pub columns: String,
    /// Of the triple's property and value.
    pub value: String,
}

fn value_hash(triple: &Triple) -> String {
    let value = format!("{} {}", triple.predicate, triple.object);
    format!("{:.16}", sha256(value.as_bytes()))
}

impl Record {
    /// None for a document.
    pub fn columns_of(content: &Content) -> Option<String> {
        match content {
            Content::Table { columns, .. } => Some(format!("{:.8}", sha256(columns.as_bytes()))),
            Content::Document(_) => None,
        }
    }

    pub fn all_of(content: &Content) -> impl Iterator<Item = (&Triple, Self)> {
        let columns = Self::columns_of(content);
        content.triples().iter().filter_map(move |triple| {
            let (columns, value) = (columns.clone()?, value_hash(triple));
            Some((triple, Self { columns, value }))
        })
    }

    pub fn triple(&self, subject: &NamedOrBlankNode, file: &Path) -> Option<Triple> {
        let iri = format!(
            "{}#{}-{}",
            file_iri(file)?.as_str(),
            self.columns,
            self.value
        );
        Some(Triple::new(
            subject.clone(),
            rw::LOADED_FROM,
            NamedNode::new_unchecked(iri),
        ))
    }
}

impl Entry {
    /// Stands for the triple that a record is about. Several tables may have the same.
    pub fn claim(&self) -> Option<(&NamedOrBlankNode, &str)> {
        Some((&self.subject, &self.record.as_ref()?.value))
    }
}

/// Two files with the same fingerprint have the same content.
pub type Fingerprint = BTreeSet<String>;

pub fn stored_fingerprint(entries: &[Entry]) -> Fingerprint {
    entries.iter().map(|entry| entry.hash.clone()).collect()
}

pub fn fingerprint(content: &Content) -> Fingerprint {
    match content {
        Content::Document(Triple {
            object: Term::Literal(text),
            ..
        }) => [sha256(text.value().as_bytes())].into(),
        table => table.triples().iter().map(value_hash).collect(),
    }
}

fn select(
    target: &Target,
    graph: &GraphName,
    columns: &str,
    pattern: &str,
) -> Result<Vec<QuerySolution>> {
    target.select(&match graph {
        GraphName::DefaultGraph => format!("SELECT {columns} {{ {pattern} }}"),
        graph => format!("SELECT {columns} FROM {graph} {{ {pattern} }}"),
    })
}

impl Inventory {
    /// An RDF file's relative IRIs are `file:` URLs too, so only those that name a document's file count.
    pub fn add_documents(
        &mut self,
        target: &Target,
        graph: &GraphName,
        format: Option<Format>,
    ) -> Result<()> {
        let pattern = format!(
            r##"?s {} ?text FILTER(STRSTARTS(STR(?s), "file:") && !CONTAINS(STR(?s), "#"))"##,
            schema::TEXT[0]
        );
        for row in select(target, graph, "?s (SHA256(STR(?text)) AS ?hash)", &pattern)? {
            if let (Some(Term::NamedNode(iri)), Some(Term::Literal(hash))) =
                (row.get("s"), row.get("hash"))
                && let Some(path) = file_path(iri)
                && [None, format]
                    .into_iter()
                    .any(|given| format_of(Some(&path), given).is_ok_and(Format::is_document))
            {
                self.files.entry(path).or_default().push(Entry {
                    subject: iri.clone().into(),
                    record: None,
                    hash: hash.value().into(),
                });
            }
        }
        Ok(())
    }

    pub fn add_rows(&mut self, target: &Target, graph: &GraphName) -> Result<()> {
        for row in select(
            target,
            graph,
            "?s ?record",
            &format!("?s {} ?record", rw::LOADED_FROM),
        )? {
            if let (Some(Term::NamedNode(subject)), Some(Term::NamedNode(record))) =
                (row.get("s"), row.get("record"))
                && let Some(path) = file_path(record)
                && let Some((_, hashes)) = record.as_str().split_once('#')
                && let Some((columns, value)) = hashes.split_once('-')
            {
                self.files.entry(path).or_default().push(Entry {
                    subject: subject.clone().into(),
                    record: Some(Record {
                        columns: columns.into(),
                        value: value.into(),
                    }),
                    hash: value.into(),
                });
            }
        }
        Ok(())
    }
}

/// The texts and names that some subjects have in the store, each by the hash of its property and value.
pub struct Values(HashMap<NamedOrBlankNode, HashMap<String, Triple>>);

impl Values {
    pub fn fetch<'a>(
        target: &Target,
        graph: &GraphName,
        subjects: impl Iterator<Item = &'a NamedOrBlankNode>,
    ) -> Result<Self> {
        let subjects = Vec::from_iter(
            HashSet::<_>::from_iter(subjects)
                .into_iter()
                .map(ToString::to_string),
        );
        let properties = [
            schema::TEXT[0],
            schema::ABSTRACT[0],
            rdfs::LABEL,
            skos::ALT_LABEL,
        ];
        let properties = properties.map(|property| property.to_string()).join(", ");
        let mut values = HashMap::<_, HashMap<_, _>>::new();
        for batch in subjects.chunks(BATCH) {
            let pattern = format!(
                "VALUES ?s {{ {} }} ?s ?p ?o FILTER(?p IN ({properties}))",
                batch.join(" ")
            );
            for row in select(target, graph, "?s ?p ?o", &pattern)? {
                if let [Some(s), Some(p), Some(o)] =
                    ["s", "p", "o"].map(|name| row.get(name).cloned())
                {
                    let triple = Triple::from_terms(s, p, o)?;
                    values
                        .entry(triple.subject.clone())
                        .or_default()
                        .insert(value_hash(&triple), triple);
                }
            }
        }
        Ok(Self(values))
    }

    pub fn about(&self, subject: &NamedOrBlankNode) -> impl Iterator<Item = &Triple> + use<'_> {
        self.0.get(subject).into_iter().flat_map(HashMap::values)
    }

    pub fn has(&self, triple: &Triple) -> bool {
        let own = self.0.get(&triple.subject);
        own.is_some_and(|own| own.contains_key(&value_hash(triple)))
    }

    /// A document's texts, or the triple that a record is about.
    pub fn of(&self, entry: &Entry) -> impl Iterator<Item = &Triple> + use<'_> {
        let found: Vec<&Triple> = match &entry.record {
            Some(record) => Vec::from_iter(
                self.0
                    .get(&entry.subject)
                    .and_then(|own| own.get(&record.value)),
            ),
            None => self
                .about(&entry.subject)
                .filter(|triple| triple.predicate == schema::TEXT[0])
                .collect(),
        };
        found.into_iter()
    }
}
