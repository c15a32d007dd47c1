//! Builds the provenance nodes for each claim. `docs/vocabulary.md` has a picture of them.

use super::claims::{Claim, in_form};
use super::node::{Content, Node, decimal};
use super::passages::{DocumentSpan, units};
use super::placement::SupportKind;
use crate::job::Job;
use crate::read::GraphContext;
use crate::terms::{STEPS, prov, rw};
use oxigraph::model::vocab::{rdf, rdfs};
use oxigraph::model::{Literal, Triple};
use relweave_engine::corpus::Triple as Numbered;
use relweave_engine::reason::{Citation, ScoredTriple};
use relweave_engine::rules::{Derivation, Fact, PremiseSource, Rule};
use relweave_engine::{Extraction, Model};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The indices of the scored triples whose sentences a fact rests on: its own, then its premises'.
pub fn scored_triples_of(fact: &Fact) -> impl Iterator<Item = usize> {
    let premises = fact
        .derivations
        .iter()
        .flat_map(|derivation| &derivation.premises);
    fact.scored_triple
        .into_iter()
        .chain(premises.filter_map(|source| match source {
            PremiseSource::Scored(index) => Some(*index),
            PremiseSource::Known(_) => None,
        }))
}

/// The spans of all sentences that the facts rest on.
pub fn cited_spans(extraction: &Extraction) -> Vec<DocumentSpan> {
    let statements = extraction.facts.iter().flat_map(scored_triples_of);
    let citations = statements.flat_map(|index| &extraction.reading.scored_triples[index].evidence);
    citations
        .map(|citation| (citation.document, citation.span))
        .collect()
}

/// The support that a person's acceptance gives.
pub fn acceptance(triple: &Triple) -> Arc<Node> {
    support_of(triple, SupportKind::Accepts, 1.0)
        .value(prov::WAS_GENERATED_BY, rw::REVIEW)
        .named("support")
}

/// The part that every support has.
fn support_of(triple: &Triple, kind: SupportKind, confidence: f32) -> Content {
    Content::default()
        .child(kind.link(), Node::statement(triple))
        .value(rw::CONFIDENCE, decimal(confidence))
}

/// Builds the support nodes of one run.
pub struct SupportBuilder<'a> {
    context: &'a GraphContext,
    job: &'a Job,
    statements: &'a [ScoredTriple],
    run: Arc<Node>,
    rules: Vec<Arc<Node>>,
    passages: FxHashMap<DocumentSpan, Arc<Node>>,
}

impl<'a> SupportBuilder<'a> {
    /// `passages` must have a node for each of the [`cited_spans`] of the facts that will be
    /// described.
    pub fn new(
        context: &'a GraphContext,
        job: &'a Job,
        model: &Model,
        statements: &'a [ScoredTriple],
        passages: FxHashMap<DocumentSpan, Arc<Node>>,
    ) -> Self {
        let used = Content::default()
            .value(rdf::TYPE, prov::ENTITY)
            .value(
                rdfs::LABEL,
                Literal::from(format!("{} {}", model.manifest().encoder, &model.id()[..8])),
            )
            .value(rw::MODEL_HASH, Literal::from(model.id()));
        let run = Content::default()
            .value(rdf::TYPE, prov::ACTIVITY)
            .value(rw::JOB, job.iri())
            .values(rw::TO_GRAPH, job.output_graph())
            .child(prov::USED, used.named("model"));
        let rules = model
            .rules()
            .rules
            .iter()
            .map(|rule| rule_node(rule, model))
            .collect();
        Self {
            context,
            job,
            statements,
            run: run.named("run"),
            rules,
            passages,
        }
    }

