//! The properties that give an entity a name.

use crate::terms::{foaf, schema, skos};
use oxigraph::model::NamedNodeRef;
use oxigraph::model::vocab::rdfs;

/// In order of preference, for choosing the one name that an entity is shown by.
pub const NAMES: [NamedNodeRef; 8] = [
    skos::PREF_LABEL,
    rdfs::LABEL,
    schema::NAME[0],
    schema::NAME[1],
    foaf::NAME,
    skos::ALT_LABEL,
    schema::ALTERNATE_NAME[0],
    schema::ALTERNATE_NAME[1],
];
