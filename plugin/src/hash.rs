//! Names things by a hash of their content.

use crate::terms::rw;
use oxigraph::model::NamedNode;
use sha2::{Digest, Sha256};

pub fn hash(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_le_bytes());
        hash.update(part.as_ref());
    }
    hex::encode(&hash.finalize()[..16])
}

pub fn content_iri(kind: &str, parts: impl IntoIterator<Item = impl AsRef<str>>) -> NamedNode {
    NamedNode::new_unchecked(format!("{}{kind}:{}", rw::NAMESPACE.as_str(), hash(parts)))
}
