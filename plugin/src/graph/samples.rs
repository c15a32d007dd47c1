//! Small graphs for unit tests.

use super::view::View;
use crate::error::Result;
use crate::terms::PREFIXES;
use oxigraph::io::RdfFormat;
use oxigraph::model::NamedNode;
use oxigraph::store::Store;
use relweave_engine::model::{Manifest, Relation};

const MORE_PREFIXES: [(&str, &str); 6] = [
    ("ex", "http://example.org/"),
    ("foaf", "http://xmlns.com/foaf/0.1/"),
    ("itsrdf", "http://www.w3.org/2005/11/its/rdf#"),
    ("skos", "http://www.w3.org/2004/02/skos/core#"),
    (
        "nif",
        "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#",
    ),
    ("owl", "http://www.w3.org/2002/07/owl#"),
];

fn prefixes() -> impl Iterator<Item = (&'static str, &'static str)> {
    PREFIXES.into_iter().chain(MORE_PREFIXES)
}

pub fn iri(name: &str) -> NamedNode {
    let (prefix, local) = name.split_once(':').unwrap();
    let (_, namespace) = prefixes().find(|&(known, _)| known == prefix).unwrap();
    NamedNode::new([namespace, local].concat()).unwrap()
}

pub fn short(iri: &NamedNode) -> String {
    let name = |(prefix, start)| Some(format!("{prefix}:{}", iri.as_str().strip_prefix(start)?));
    prefixes().find_map(name).unwrap()
}

/// The built-in relations that have these ids in Wikidata.
pub fn relations(ids: &[&str]) -> Vec<Relation> {
    let mut relations = Manifest::built_in().unwrap().relations;
    relations.retain(|relation| ids.contains(&relation.iri.rsplit('/').next().unwrap()));
    relations
}

/// Calls `read` on a store that has this Turtle or TriG.
pub fn viewing<T>(turtle: &str, read: impl FnOnce(View) -> Result<T>) -> T {
    let declared =
        prefixes().map(|(prefix, namespace)| format!("PREFIX {prefix}: <{namespace}>\n"));
    let store = Store::new().unwrap();
    store
        .load_from_slice(RdfFormat::TriG, &(declared.collect::<String>() + turtle))
        .unwrap();
    read(View::whole(&store.start_transaction().unwrap())).unwrap()
}
