//! Brings each task the triples that the plugin's readers have declared with a [`Need`].
//!
//! The input is divided by subject. A task that needs a node in some role sends its owner a [`Visit`].
//! The owner answers with the declared triples, and passes the visit on along those that are followed.

use crate::exchange::Exchange;
use crate::messages::*;
use crate::scope::hashed;
use crate::selection;
use crate::task::Task;
use anyhow::Result;
use oxigraph::model::vocab::rdf;
use oxigraph::model::{GraphName, GraphNameRef, Literal, Quad, Term};
use relweave_engine::link::Sieve;
use relweave_plugin::prose::Prose;
use relweave_plugin::stages::{Aliases, Need, Objects, Role, is_english, marked_graph, needs};
use relweave_plugin::terms::is_own;
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::Hash;

/// The part that gathers what every task needs, and runs the queries that join subjects.
pub const FIRST_PART: usize = 0;

/// A node, the role in which it is needed, and the part that needs it.
pub type Visits = FxHashSet<(Term, Role, usize)>;
pub type QuadsByNode = FxHashMap<Term, Vec<Quad>>;

pub fn grouped<K: Hash + Eq, V>(items: impl IntoIterator<Item = (K, V)>) -> FxHashMap<K, Vec<V>> {
    let mut groups = FxHashMap::<K, Vec<V>>::default();
    for (key, value) in items {
        groups.entry(key).or_default().push(value);
    }
    groups
}

fn subject(quad: &Quad) -> Term {
    quad.subject.clone().into()
}

/// Receives quads of the input, without those of output graphs. [`scatter`] cannot leave them out,
/// because the record of such a graph may be in another task's share of the input.
pub fn receive_input<M: Message>(
    exchange: &Exchange,
    quad_of: impl FnMut(M) -> Quad,
) -> Result<Vec<Quad>> {
    let marks = exchange.receive_as(|OutputMark(quad)| quad)?;
    let outputs = marks.iter().filter_map(|mark| marked_graph(mark.as_ref()));
    let outputs = FxHashSet::from_iter(outputs.map(GraphNameRef::from));
    let mut quads = exchange.receive_as(quad_of)?;
    quads.retain(|quad| !outputs.contains(&quad.graph_name.as_ref()));
    Ok(quads)
}

/// The quads whose subjects this part owns.
pub fn stored(exchange: &Exchange) -> Result<QuadsByNode> {
    let quads = receive_input(exchange, |Stored(quad)| quad)?;
    Ok(grouped(
        quads.into_iter().map(|quad| (subject(&quad), quad)),
    ))
}

fn is_schema(needs: &[Need], quad: &Quad) -> bool {
    let matches = |need: &Need| matches!(need, Need::Schema(pattern) if pattern.matches(quad));
    needs.iter().any(matches)
}

fn is_list_cell(quad: &Quad) -> bool {
    quad.predicate == rdf::FIRST || quad.predicate == rdf::REST
}

