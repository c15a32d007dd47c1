//! Describes facts as provenance. The part that concluded a fact describes it, with quotes from the
//! parts that have its texts.

use crate::exchange::Exchange;
use crate::messages::*;
use crate::output::{send_line, send_support};
use crate::premises::Premises;
use crate::table::IndexSet;
use crate::task::Task;
use crate::{documents, schema};
use anyhow::Result;
use oxigraph::model::NamedNode;
use relweave_engine::corpus::DocumentId;
use relweave_engine::rules::{Fact, PremiseSource};
use relweave_plugin::stages::{Describer, GraphContext, Node, Quote, Winners};
use relweave_plugin::stages::{fitting, passage, quotes};
use rustc_hash::{FxHashMap, FxHashSet};

/// Asks other parts for what describing the facts will need, and keeps the rest for that step.
pub fn prepare(
    task: &Task,
    exchange: &Exchange,
    context: &GraphContext,
    premises: &Premises,
    mut facts: Vec<Fact>,
) -> Result<()> {
    let forms = |relation| context.properties.written(relation, task.job.vocabulary);
    for bid in Winners::of(context, &fitting(context, &facts, forms).0).bids() {
        exchange.send(bid.owner, LocalBest(bid, task.part))?;
    }
    // Only the scored triples that facts use are kept, so the facts get new positions to point to.
    let (mut used_scored, mut used_known) = (IndexSet::default(), FxHashSet::default());
    for fact in &mut facts {
        let mut keep = |index: &mut usize| *index = used_scored.insert_full(*index).0;
        fact.scored_triple.iter_mut().for_each(&mut keep);
        let derivations = fact.derivations.iter_mut();
        for premise in derivations.flat_map(|derivation| &mut derivation.premises) {
            match premise {
                PremiseSource::Scored(index) => keep(index),
                PremiseSource::Known(triple) => _ = used_known.insert(*triple),
            }
        }
    }
    let all_scored = &premises.reading.scored_triples;
    let scored = Vec::from_iter(used_scored.iter().map(|&at| all_scored[at].clone()));
    let citations = scored.iter().flat_map(|scored| &scored.evidence);
    for (text, span) in FxHashSet::from_iter(citations.map(|cited| (cited.document, cited.span))) {
        exchange.send(text, AskQuote(text, span, task.part))?;
    }
    let heads = FxHashSet::from_iter(facts.iter().map(|fact| fact.triple.head));
    for Known(triple, quad) in &premises.known {
        if heads.contains(&triple.head) || used_known.contains(triple) {
            exchange.keep(Relevant(*triple, quad.clone()))?;
        }
    }
    exchange.keep(Facts(facts, scored))
}

/// Answers [`AskQuote`] and [`LocalBest`].
pub fn quote(_: &Task, exchange: &mut Exchange) -> Result<()> {
    // The scope has all of this part's texts and no others, so their ids are positions in `texts`.
    let texts = documents::own_texts(exchange)?;
    let mut versions = exchange.receive()?;
    versions.sort_by_key(|&OwnVersion(text, ..)| text);
    let quotes = quotes(
        &texts,
        exchange.receive_as(|AskQuote(text, span, _)| (text, span))?,
    );
    let mut versions_sent = FxHashSet::default();
    for AskQuote(text, span, asker) in exchange.receive()? {
        if versions_sent.insert((text, asker)) {
            let OwnVersion(_, node, lines) = versions[text.index()].clone();
            exchange.send(asker, Version(text, node, lines))?;
        }
        let quote = &quotes[&(text, span)];
        let quoted = Quoted(text, span, quote.start, quote.end, quote.text.into());
        exchange.send(asker, quoted)?;
    }
    let bids = exchange.receive()?;
    let winners = Winners::among(bids.iter().map(|&LocalBest(bid, _)| bid));
    let mut bids = bids.into_iter();
    bids.try_for_each(|LocalBest(bid, asker)| exchange.send(asker, Best(winners.over(bid))))
}

/// Sends each of the part's facts with its provenance.
pub fn describe(task: &Task, exchange: &mut Exchange) -> Result<()> {
    let Some(Facts(facts, scored)) = exchange.receive()?.pop() else {
        return Ok(());
    };
    let model = (task.model)()?;
    let known = exchange.receive_as(|Relevant(triple, quad)| (triple, quad))?;
    let context = schema::context(task, exchange, &model, known)?;
    let mut versions = FxHashMap::<DocumentId, _>::default();
    for Version(text, node, lines) in exchange.receive()? {
        versions.insert(text, (Node::bare(node.try_into()?), lines));
    }
    let mut passages = FxHashMap::default();
    for Quoted(text, span, start, end, words) in exchange.receive()? {
        let quote = Quote {
            document: NamedNode::new_unchecked(&exchange.scope.texts[text.index()].document),
            start,
            end,
            text: &words,
        };
        passages.insert((text, span), passage(&quote, versions[&text].0.clone()));
    }
    let describer = Describer::new(&context, task.job, &model, &scored, passages);
    let forms = |relation| context.properties.written(relation, task.job.vocabulary);
    let (mut claims, misfits) = fitting(&context, &facts, forms);
    for triple in &misfits {
        exchange.tally.notices.add_misfit(triple);
    }
    let winners = Winners::among(exchange.receive_as(|Best(bid)| bid)?);
    claims.retain(|claim| winners.allow(&context, claim));
    let supports = Vec::from_iter(claims.iter().map(|claim| describer.support(claim)));
    let mut seen = FxHashSet::default();
    for (claim, support) in claims.iter().zip(&supports) {
        send_support(exchange, &claim.triple, support, &mut seen)?;
    }
    let used = versions
        .values()
        .filter(|(node, _)| seen.contains(&node.iri));
    let mut lines = used.flat_map(|(_, lines)| lines);
    lines.try_for_each(|line| send_line(exchange, line.clone()))
}
