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
use relweave_plugin::stages::{BestValues, GraphContext, Node, Quote, SupportBuilder, SupportKind};
use relweave_plugin::stages::{all_claims, passage, quotes};
use rustc_hash::{FxHashMap, FxHashSet};

/// Asks other parts for what describing the facts will need, and keeps the rest for that step.
pub fn prepare(
    task: &Task,
    exchange: &Exchange,
    context: &GraphContext,
    premises: &Premises,
    mut facts: Vec<Fact>,
) -> Result<()> {
    let forms = |relation| task.job.forms(&context.properties, relation).into_iter();
    for competitor in BestValues::of(context, &all_claims(context, &facts, forms).0).values() {
        exchange.send(competitor.owner, LocalBest(competitor, task.part))?;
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
        let quoted = Quoted(
            text,
            span,
            quote.start,
            quote.end,
            quote.text.into(),
            quote.page,
        );
        exchange.send(asker, quoted)?;
    }
    let values = exchange.receive()?;
    let best_values = BestValues::among(values.iter().map(|&LocalBest(competitor, _)| competitor));
    let mut values = values.into_iter();
    values.try_for_each(|LocalBest(competitor, asker)| {
        exchange.send(asker, Best(best_values.best_like(competitor)))
    })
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
    for Quoted(text, span, start, end, words, page) in exchange.receive()? {
        let quote = Quote {
            page,
            document: NamedNode::new_unchecked(&exchange.scope.texts[text.index()].document),
            start,
            end,
            text: &words,
        };
        passages.insert((text, span), passage(&quote, versions[&text].0.clone()));
    }
    let support_builder = SupportBuilder::new(&context, task.job, &model, &scored, passages);
    let forms = |relation| task.job.forms(&context.properties, relation).into_iter();
    let (mut claims, out_of_range) = all_claims(&context, &facts, forms);
    for triple in &out_of_range {
        exchange.tally.notices.add_out_of_range(triple);
    }
    let best_values = BestValues::among(exchange.receive_as(|Best(competitor)| competitor)?);
    claims.retain(|claim| best_values.allow(&context, claim));
    let supports = Vec::from_iter(claims.iter().map(|claim| support_builder.support(claim)));
    let mut seen = FxHashSet::default();
    for (claim, support) in claims.iter().zip(&supports) {
        let kind = SupportKind::of(claim.fact);
        send_support(exchange, &claim.triple, kind, support, &mut seen)?;
    }
    let used = versions
        .values()
        .filter(|(node, _)| seen.contains(&node.iri));
    let mut lines = used.flat_map(|(_, lines)| lines);
    lines.try_for_each(|line| send_line(exchange, line.clone()))
}