/// Sends each quad of the input to the parts that want it.
pub fn scatter(task: &Task, exchange: &Exchange, quads: Vec<Quad>) -> Result<()> {
    let (needs, joined) = (needs(true), selection::joined_properties(task.job)?);
    let (graphs, mut graphs_seen) = (&task.job.from_graphs, FxHashSet::default());
    for quad in quads {
        if marked_graph(quad.as_ref()).is_some() {
            exchange.broadcast(OutputMark(quad.clone()))?;
        }
        if let GraphName::NamedNode(graph) = &quad.graph_name
            && (graphs.contains(graph) || task.job.output_graph() == Some(graph.as_ref()))
            && graphs_seen.insert(graph.clone())
        {
            exchange.send(FIRST_PART, GraphSeen(quad.clone()))?;
        }
        if is_schema(&needs, &quad) || is_list_cell(&quad) {
            exchange.send(FIRST_PART, MaybeShared(quad.clone()))?;
        }
        match &quad.graph_name {
            graph if graphs.is_empty() && !is_own(graph.as_ref()) => {}
            GraphName::NamedNode(graph) if graphs.contains(graph) => {}
            _ => continue,
        }
        for &need in &needs {
            match (need, &quad.object) {
                (Need::Ends(pattern, role), object) if pattern.matches(&quad) => {
                    for end in [subject(&quad), object.clone()] {
                        exchange.send(hashed(&end), Visit(end, role, FIRST_PART))?;
                    }
                }
                (Need::Incoming(_, property, _), object) if quad.predicate == property => {
                    exchange.send(hashed(object), Incoming(quad.clone()))?;
                }
                (Need::Names(of), Term::Literal(name)) if of.contains(&quad.predicate.as_ref()) => {
                    for key in Sieve::clues(name.value()) {
                        exchange.send(hashed(&key), Label(key, quad.clone()))?;
                    }
                }
                _ => {}
            }
        }
        if joined.contains(&quad.predicate) {
            exchange.send(FIRST_PART, Joined(quad.clone()))?;
        }
        exchange.send(hashed(&subject(&quad)), Stored(quad))?;
    }
    Ok(())
}

/// Those of the [`MaybeShared`] quads that are declared as schema, or are in a declared list.
pub fn schema_quads(needs: &[Need], quads: Vec<Quad>) -> Vec<Quad> {
    let (cells, mut kept): (Vec<_>, Vec<_>) = quads.into_iter().partition(is_list_cell);
    let mut cells = grouped(cells.into_iter().map(|quad| (subject(&quad), quad)));
    kept.retain(|quad| is_schema(needs, quad));
    let mut next = 0;
    while let Some(quad) = kept.get(next) {
        let starts_list = |need: &Need| matches!(*need, Need::Lists(of) if quad.predicate == of);
        if quad.predicate == rdf::REST || needs.iter().any(starts_list) {
            let cell = cells.remove(&quad.object);
            kept.extend(cell.into_iter().flatten());
        }
        next += 1;
    }
    kept
}

/// The visits to this part's nodes that [`Need::Attached`] ties to some document.
pub fn attached(exchange: &Exchange, stored: &QuadsByNode) -> Visits {
    let mut visits = Visits::default();
    for need in needs(true) {
        let Need::Attached(role, marker, to_document) = need else {
            continue;
        };
        for (node, quads) in stored {
            if quads.iter().any(|quad| quad.predicate == marker) {
                let links = quads.iter().filter(|quad| quad.predicate == to_document);
                let mut documents = Vec::from_iter(links.map(|quad| &quad.object));
                documents.extend(documents.is_empty().then_some(node));
                let owner = |document| exchange.scope.owner(hashed(document));
                let askers = documents.into_iter().map(owner);
                visits.extend(askers.map(|asker| (node.clone(), role, asker)));
            }
        }
    }
    visits
}

/// Those of one subject's quads that are declared for a role. Calls `follow` for each node to visit next.
pub fn declared(
    needs: &[Need],
    role: Role,
    quads: &[Quad],
    mut follow: impl FnMut(Term, Role),
) -> FxHashSet<Quad> {
    let mut kept = FxHashSet::default();
    let with = |properties: &'static [_]| {
        let has_property = move |quad: &&Quad| properties.contains(&quad.predicate.as_ref());
        quads.iter().filter(has_property).cloned()
    };
    for &need in needs {
        match need {
            Need::Outgoing(of, properties, objects) if of == role => {
                for mut quad in with(properties) {
                    match (objects, &quad.object) {
                        (Objects::All, _) => {}
                        (Objects::Follow(next), node) => follow(node.clone(), next),
                        (Objects::English, Term::Literal(text)) if is_english(text) => {}
                        (Objects::OneLiteral, Term::Literal(_)) if kept.is_empty() => {}
                        (Objects::Presence, _) => quad.object = Literal::from("").into(),
                        _ => continue,
                    }
                    kept.insert(quad);
                }
            }
            Need::Neighbours(of, limit) if of == role => {
                let mut iris = FxHashSet::default();
                let to_iris = quads.iter().filter(|quad| quad.object.is_named_node());
                let distinct = to_iris.filter(|quad| iris.insert(&quad.object));
                kept.extend(distinct.take(limit).cloned());
            }
            Need::Also(of, properties, also) if of == role => {
                with(properties).for_each(|quad| follow(subject(&quad), also));
            }
            _ => {}
        }
    }
    kept
}

