//! The input graph, divided by subject, and its labels by their words.

use super::post::Post;
use super::selection::Selections;
use super::spelling::{SentQuad, SentTerm, quad_letters};
use super::{Task, aliases, schema};
use anyhow::Result;
use oxigraph::model::vocab::rdf;
use oxigraph::model::{GraphName, Literal, Quad, Term, TermRef};
use relweave_engine::link::Sieve;
use relweave_plugin::stages::{ABOUT, MOST_NEIGHBOURS};
use relweave_plugin::stages::{BODIES, is_english};
use relweave_plugin::stages::{NAMES, OF_SCHEMA_TERMS};
use relweave_plugin::stages::{NIF, SELECTING};
use relweave_plugin::terms::{is_own, oa, owl, schema::MENTIONS};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

quad_letters! {
    /// For the owner of its subject.
    Stored
    /// An `oa:hasTarget`, for the owner of its object.
    Targeting
    /// Part of the schema, or a verdict. For the first part.
    Central
    /// One that a query may match which joins different subjects. For the first part.
    Matched
    /// An answer to [`Wanted`] or [`Sought`].
    Described
}

/// Says that the input has a graph that the job is to read.
#[derive(Serialize, Deserialize)]
pub struct HasGraph(pub String);

#[derive(Serialize, Deserialize)]
struct Label {
    clue: u64,
    quad: SentQuad,
}

/// Asks what linking needs to know of a node.
#[derive(Serialize, Deserialize)]
pub struct Wanted {
    pub node: SentTerm,
    pub from: usize,
}

/// Asks for the labels that have one of these [`Sieve::clues`].
#[derive(Serialize, Deserialize)]
pub struct Sought {
    pub clues: Vec<u64>,
    pub from: usize,
}

relweave_engine::renumber_fields! { HasGraph {} Label {} Wanted {} Sought {} }

pub fn scatter(task: &Task, quads: Vec<Quad>, post: &mut Post) -> Result<()> {
    let selections = Selections::of(task.job)?;
    let graphs = &task.job.from_graphs;
    let mut seen = FxHashSet::default();
    post.send_plain(|outbox| {
        for quad in &quads {
            if schema::is_central(quad) {
                outbox.send(0, Central::of(quad))?;
            }
            match &quad.graph_name {
                graph if graphs.is_empty() && !is_own(graph.as_ref()) => {}
                GraphName::NamedNode(graph) if graphs.contains(graph) => _ = seen.insert(graph),
                _ => continue,
            }
            outbox.send(task.part_of(TermRef::from(&quad.subject)), Stored::of(quad))?;
            if quad.predicate == oa::HAS_TARGET {
                outbox.send(task.part_of(quad.object.as_ref()), Targeting::of(quad))?;
            }
            if quad.predicate == owl::SAME_AS {
                aliases::ask_for_names(task, outbox, quad)?;
            }
            if selections.joins(quad) {
                outbox.send(0, Matched::of(quad))?;
            }
            for clue in name(quad)
                .into_iter()
                .flat_map(|name| Sieve::clues(name.value()))
            {
                let quad = SentQuad(quad.clone());
                outbox.send(task.part_of(clue), Label { clue, quad })?;
            }
        }
        seen.iter()
            .try_for_each(|graph| outbox.send(0, HasGraph(graph.as_str().into())))
    })
}

pub fn name(quad: &Quad) -> Option<&Literal> {
    match &quad.object {
        Term::Literal(name) if NAMES.contains(&quad.predicate.as_ref()) => Some(name),
        _ => None,
    }
}

/// Whether a quad leads from a document or an annotation to an entity.
pub fn is_link(quad: &Quad) -> bool {
    let predicate = quad.predicate.as_ref();
    ABOUT.contains(&predicate) || MENTIONS.contains(&predicate) || predicate == oa::HAS_BODY
}

pub fn describe(_: &Task, post: &mut Post) -> Result<()> {
    let wanted = post.plain::<Wanted>()?;
    let mut nodes: FxHashMap<&Term, Vec<Quad>> = wanted
        .iter()
        .map(|wanted| (&wanted.node.0, Vec::new()))
        .collect();
    for quad in Stored::all(post)? {
        if let Some(quads) = nodes.get_mut(&Term::from(quad.subject.clone())) {
            quads.push(quad);
        }
    }
    nodes.values_mut().for_each(abridge);
    let mut labels = FxHashMap::<u64, Vec<Quad>>::default();
    for label in post.plain::<Label>()? {
        labels.entry(label.clue).or_default().push(label.quad.0);
    }
    let sought = post.plain::<Sought>()?;
    post.send_plain(|outbox| {
        for Wanted { node, from } in &wanted {
            nodes[&node.0]
                .iter()
                .try_for_each(|quad| outbox.send(*from, Described::of(quad)))?;
        }
        for Sought { clues, from } in sought {
            let mut found = clues.iter().filter_map(|clue| labels.get(clue)).flatten();
            found.try_for_each(|quad| outbox.send(from, Described::of(quad)))?;
        }
        Ok(())
    })
}

/// Leaves of a node's quads what linking reads. Of a text that is only that there is one.
fn abridge(quads: &mut Vec<Quad>) {
    let mut neighbours = FxHashSet::default();
    quads.retain_mut(|quad| {
        let predicate = quad.predicate.as_ref();
        if BODIES.contains(&predicate) {
            quad.object = Literal::from("").into();
            true
        } else if NIF.contains(&predicate) || predicate == oa::HAS_TARGET {
            false
        } else if quad.object.is_literal() {
            SELECTING.contains(&predicate) || is_link(quad) || name(quad).is_some_and(is_english)
        } else if neighbours.len() <= MOST_NEIGHBOURS {
            neighbours.extend(Some(quad.object.clone()).filter(Term::is_named_node));
            true
        } else {
            is_link(quad) || predicate == rdf::TYPE || OF_SCHEMA_TERMS.contains(&predicate)
        }
    });
}
