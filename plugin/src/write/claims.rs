//! Turns the engine's facts into RDF triples, in the properties that the user wants.

use super::functional::BestValues;
use crate::read::GraphContext;
use crate::schema::Form;
use oxigraph::model::{NamedOrBlankNode, Triple};
use relweave_engine::corpus::{RelationId, Triple as Numbered};
use relweave_engine::rules::Fact;

/// One of the engine's facts, and the triple that states it in one property.
pub struct Claim<'a> {
    pub fact: &'a Fact,
    pub triple: Triple,
}

/// One of the engine's triples as RDF. None if the subject would be a literal.
pub fn in_form(context: &GraphContext, triple: Numbered, form: &Form) -> Option<Triple> {
    let (subject, object) = form.turn(
        context.entities.term(triple.head),
        context.entities.term(triple.tail),
    );
    let subject = NamedOrBlankNode::try_from(subject.clone()).ok()?;
    Some(Triple::new(subject, form.property.clone(), object.clone()))
}

/// Returns a claim for each fact in each of its `forms`, and apart from those the triples whose
/// property does not take such an object. A functional property gets only its best value.
pub fn claims<'a, F: Iterator<Item = &'a Form>>(
    context: &GraphContext,
    facts: &'a [Fact],
    forms: impl Fn(RelationId) -> F,
) -> (Vec<Claim<'a>>, Vec<Triple>) {
    let (mut claims, out_of_range) = all_claims(context, facts, forms);
    let best_values = BestValues::of(context, &claims);
    claims.retain(|claim| best_values.allow(context, claim));
    (claims, out_of_range)
}

/// As [`claims`], with every value of a functional property.
pub fn all_claims<'a, F: Iterator<Item = &'a Form>>(
    context: &GraphContext,
    facts: &'a [Fact],
    forms: impl Fn(RelationId) -> F,
) -> (Vec<Claim<'a>>, Vec<Triple>) {
    let all = facts.iter().flat_map(|fact| {
        forms(fact.triple.relation).filter_map(move |form| {
            Some(Claim {
                fact,
                triple: in_form(context, fact.triple, form)?,
            })
        })
    });
    let (claims, out_of_range): (Vec<Claim>, Vec<Claim>) = all.partition(|claim| {
        context
            .constraints
            .takes(&claim.triple.predicate, &claim.triple.object)
    });
    (
        claims,
        out_of_range.into_iter().map(|claim| claim.triple).collect(),
    )
}
