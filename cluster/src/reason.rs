//! Scores the pairs. A window is encoded once, by its own part. A pair with several windows is scored
//! by the part of one of them, which is sent the rows that it needs from the others' encodings.

use crate::exchange::Exchange;
use crate::messages::*;
use crate::needs::grouped;
use crate::task::Task;
use crate::{examples, premises, schema};
use anyhow::Result;
use relweave_engine::ReadPair;
use relweave_engine::reason::RowRequest;

/// The owner of a pair keeps its best paths, and chooses the part that scores it.
pub fn assign(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let (scope, index) = (&exchange.scope, &exchange.scope.index);
    let (mut asked, mut others) = (Vec::new(), Vec::new());
    for Planned(pair, is_asked) in exchange.receive()? {
        if is_asked {
            exchange.keep(Asked(pair.head, pair.tail))?;
        }
        if is_asked { &mut asked } else { &mut others }.push(pair);
    }
    let (pairs, mut by_scorer) = (index.merge_pairs(asked, others), Vec::new());
    for pair in &pairs {
        exchange.keep(Assigned(ReadPair::new(pair)))?;
        if let Some(window) = pair.sole_window() {
            exchange.send(window, SingleWindow(pair.clone()))?;
            continue;
        }
        // The pairs between two windows are scored on one part, so that their rows travel once. That is
        // not the part of a hub's window, which is on the paths of too many pairs.
        let path = pair.paths[0];
        let window = match [pair.head, pair.tail].map(|end| index.is_hub(end)) {
            [true, false] => path.tail,
            [false, true] => path.head,
            _ => path.head.min(path.tail),
        };
        exchange.send(window, MultiWindow(pair.clone()))?;
        by_scorer.push((scope.owner(window), pair));
    }
    for (scorer, pairs) in grouped(by_scorer) {
        for request in RowRequest::all(index, &pairs) {
            exchange.send(request.window, AskRows(request, scorer))?;
        }
    }
    if task.job.pairs.is_none() {
        exchange.tally.pairs = pairs.len();
    }
    Ok(())
}

/// Encodes the part's windows, scores the pairs that have only one, and answers [`AskRows`].
pub fn encode(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let model = (task.model)()?;
    let properties = schema::properties(task, exchange, &model)?;
    let engine = examples::engine(task, exchange, model, &properties)?;
    let request = task.job.request().for_reading(engine.model());
    let pairs = exchange.receive_as(|SingleWindow(pair)| pair)?;
    let asks = grouped(exchange.receive_as(|AskRows(rows, asker)| (asker, rows))?);
    let all_rows = RowRequest::merged(asks.values().flatten());
    let (scored, spool) = engine.encode(&exchange.scope.index, &request, &pairs, &all_rows)?;
    for (asker, requests) in asks {
        for RowRequest { window, rows } in RowRequest::merged(&requests) {
            match spool.get(window).transpose()? {
                Some(encoding) => {
                    exchange.send(asker, Rows(window, encoding.with_only_rows(&rows)))?
                }
                None => exchange.send(asker, Tokens(window))?,
            }
        }
        // Rows are large, so only those for one part are held at a time.
        exchange.flush()?;
    }
    exchange.tally.placements.insert(engine.placement().into());
    let mut scored = scored.into_iter();
    scored.try_for_each(|triple| exchange.keep(Unfiltered(triple)))
}

/// Scores the pairs with several windows, drops what the graph rules out, and sends out the premises.
pub fn score(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let model = (task.model)()?;
    let context = schema::context(task, exchange, &model, Vec::new())?;
    let engine = examples::engine(task, exchange, model, &context.properties)?;
    let (model, index) = (engine.model(), &exchange.scope.index);
    let admits = |triple| context.admits(triple);
    let mut request = task.job.request().for_reading(model);
    request.admits = Some(&admits);

    let pairs = exchange.receive_as(|MultiWindow(pair)| pair)?;
    let rows = exchange.receive_as(|Rows(window, rows)| (window, rows))?;
    let mut scored = exchange.receive_as(|Unfiltered(triple)| triple)?;
    scored.extend(engine.score(index, &request, &pairs, rows)?);
    let refused = request.remove_inadmissible(model, index, &mut scored);
    context.note_ruled_out(&refused, &mut exchange.tally.notices);
    for Assigned(pair) in exchange.receive()? {
        exchange.keep(WasRead(pair))?;
    }
    premises::distribute(exchange, &context, scored)
}
