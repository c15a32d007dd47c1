//! Selects a part's own texts, and links them as if the triples fetched for them were the whole store.

use crate::exchange::Exchange;
use crate::messages::*;
use crate::needs::{self, grouped};
use crate::scope::{Scope, TextKey, hashed};
use crate::task::Task;
use crate::{output, postings};
use anyhow::Result;
use oxigraph::model::{GraphName, Quad, Variable};
use oxigraph::sparql::{CancellationToken, QuerySolutionIter};
use relweave_engine::{Device, Engine};
use relweave_plugin::stages::{Input, Role, Selection, Text, TextLocation, versions};
use relweave_plugin::terms::rw;
use rustc_hash::FxHashSet;

/// A text as a quad. If it is no property of its document, the predicate says where it came from.
fn as_quad(text: Text) -> Quad {
    let property = match text.location {
        TextLocation::Property(property) => property,
        TextLocation::Elsewhere => rw::TEXT.into(),
        TextLocation::Computed => rw::COMPUTED.into(),
    };
    Quad::new(text.node, property, text.literal, GraphName::DefaultGraph)
}

/// The part's texts, in order.
pub fn own_texts(exchange: &Exchange) -> Result<Vec<Text>> {
    let quads = exchange.receive()?.into_iter().flat_map(|Texts(all)| all);
    let mut texts = Vec::from_iter(quads.filter_map(Text::of));
    for text in &mut texts {
        if text.is_under(&[rw::TEXT]) {
            text.location = TextLocation::Elsewhere;
        } else if text.is_under(&[rw::COMPUTED]) {
            text.location = TextLocation::Computed;
        }
    }
    Ok(texts)
}

/// Finds the part's texts, and starts to fetch what linking them needs.
pub fn select(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let (stored, rows) = (needs::stored(exchange)?, exchange.receive::<Row>()?);
    let holders = rows.iter().filter_map(|Row(_, _, holder)| holder.clone());
    let quads = Vec::from_iter(stored.values().flatten().cloned().chain(holders));
    let rows = task.job.documents.is_some().then(|| {
        let variables = ["document", "text"].map(Variable::new_unchecked);
        let solution = |Row(document, text, _)| Ok(vec![Some(document), text]);
        QuerySolutionIter::from_tuples(variables.into(), rows.into_iter().map(solution))
    });
    let selection = task.view(quads, |view| Ok(Selection::of(view, rows)?))?;
    exchange.tally.notices = selection.notices;

    let mut visits = needs::attached(exchange, &stored);
    let nodes = selection.texts.iter().map(|text| text.node.clone().into());
    visits.extend(nodes.map(|node| (node, Role::Document, task.part)));
    needs::answer(task, exchange, &stored, visits, Default::default())?;
    let texts = Vec::from_iter(selection.texts.into_iter().map(as_quad));
    let with_owner = |key| (exchange.scope.owner(hashed(&key)), key);
    for (owner, keys) in grouped(needs::sieve(&texts).contents().map(with_owner)) {
        exchange.send(owner, AskLabels(keys, task.part))?;
    }
    exchange.keep(Texts(texts))
}

/// Runs the read stage on the part's texts, and cuts them into windows.
pub fn link(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let engine = Engine::new((task.model)()?, Device::Cpu)?;
    let selection = Selection {
        texts: own_texts(exchange)?,
        ..Selection::default()
    };
    let (mut job, token) = (task.job.clone(), &CancellationToken::new());
    job.pairs = None;
    let mut quads = exchange.receive_as(|Shared(quad)| quad)?;
    quads.extend(exchange.receive_as(|Fetched(quad)| quad)?);
    let input = task.view(quads, |view| {
        let input = Input::read(view.snapshot, &job, selection, engine.model(), &(), token);
        Ok(input?)
    })?;

    let mut scope = Scope::new(task, input.context.entities.terms().to_vec());
    scope.index = engine.window_index(&input.documents.corpus, &())?;
    scope.window_ranks = (0..scope.index.windows().len()).collect();
    for (rank, text) in input.documents.texts.iter().enumerate() {
        scope.texts.push(TextKey {
            document: text.document().into_string(),
            part: task.part,
            rank,
        });
    }
    exchange.set_scope(scope)?;
    postings::register(task, exchange, &input.context.numeric)?;
    for ((node, text), version) in input.documents.nodes().zip(versions(&input, task.job)) {
        if task.job.pairs.is_some() {
            exchange.keep(TextNode(node, text))?;
        }
        let lines = output::lines(&version, &mut FxHashSet::default());
        exchange.keep(OwnVersion(text, version.iri.clone().into(), lines))?;
    }
    exchange.tally.documents = input.documents.texts.len();
    exchange.tally.mentions = input.documents.corpus.mentions();
    exchange.tally.notices = input.diagnostics.notices;
    Ok(())
}
