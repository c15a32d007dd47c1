//! LGCR across parts. A window is encoded once, by its own part. A pair with several windows is scored
//! by the part of one of them, which is sent the rows that it reads of the others.

use super::directory::{Entry, Own};
use super::plan::{Answered, Offered};
use super::post::Post;
use super::premises::{self, AskedPair, Known};
use super::scope::{Detail, Scope};
use super::{Tally, Task, schema};
use anyhow::Result;
use relweave_engine::corpus::WindowId;
use relweave_engine::plan::Pair;
use relweave_engine::reason::encoding::Encoding;
use relweave_engine::reason::{RowRequest, ScoredTriple};
use relweave_engine::{ReadPair, Request};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A pair that has one window as its only path, for that window's part.
#[derive(Serialize, Deserialize)]
struct Alone(Pair);

/// Any other pair, for the part that scores it.
#[derive(Serialize, Deserialize)]
struct Waiting(Pair);

/// Asks a window's part to send rows to a part that scores.
#[derive(Serialize, Deserialize)]
struct Ordered {
    order: RowRequest,
    to: usize,
}

/// Answers [`Ordered`]. A joint model has no rows, and needs only the window.
#[derive(Serialize, Deserialize)]
struct Rows(WindowId, Option<Encoding>);

relweave_engine::renumber_fields! { Alone { 0 } Waiting { 0 } Ordered { order } Rows { 0 } }

/// The owner of a pair keeps its best paths, and arranges for it to be read.
pub fn choose(task: &Task, post: &mut Post) -> Result<()> {
    let (scope, (asked, offered)) = post.open::<(Answered, Offered)>()?;
    let questions = Vec::from_iter(
        asked
            .iter()
            .map(|Answered(pair)| AskedPair(pair.head, pair.tail)),
    );
    let pairs = scope.window_index.merge_pairs(
        asked.into_iter().map(|asked| asked.0).collect(),
        offered.into_iter().map(|offered| offered.0).collect(),
    );
    let mut waiting = BTreeMap::<usize, Vec<&Pair>>::new();
    post.send(&scope, |outbox| {
        questions
            .into_iter()
            .try_for_each(|asked| outbox.send(task.part, asked))?;
        for pair in &pairs {
            outbox.send(task.part, ReadPair::new(pair))?;
            match pair.sole_window() {
                Some(window) => outbox.send(scope.owner_of_window(window), Alone(pair.clone()))?,
                None => waiting.entry(scorer(&scope, pair)).or_default().push(pair),
            }
        }
        for (to, pairs) in waiting {
            for order in RowRequest::all(&scope.window_index, &pairs) {
                outbox.send(scope.owner_of_window(order.window), Ordered { order, to })?;
            }
            pairs
                .into_iter()
                .try_for_each(|pair| outbox.send(to, Waiting(pair.clone())))?;
        }
        Ok(())
    })?;
    let pairs = if task.job.pairs.is_some() {
        0
    } else {
        pairs.len()
    };
    post.report(Tally {
        pairs,
        ..Tally::default()
    })
}

/// The pairs between two windows are scored together, so that their rows travel once. But a hub's
/// first homes are on the paths of all who are asked about with it, and must not get them all.
fn scorer(scope: &Scope, pair: &Pair) -> usize {
    let path = pair.paths[0];
    scope.owner_of_window(
        match [pair.head, pair.tail].map(|end| scope.window_index.is_hub(end)) {
            [true, false] => path.tail,
            [false, true] => path.head,
            _ => path.head.min(path.tail),
        },
    )
}

pub fn encode(task: &Task, post: &mut Post) -> Result<()> {
    let (scope, (_, alone, ordered)) = post.open::<(Own, Alone, Ordered)>()?;
    let engine = task.engine(task.device)?;
    let (statements, spool) = engine.encode(
        &scope.window_index,
        &task.job.request().for_reading(engine.model()),
        &Vec::from_iter(alone.into_iter().map(|alone| alone.0)),
        &RowRequest::merged(ordered.iter().map(|ordered| &ordered.order)),
    )?;
    let mut orders = BTreeMap::<usize, Vec<&RowRequest>>::new();
    for Ordered { order, to } in &ordered {
        orders.entry(*to).or_default().push(order);
    }
    for (to, orders) in orders {
        post.send(&scope, |outbox| {
            RowRequest::merged(orders)
                .into_iter()
                .try_for_each(|RowRequest { window, rows }| {
                    match spool.get(window).transpose()? {
                        Some(encoding) => {
                            outbox.send(to, Rows(window, Some(encoding.keeping(&rows))))
                        }
                        None => outbox.send_in(Detail::Whole, to, Rows(window, None)),
                    }
                })
        })?;
    }
    post.send(&scope, |outbox| {
        statements
            .into_iter()
            .try_for_each(|statement| outbox.send(task.part, statement))
    })?;
    post.report(Tally {
        placements: [engine.placement().into()].into(),
        ..Tally::default()
    })
}

/// Scores the waiting pairs, and hands the rules all that they need.
pub fn score(task: &Task, post: &mut Post) -> Result<()> {
    let engine = task.engine(task.device)?;
    let model = engine.model();
    let request = task.job.request().for_reading(model);
    let (scope, (waiting, rows, mut statements)) = post.open::<(Waiting, Rows, ScoredTriple)>()?;
    let pairs = Vec::from_iter(waiting.into_iter().map(|waiting| waiting.0));
    let encodings = rows
        .into_iter()
        .filter_map(|Rows(window, rows)| Some((window, rows?)));
    statements.extend(engine.score(&scope.window_index, &request, &pairs, encodings.collect())?);

    let input = schema::input(task, post, model, &scope, Vec::new())?;
    let admits = |triple| input.admits(triple);
    let request = Request {
        admits: Some(&admits),
        ..request
    };
    let mut tally = Tally::default();
    input.note_ruled_out(
        &request.sift(model, &scope.window_index, &mut statements),
        &mut tally.notices,
    );
    post.send(&scope, |outbox| {
        premises::publish_statements(outbox, &scope, statements)
    })?;

    let (scope, (_, known)) = post.open::<(Entry, Known)>()?;
    post.send(&scope, |outbox| {
        premises::publish_known(outbox, &scope, &input, known)
    })?;
    // So that the rules' many steps need to read only this one.
    let (scope, (read, asked)) = post.open::<(ReadPair, AskedPair)>()?;
    post.send(&scope, |outbox| {
        read.into_iter()
            .try_for_each(|pair| outbox.send(task.part, pair))?;
        asked
            .into_iter()
            .try_for_each(|pair| outbox.send(task.part, pair))
    })?;
    post.report(tally)
}