    pub fn support(&self, Claim { fact, triple }: &Claim) -> Arc<Node> {
        let statement = fact.scored_triple.map(|index| &self.statements[index]);
        let relation = fact.triple.relation;
        let is_broader = !self
            .context
            .properties
            .says_the_same(relation, &triple.predicate);
        let restated = in_form(
            self.context,
            fact.triple,
            self.context
                .properties
                .standard(relation, Default::default()),
        )
        .filter(|_| is_broader);
        support_of(triple, SupportKind::of(fact), fact.confidence)
            .child(prov::WAS_GENERATED_BY, self.run.clone())
            .flag(rw::KNOWN, self.context.is_known(fact.triple))
            .values(
                rw::CONFLICTS_WITH,
                self.context.conflicting_values(fact.triple).cloned(),
            )
            .children(rw::RESTATES, restated.as_ref().map(Node::statement))
            .children(
                rw::READING,
                statement.map(|statement| self.reading(statement)),
            )
            .flag(
                rw::NEEDS_CHAIN,
                !fact.derivations.is_empty()
                    && statement.is_some_and(|statement| statement.score < 0.0),
            )
            .values(rw::CONFIDENCE_ALONE, fact.unsure_without_rules.map(decimal))
            .children(
                rw::DERIVATION,
                fact.derivations
                    .iter()
                    .map(|derivation| self.derivation(derivation)),
            )
            .named("support")
    }

    /// The statement node of one of the engine's triples, in the job's vocabulary where that can
    /// express it.
    fn reified(&self, triple: Numbered) -> Option<Arc<Node>> {
        let forms = [self.job.vocabulary, Default::default()].map(|vocabulary| {
            self.context
                .properties
                .standard(triple.relation, vocabulary)
        });
        forms
            .into_iter()
            .find_map(|form| in_form(self.context, triple, form))
            .as_ref()
            .map(Node::statement)
    }

    fn reading(&self, statement: &ScoredTriple) -> Arc<Node> {
        let object = self.context.entities.term(statement.triple.tail);
        let evidence = |citation: &Citation| {
            let passage = &self.passages[&(citation.document, citation.span)];
            Content::default()
                .child(rw::PASSAGE, passage.clone())
                .values(
                    rw::UNIT,
                    units(passage, object).into_iter().map(Literal::from),
                )
                .value(rw::EFFECT, decimal(citation.effect))
                .values(
                    rw::BRIDGE,
                    citation
                        .bridge
                        .map(|bridge| self.context.entities.term(bridge).clone()),
                )
                .named("evidence")
        };
        Content::default()
            .children(rw::STATEMENT, self.reified(statement.triple))
            .flag(
                rw::DESCRIBED,
                self.context
                    .properties
                    .is_described(statement.triple.relation),
            )
            .children(rw::EVIDENCE, statement.evidence.iter().map(evidence))
            .named("reading")
    }

    fn derivation(&self, derivation: &Derivation) -> Arc<Node> {
        let premise = |source: &PremiseSource| match source {
            PremiseSource::Scored(index) => self.reading(&self.statements[*index]),
            PremiseSource::Known(triple) => Content::default()
                .value(rdf::TYPE, rw::GIVEN)
                .child(rw::STATEMENT, Node::statement(&self.context.known[triple]))
                .values(rw::FROM_GRAPH, self.context.graphs.iter().cloned())
                .named("given"),
        };
        let content = Content::default().child(rw::RULE, self.rules[derivation.rule].clone());
        STEPS
            .into_iter()
            .zip(&derivation.premises)
            .fold(content, |content, (step, source)| {
                content.child(step, premise(source))
            })
            .named("derivation")
    }
}

/// A rule's node leaves out its weight, so it is the same in every model that has the rule.
fn rule_node(rule: &Rule, model: &Model) -> Arc<Node> {
    let relations = &model.manifest().relations;
    Content::default()
        .value(
            rdfs::LABEL,
            Literal::from(rule.format(|relation| relations[relation.index()].label.clone())),
        )
        .value(
            rdf::VALUE,
            Literal::from(rule.format(|relation| format!("<{}>", relations[relation.index()].iri))),
        )
        .named("rule")
}
