//! Finds the pairs and their paths, on a window index of a part's own windows and those near them.

use super::directory::{Ask, AskMore, Entry, Homes, Own, Placed};
use super::post::{Outbox, Post};
use super::scope::Scope;
use super::selection::Query;
use super::{Tally, Task};
use anyhow::Result;
use relweave_engine::corpus::WindowId;
use relweave_engine::plan::{MAX_POSTINGS, Pair};
use relweave_plugin::stages::questions;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// A window with two hubs, for the part that a question about them would go to. It need not be among
/// the first homes of either.
#[derive(Serialize, Deserialize)]
struct Together(WindowId);

/// A window on the path of an asked pair, for its own part.
#[derive(Serialize, Deserialize)]
struct Used(WindowId);

/// A pair with some of its paths, for its owner.
#[derive(Serialize, Deserialize)]
pub struct Offered(pub Pair);

/// An asked pair with all of its paths, for its owner.
#[derive(Serialize, Deserialize)]
pub struct Answered(pub Pair);

relweave_engine::renumber_fields! { Together { 0 } Used { 0 } Offered { 0 } Answered { 0 } }

/// Asks about what the first answers brought: their entities, and their bridges' homes.
pub fn widen(task: &Task, post: &mut Post) -> Result<()> {
    let (scope, (_, _, _, queries)) = post.open::<(Own, Entry, Placed, Query)>()?;
    let window_index = &scope.window_index;
    let mut beside_hubs = FxHashSet::default();
    for Query { head, tail, .. } in queries {
        if window_index.is_hub(head) || window_index.is_hub(tail) {
            beside_hubs.insert(
                if window_index.window_frequency(head) <= window_index.window_frequency(tail) {
                    head
                } else {
                    tail
                },
            );
        }
    }
    let near = beside_hubs
        .iter()
        .flat_map(|&entity| window_index.postings(entity).iter().take(MAX_POSTINGS));
    let bridges: FxHashSet<_> = near
        .flat_map(|&near| &window_index.window(near).entities)
        .collect();
    post.send(&scope, |outbox| {
        for (entity, profile) in scope.entities().zip(&scope.profiles) {
            let homes = match profile {
                _ if bridges.contains(&entity) => Homes::UpTo(MAX_POSTINGS),
                None => Homes::None,
                Some(_) => continue,
            };
            outbox.send(
                scope.owner_of_entity(entity),
                AskMore(Ask {
                    entity,
                    from: task.part,
                    homes,
                }),
            )?;
        }
        match task.job.pairs {
            Some(_) => offer_hubs(task, outbox, &scope),
            None => Ok(()),
        }
    })
}

fn offer_hubs(task: &Task, outbox: &mut Outbox, scope: &Scope) -> Result<()> {
    let window_index = &scope.window_index;
    let hubs = |window| {
        window_index
            .window(window)
            .entities
            .iter()
            .filter(|&&entity| window_index.is_hub(entity))
    };
    let pairs = window_index.pairs_within(|window| {
        scope.owner_of_window(window) == task.part && hubs(window).count() > 1
    });
    let pairs = pairs
        .iter()
        .filter(|pair| window_index.is_hub(pair.head) && window_index.is_hub(pair.tail));
    let offers = pairs.flat_map(|pair| {
        let part = scope.owner_of_question(pair.head, pair.tail);
        pair.windows().map(move |window| (part, window))
    });
    let offers: FxHashSet<_> = offers.collect();
    offers
        .into_iter()
        .try_for_each(|(part, window)| outbox.send(part, Together(window)))
}

pub fn plan(task: &Task, post: &mut Post) -> Result<()> {
    if task.job.pairs.is_some() {
        return find_paths(task, post);
    }
    let (scope, _) = post.open::<(Own, Entry)>()?;
    let pairs = scope
        .window_index
        .pairs_from(|window| scope.owner_of_window(window) == task.part);
    offer(post, &scope, pairs)
}

fn find_paths(task: &Task, post: &mut Post) -> Result<()> {
    let (scope, (_, _, _, placed, queries)) =
        post.open::<(Own, Entry, Together, Placed, Query)>()?;
    let texts = placed.iter().flat_map(|Placed(document, windows)| {
        windows.iter().map(|&window| {
            (
                document.0.clone(),
                scope.window_index.window(window).document,
            )
        })
    });
    let asked = queries.into_iter().map(|query| {
        (
            [query.head, query.tail],
            query.documents.map(|document| Some(document?.0)),
        )
    });
    let pairs = scope
        .window_index
        .question_pairs(&questions(asked, FxHashSet::from_iter(texts)));
    let mut tally = Tally::default();
    for pair in &pairs {
        match pair.paths[..] {
            [] => tally
                .notices
                .add_pathless(scope.term(pair.head), scope.term(pair.tail)),
            _ => tally.pairs += 1,
        }
    }
    let premises = !task.job.request().for_reading(&(task.model)()?).no_rules;
    let used: FxHashSet<WindowId> = pairs
        .iter()
        .filter(|_| premises)
        .flat_map(Pair::windows)
        .collect();
    post.send(&scope, |outbox| {
        used.into_iter()
            .try_for_each(|window| outbox.send(scope.owner_of_window(window), Used(window)))?;
        pairs.into_iter().try_for_each(|pair| {
            outbox.send(scope.owner_of_pair(pair.head, pair.tail), Answered(pair))
        })
    })?;
    post.report(tally)
}

/// Offers the pairs within the windows of asked pairs' paths, for rules to stand on.
pub fn surround(task: &Task, post: &mut Post) -> Result<()> {
    if task.job.pairs.is_none() {
        return Ok(());
    }
    let (scope, (_, used)) = post.open::<(Entry, Used)>()?;
    let used: FxHashSet<WindowId> = used.into_iter().map(|used| used.0).collect();
    offer(
        post,
        &scope,
        scope
            .window_index
            .pairs_within(|window| used.contains(&window)),
    )
}

fn offer(post: &mut Post, scope: &Scope, pairs: Vec<Pair>) -> Result<()> {
    post.send(scope, |outbox| {
        pairs.into_iter().try_for_each(|pair| {
            outbox.send(scope.owner_of_pair(pair.head, pair.tail), Offered(pair))
        })
    })
}
