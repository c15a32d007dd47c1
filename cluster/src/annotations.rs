//! Brings the annotations of each document to its part.

use super::Task;
use super::post::Post;
use super::shards::{Stored, Targeting};
use super::spelling::quad_letters;
use anyhow::Result;
use oxigraph::model::{Quad, Term};
use relweave_plugin::stages::NIF;
use relweave_plugin::terms::{itsrdf, nif, oa};
use rustc_hash::FxHashMap;

quad_letters! {
    /// Of a NIF mention, or of a Web Annotation's target.
    Annotating
}

pub fn forward(task: &Task, post: &mut Post) -> Result<()> {
    let mut nodes = FxHashMap::<Term, Vec<Quad>>::default();
    for quad in Stored::all(post)? {
        let predicate = quad.predicate.as_ref();
        if NIF.contains(&predicate) || [oa::HAS_SOURCE, oa::HAS_SELECTOR].contains(&predicate) {
            nodes
                .entry(quad.subject.clone().into())
                .or_default()
                .push(quad);
        }
    }
    for quad in Targeting::all(post)? {
        nodes.entry(quad.object.clone()).or_default().push(quad);
    }
    post.send_plain(|outbox| {
        for (node, quads) in &nodes {
            for document in documents(node, quads) {
                let is_for_another = |quad: &Quad| {
                    [nif::CONTEXT, oa::HAS_SOURCE].contains(&quad.predicate.as_ref())
                        && quad.object != *document
                };
                for quad in quads.iter().filter(|quad| !is_for_another(quad)) {
                    outbox.send(task.part_of(document.as_ref()), Annotating::of(quad))?;
                }
            }
        }
        Ok(())
    })
}

/// The documents that a mention or a target is in. A mention without a context is its own.
fn documents<'a>(node: &'a Term, quads: &'a [Quad]) -> Vec<&'a Term> {
    let values = |property| {
        let own = quads.iter().filter(move |quad| quad.predicate == property);
        Vec::from_iter(own.map(|quad| &quad.object))
    };
    let mut documents = Vec::new();
    if !values(itsrdf::IDENT_REF).is_empty() {
        documents = values(nif::CONTEXT);
        documents.extend(documents.is_empty().then_some(node));
    }
    if !values(oa::HAS_TARGET).is_empty() {
        documents.extend(values(oa::HAS_SOURCE));
    }
    documents
}
