//! The owner of an entity adds up what all parts have of it, and tells those that ask.
//! Of a hub each part sends its first homes only, so no owner has to hold them all.

use super::Task;
use super::post::{Letter, Outbox, Post};
use super::scope::{Detail, Profile, Scope};
use super::spelling::SentTerm;
use anyhow::Result;
use relweave_engine::corpus::{DocumentId, EntityId, EntityKind, WindowId};
use relweave_engine::plan::{MAX_POSTINGS, MAX_TIE_FREQUENCY};
use relweave_plugin::stages::Input;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

/// One part's share of a profile.
#[derive(Serialize, Deserialize)]
pub struct Counted {
    pub entity: EntityId,
    pub profile: Profile,
}

/// A window, for the owner of an entity in it.
#[derive(Serialize, Deserialize)]
struct Registered(WindowId);

/// A window, for its own part.
#[derive(Serialize, Deserialize)]
pub struct Own(pub WindowId);

/// A text's document, for its own part.
#[derive(Serialize, Deserialize)]
struct Named(SentTerm, DocumentId);

/// Which homes of an entity are wanted with its profile.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Homes {
    None,
    /// All, if they are no more than this.
    UpTo(usize),
    /// Those that a search looks at.
    First,
}

#[derive(Serialize, Deserialize)]
pub struct Ask {
    pub entity: EntityId,
    pub from: usize,
    pub homes: Homes,
}

/// The second round's [`Ask`].
#[derive(Serialize, Deserialize)]
pub struct AskMore(pub Ask);

/// Asks a document's part for the windows of it that have an entity.
#[derive(Serialize, Deserialize)]
pub struct AskIn {
    pub document: SentTerm,
    pub entity: EntityId,
    pub from: usize,
}

/// Answers [`Ask`]. The profile and the windows are in the parcel's table.
#[derive(Serialize, Deserialize)]
pub struct Entry(pub EntityId, pub Vec<WindowId>);

/// Answers [`AskIn`].
#[derive(Serialize, Deserialize)]
pub struct Placed(pub SentTerm, pub Vec<WindowId>);

relweave_engine::renumber_fields! {
    Counted { entity } Registered { 0 } Own { 0 } Named { 1 } Ask { entity } AskMore { 0 } AskIn { entity }
    Entry { 0, 1 } Placed { 1 }
}

/// Tells the owners what a part's windows hold, and asks them for the rest.
pub fn register(task: &Task, outbox: &mut Outbox, scope: &Scope, input: &Input) -> Result<()> {
    let (window_index, asked) = (&scope.window_index, task.job.pairs.is_some());
    let mut homes_sent = FxHashSet::default();
    for entity in scope.entities() {
        let (homes, owner) = (window_index.postings(entity), scope.owner_of_entity(entity));
        let profile = Profile {
            homes: homes.len(),
            numeric: input.context.numeric.contains(&entity),
            ..Profile::default()
        };
        if profile.homes > 0 || profile.numeric {
            outbox.send(owner, Counted { entity, profile })?;
        }
        let ties = !asked
            && window_index.kind(entity) == EntityKind::Named
            && homes.len() <= MAX_TIE_FREQUENCY;
        for &home in homes
            .iter()
            .take(if asked || ties { MAX_POSTINGS } else { 0 })
        {
            if homes_sent.insert((owner, home)) {
                outbox.send(owner, Registered(home))?;
            }
        }
        if !homes.is_empty() {
            let homes = if ties {
                Homes::UpTo(MAX_TIE_FREQUENCY)
            } else {
                Homes::None
            };
            outbox.send(
                owner,
                Ask {
                    entity,
                    from: task.part,
                    homes,
                },
            )?;
        }
    }
    scope
        .windows()
        .try_for_each(|window| outbox.send_in(Detail::Whole, task.part, Own(window)))?;
    if asked {
        for (text, rank) in input.documents.texts.iter().zip(0..) {
            let node = SentTerm(text.node.clone().into());
            outbox.send(task.part, Named(node, DocumentId::new(rank)))?;
        }
    }
    Ok(())
}

pub fn answer(_: &Task, post: &mut Post) -> Result<()> {
    answer_entities::<Ask>(post, |ask| ask)?;
    answer_documents(post)
}

pub fn answer_more(_: &Task, post: &mut Post) -> Result<()> {
    answer_entities::<AskMore>(post, |more| more.0)
}

fn answer_entities<L: Letter>(post: &mut Post, ask: fn(L) -> Ask) -> Result<()> {
    let (mut scope, (counts, _, asks)) = post.open::<(Counted, Registered, L)>()?;
    let asks = Vec::from_iter(asks.into_iter().map(ask));
    let mut profiles: FxHashMap<EntityId, Profile> = asks
        .iter()
        .map(|ask| (ask.entity, Profile::default()))
        .collect();
    for Counted { entity, profile } in counts {
        if let Some(whole) = profiles.get_mut(&entity) {
            whole.homes += profile.homes;
            whole.triples += profile.triples;
            whole.valued.extend(profile.valued);
            whole.numeric |= profile.numeric;
            whole.types.extend(profile.types);
        }
    }
    for (entity, profile) in &profiles {
        scope.profiles[entity.index()] = Some(profile.clone());
    }
    post.send(&scope, |outbox| {
        asks.into_iter().try_for_each(
            |Ask {
                 entity,
                 from,
                 homes,
             }| {
                let most = match homes {
                    Homes::First => MAX_POSTINGS,
                    Homes::UpTo(most) if profiles[&entity].homes <= most => most,
                    _ => 0,
                };
                let homes = scope
                    .window_index
                    .postings(entity)
                    .iter()
                    .copied()
                    .take(most);
                let foreign = homes.filter(|&home| scope.owner_of_window(home) != from);
                outbox.send(from, Entry(entity, foreign.collect()))
            },
        )
    })
}

fn answer_documents(post: &mut Post) -> Result<()> {
    if post.plain::<AskIn>()?.is_empty() {
        return Ok(());
    }
    let (scope, (_, named, asks)) = post.open::<(Own, Named, AskIn)>()?;
    let mut texts = FxHashMap::<SentTerm, Vec<DocumentId>>::default();
    for Named(document, text) in named {
        texts.entry(document).or_default().push(text);
    }
    post.send(&scope, |outbox| {
        asks.into_iter().try_for_each(
            |AskIn {
                 document,
                 entity,
                 from,
             }| {
                let texts = texts.get(&document).into_iter().flatten();
                let homes = texts
                    .flat_map(|&text| scope.window_index.postings_in(text, entity))
                    .collect();
                outbox.send(from, Placed(document, homes))
            },
        )
    })
}
