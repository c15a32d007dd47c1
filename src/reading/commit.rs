//! Writes a load in one commit, to a store or through a server.

use crate::endpoint::Endpoint;
use crate::store_options::Target;
use anyhow::{Context, Result, ensure};
use oxigraph::model::{GraphName, Quad, TripleRef};
use relweave_plugin::{Additions, Relweave};
use std::fmt::Write;

/// A request is built in memory. The server's own limit is lower, unless it was raised.
const REQUEST_BYTES: usize = 1 << 30;

pub fn commit(
    target: &Target,
    removed: &[Quad],
    added: impl Iterator<Item = Result<Quad>>,
) -> Result<()> {
    match target {
        Target::Remote(endpoint) => send(endpoint, removed, added),
        Target::Local(relweave) if removed.is_empty() => add_in_bulk(relweave, added),
        // The bulk loader cannot remove anything.
        Target::Local(relweave) => {
            let added = added.collect::<Result<Vec<_>>>()?;
            Ok(relweave.write(|transaction| {
                removed.iter().for_each(|quad| transaction.remove(quad));
                transaction.extend(&added);
                Ok(())
            })?)
        }
    }
}

/// Only an update can remove and add in one commit. N-Quads are much faster to parse.
fn send(
    endpoint: &Endpoint,
    removed: &[Quad],
    added: impl Iterator<Item = Result<Quad>>,
) -> Result<()> {
    let is_update = !removed.is_empty();
    let write = |body: &mut String, quad: &Quad| {
        match &quad.graph_name {
            GraphName::NamedNode(graph) if is_update => writeln!(
                body,
                "GRAPH {graph} {{ {} }}",
                TripleRef::from(quad.as_ref())
            )?,
            _ => writeln!(body, "{quad} .")?,
        }
        ensure!(
            body.len() <= REQUEST_BYTES,
            "the files are too large for one request; load them in parts, or with --location"
        );
        Ok(())
    };
    let mut additions = String::new();
    for quad in added {
        write(&mut additions, &quad?)?;
    }
    if !is_update {
        return endpoint.add(additions.into());
    }
    let mut removals = String::new();
    (removed.iter()).try_for_each(|quad| write(&mut removals, quad))?;
    endpoint.update(&format!(
        "DELETE DATA {{ {removals} }} ; INSERT DATA {{ {additions} }}"
    ))
}

/// The bulk loader shows nothing until it commits, and cleans up if it is dropped.
fn add_in_bulk(relweave: &Relweave, quads: impl Iterator<Item = Result<Quad>>) -> Result<()> {
    let mut additions = Additions::default();
    let quads = quads.inspect(|quad| quad.iter().for_each(|quad| additions.note(quad)));
    let mut loader = relweave.store().bulk_loader();
    loader.load_ok_quads::<_, anyhow::Error>(quads)?;
    let has_output = additions.has_results();
    relweave.check_additions(additions)?;
    loader.commit()?;
    if has_output {
        relweave.merge_outputs().context(
            "the files were loaded, but some facts may be candidates too; load them again",
        )?;
    }
    Ok(())
}
