//! Puts the engine's facts into the user's terms.

use super::functional::Winners;
use crate::read::GraphContext;
use crate::schema::Form;
use oxigraph::model::{NamedOrBlankNode, Triple};
use relweave_engine::corpus::{RelationId, Triple as Numbered};
use relweave_engine::rules::Fact;

/// A fact in one of its forms.
pub struct Claim<'a> {
    pub fact: &'a Fact,
    pub triple: Triple,
}

/// None where the form would have a literal as its subject.
pub fn in_form(context: &GraphContext, triple: Numbered, form: &Form) -> Option<Triple> {
    let (subject, object) = form.turn(
        context.entities.term(triple.head),
        context.entities.term(triple.tail),
    );
    let subject = NamedOrBlankNode::try_from(subject.clone()).ok()?;
    Some(Triple::new(subject, form.property.clone(), object.clone()))
}

/// Each fact in each of its `forms` that can take it, and the triples of those that cannot.
/// A functional property gets its best value only.
pub fn claims<'a, F: Iterator<Item = &'a Form>>(
    context: &GraphContext,
    facts: &'a [Fact],
    forms: impl Fn(RelationId) -> F,
) -> (Vec<Claim<'a>>, Vec<Triple>) {
    let (mut claims, misfits) = fitting(context, facts, forms);
    let winners = Winners::of(context, &claims);
    claims.retain(|claim| winners.allow(context, claim));
    (claims, misfits)
}

/// As [`claims`], with every value of a functional property.
pub fn fitting<'a, F: Iterator<Item = &'a Form>>(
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
    let (claims, misfits): (Vec<Claim>, Vec<Claim>) = all.partition(|claim| {
        context
            .constraints
            .takes(&claim.triple.predicate, &claim.triple.object)
    });
    (
        claims,
        misfits.into_iter().map(|claim| claim.triple).collect(),
    )
}
