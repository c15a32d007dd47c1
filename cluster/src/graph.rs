//! What each part of the graph holds for the job: rows of its queries, premises and types.

use super::Task;
use super::directory::{Ask, Counted, Homes};
use super::post::Post;
use super::premises::Known;
use super::schema::Shared;
use super::scope::{Profile, Scope};
use super::selection::Selections;
use super::shards::Stored;
use super::spelling::{SentQuad, SentTerm};
use anyhow::Result;
use oxigraph::model::GraphName;
use relweave_engine::corpus::EntityId;
use relweave_plugin::stages::Aliases;
use relweave_plugin::stages::Entities;
use relweave_plugin::stages::given;
use relweave_plugin::stages::{Constraints, Properties};
use rustc_hash::FxHashMap;

pub fn survey(task: &Task, post: &mut Post) -> Result<()> {
    let model = (task.model)()?;
    let (aliases, properties, constraints) = task.viewing(Shared::all(post)?, |view| {
        let properties = Properties::read(view, &model.manifest().relations)?;
        let constraints = Constraints::of_schema(view, &properties)?;
        anyhow::Ok((Aliases::read(view)?, properties, constraints))
    })?;
    let mut entities = Entities::new(aliases.clone());
    let mut profiles = FxHashMap::<EntityId, Profile>::default();
    let given = task.viewing(Stored::all(post)?, |view| {
        Selections::of(task.job)?.run(task, post, view, aliases, false)?;
        for quad in view
            .with(&Constraints::TYPES)
            .take_while(|_| constraints.has_classes())
        {
            let quad = quad?;
            if let Some(entity) = entities.add(&quad.subject.into()) {
                profiles
                    .entry(entity)
                    .or_default()
                    .types
                    .push(SentTerm(quad.object));
            }
        }
        anyhow::Ok(given(view, &properties, &mut entities)?)
    })?;
    for (triple, _) in &given {
        profiles.entry(triple.tail).or_default().triples += 1;
        let head = profiles.entry(triple.head).or_default();
        head.triples += 1;
        head.valued.insert(triple.relation);
    }
    let scope = Scope::of_entities(task, entities.terms().to_vec());
    post.send(&scope, |outbox| {
        for (entity, profile) in profiles {
            let owner = scope.owner_of_entity(entity);
            if profile.triples > 0 {
                outbox.send(
                    owner,
                    Ask {
                        entity,
                        from: task.part,
                        homes: Homes::None,
                    },
                )?;
            }
            outbox.send(owner, Counted { entity, profile })?;
        }
        // They wait here until the profiles of their ends tell where they belong.
        given.into_iter().try_for_each(|(triple, given)| {
            let given = SentQuad(given.in_graph(GraphName::DefaultGraph));
            outbox.send(task.part, Known { triple, given })
        })
    })
}