/// Answers `visits` to this part's nodes. Then sends the visits in `next`, and those that the
/// answered ones lead to.
pub fn answer(
    task: &Task,
    exchange: &Exchange,
    stored: &QuadsByNode,
    visits: Visits,
    mut next: Visits,
) -> Result<()> {
    let needs = needs(true);
    let incoming = receive_input(exchange, |Incoming(quad)| quad)?.into_iter();
    let incoming = grouped(incoming.map(|quad| (quad.object.clone(), quad)));
    for (node, role, asker) in visits {
        let mut follow = |node, role| _ = next.insert((node, role, asker));
        let outgoing = stored.get(&node).map_or(&[][..], Vec::as_slice);
        let mut quads = declared(&needs, role, outgoing, &mut follow);
        for quad in incoming.get(&node).into_iter().flatten() {
            for &need in &needs {
                if let Need::Incoming(of, property, role_of_subject) = need
                    && (of, property) == (role, quad.predicate.as_ref())
                {
                    follow(subject(quad), role_of_subject);
                    quads.insert(quad.clone());
                }
            }
        }
        for quad in quads {
            exchange.send(asker, Fetched(quad))?;
        }
    }
    if next.is_empty() {
        return Ok(());
    }
    let shared = exchange.receive_as(|Shared(quad)| quad)?;
    let aliases = task.view(shared, |view| Ok(Aliases::read(view)?))?;
    for (node, role, asker) in next {
        let nodes = match (&node, role) {
            (Term::NamedNode(iri), Role::Entity) => {
                Vec::from_iter(aliases.all(iri).iter().cloned().map(Term::from))
            }
            _ => vec![node],
        };
        for node in nodes {
            exchange.send(hashed(&node), Visit(node, role, asker))?;
        }
    }
    Ok(())
}

/// One round of answering [`Visit`]s and [`AskLabels`]. The labels that came back in this round are
/// checked against the part's texts, and the subjects of those that may occur are visited next.
pub fn fetch(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let asks = exchange.receive::<AskLabels>()?;
    if !asks.is_empty() {
        let labels = grouped(exchange.receive_as(|Label(key, quad)| (key, quad))?);
        for AskLabels(keys, asker) in asks {
            for quad in keys.iter().filter_map(|key| labels.get(key)).flatten() {
                exchange.send(asker, FoundLabel(quad.clone()))?;
            }
        }
    }
    let labels = receive_input(exchange, |FoundLabel(quad)| quad)?;
    let mut next = Visits::default();
    if !labels.is_empty() {
        let sieve = sieve(&exchange.receive_as(|Texts(quads)| quads)?.concat());
        for quad in labels {
            if matches!(&quad.object, Term::Literal(name) if sieve.passes(name.value())) {
                next.insert((subject(&quad), Role::Entity, task.part));
                exchange.keep(Fetched(quad))?;
            }
        }
    }
    let visits = exchange.receive_as(|Visit(node, role, asker)| (node, role, asker))?;
    let stored = (!visits.is_empty()).then(|| stored(exchange));
    let stored = stored.transpose()?.unwrap_or_default();
    answer(task, exchange, &stored, Visits::from_iter(visits), next)
}

/// The sieve of the texts that are the objects of some quads.
pub fn sieve(quads: &[Quad]) -> Sieve {
    let texts = quads.iter().filter_map(|quad| match &quad.object {
        Term::Literal(text) => Some(Prose::of(text.value()).text),
        _ => None,
    });
    let texts = Vec::from_iter(texts);
    Sieve::new(&Vec::from_iter(texts.iter().map(|text| &**text)))
}
