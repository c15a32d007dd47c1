//! What every part needs of the graph: its schema, its aliases and people's verdicts.

use super::aliases::AliasName;
use super::post::Post;
use super::premises::Known;
use super::scope::Scope;
use super::selection::Selections;
use super::shards::{Central, HasGraph, Matched};
use super::spelling::quad_letters;
use super::write::send_support;
use super::{Tally, Task};
use anyhow::Result;
use oxigraph::model::vocab::rdf;
use oxigraph::model::{GraphName, Quad, Term};
use relweave_engine::Model;
use relweave_plugin::Error;
use relweave_plugin::stages::Entities;
use relweave_plugin::stages::acceptance;
use relweave_plugin::stages::as_iri;
use relweave_plugin::stages::{Aliases, GraphContext};
use relweave_plugin::stages::{Constraints, Properties, note_public_statements};
use relweave_plugin::stages::{Verdicts, faults};
use relweave_plugin::terms::{is_own, owl, rw};
use rustc_hash::{FxHashMap, FxHashSet};

quad_letters! {
    /// For every part.
    Shared
}

pub fn is_central(quad: &Quad) -> bool {
    let predicate = quad.predicate.as_ref();
    if is_own(quad.graph_name.as_ref()) {
        return quad.graph_name == rw::REVIEW.into();
    }
    let lists = [
        &Properties::TIES[..],
        &Constraints::SIDES,
        &Constraints::HIERARCHY,
        &[owl::SAME_AS, owl::UNION_OF, rdf::FIRST, rdf::REST],
    ];
    let is_mark = |class: &Term| {
        Constraints::MARKS
            .iter()
            .any(|mark| class.as_ref() == (*mark).into())
    };
    lists.iter().any(|list| list.contains(&predicate))
        || (predicate == rdf::TYPE && is_mark(&quad.object))
}

/// The first part checks what is central, passes it on, and runs the queries that join subjects.
pub fn share(task: &Task, post: &mut Post) -> Result<()> {
    if task.part != 0 {
        return Ok(());
    }
    let seen = post.plain::<HasGraph>()?;
    let mut graphs = task.job.from_graphs.iter();
    if let Some(graph) = graphs.find(|graph| seen.iter().all(|seen| seen.0 != graph.as_str())) {
        return Err(Error::Invalid(format!("the input has no graph {graph}")).into());
    }
    let mut quads = Central::all(post)?;
    drop_idle_lists(&mut quads);
    quads.extend(AliasName::all(post)?);
    let mut tally = Tally::default();
    let model = (task.model)()?;
    let relations = &model.manifest().relations;
    let (verdicts, aliases, constraints) = task.viewing(quads.clone(), |view| {
        if let Some(fault) = faults(view.snapshot)?.pop() {
            return Err(Error::Invalid(fault).into());
        }
        note_public_statements(view, &mut tally.notices)?;
        let constraints = Constraints::of_schema(view, &Properties::read(view, relations)?)?;
        anyhow::Ok((
            Verdicts::read(view.snapshot, relations)?,
            Aliases::read(view)?,
            constraints,
        ))
    })?;
    post.report(tally)?;
    if !constraints.has_classes() {
        quads.retain(|quad| !Constraints::HIERARCHY.contains(&quad.predicate.as_ref()));
    }
    post.send_plain(|outbox| {
        quads
            .iter()
            .try_for_each(|quad| outbox.send_to_all(Shared::of(quad)))?;
        verdicts.accepted.iter().try_for_each(|triple| {
            send_support(
                task,
                outbox,
                triple,
                &acceptance(triple),
                &mut FxHashSet::default(),
            )
        })
    })?;
    task.viewing(Matched::all(post)?, |view| {
        Selections::of(task.job)?.run(task, post, view, aliases, true)
    })
}

/// Of all the lists in the input, only the members of unions matter.
fn drop_idle_lists(quads: &mut Vec<Quad>) {
    let with = |property| quads.iter().filter(move |quad| quad.predicate == property);
    let rests: FxHashMap<Term, &Term> = with(rdf::REST)
        .map(|quad| (quad.subject.clone().into(), &quad.object))
        .collect();
    let mut cells = FxHashSet::default();
    for union in with(owl::UNION_OF) {
        let mut next = Some(&union.object);
        while let Some(cell) = next.filter(|&cell| cells.insert(cell.clone())) {
            next = rests.get(cell).copied();
        }
    }
    quads.retain(|quad| {
        ![rdf::FIRST, rdf::REST].contains(&quad.predicate.as_ref())
            || cells.contains(&Term::from(quad.subject.clone()))
    });
}

/// What the graph says of the entities of a scope.
pub fn input(
    task: &Task,
    post: &Post,
    model: &Model,
    scope: &Scope,
    known: Vec<Known>,
) -> Result<GraphContext> {
    let graph = task
        .job
        .from_graphs
        .first()
        .cloned()
        .map_or(GraphName::DefaultGraph, Into::into);
    let profiles = || {
        let profiles = scope.entities().zip(&scope.profiles);
        profiles.filter_map(|(entity, profile)| Some((entity, profile.as_ref()?)))
    };
    let types = profiles().flat_map(|(entity, profile)| {
        profile
            .types
            .iter()
            .map(move |class| (scope.term(entity), class))
    });
    let types = types.filter_map(|(entity, class)| {
        Some(Quad::new(
            as_iri(entity.clone())?,
            rdf::TYPE,
            class.0.clone(),
            graph.clone(),
        ))
    });
    let numeric = profiles()
        .filter(|(_, profile)| profile.numeric)
        .map(|(entity, _)| entity)
        .collect();
    task.viewing(Shared::all(post)?.into_iter().chain(types), |view| {
        let relations = &model.manifest().relations;
        let entities = Entities::listed(Aliases::read(view)?, scope.terms.clone());
        let given = known
            .into_iter()
            .map(|known| (known.triple, known.given.0.into()));
        GraphContext::read(
            view,
            relations,
            Properties::read(view, relations)?,
            entities,
            given,
            numeric,
        )
    })
}
