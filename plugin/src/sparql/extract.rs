//! Answers `rw:extract` through the same pipeline as a job, and writes nothing.

use super::call::{Call, EVIDENCE, Row};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::limits::INLINE_PAIRS;
use crate::prepared::Prepared;
use crate::schema::Form;
use crate::terms::rw;
use crate::write::claims::{Claim, all_claims};
use crate::write::functional::BestValues;
use crate::write::node::decimal;
use crate::write::passages::{DocumentSpan, Quote, quotes};
use crate::write::support::{cited_spans, scored_triples_of};
use oxigraph::model::{Literal, Term};
use relweave_engine::corpus::{EntityId, RelationId};
use relweave_engine::plan::Question;
use relweave_engine::reason::Citation;
use relweave_engine::{Engine, Extraction, Progress};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;
use std::collections::BTreeSet;

/// The head, tail and relation that one row of the outer query asks about. None stands for any.
pub type Asked = [Option<Term>; 3];

/// Answers one call that asks for facts.
pub struct InlineExtraction<'a> {
    pub engine: &'a Engine,
    pub prepared: &'a Prepared,
    pub call: &'a Call,
    pub progress: &'a dyn Progress,
}

pub fn too_many() -> Error {
    Error::TooLarge(format!(
        "rw:extract takes up to {INLINE_PAIRS} pairs in one request; start a job for more"
    ))
}

/// What the rows of the outer query ask, in the engine's terms.
#[derive(Default)]
struct Questions<'a> {
    pairs: BTreeSet<Question>,
    /// For each subject and object, the rows that ask about them.
    askers: FxHashMap<(EntityId, EntityId), Vec<&'a Asked>>,
    /// For each relation, the forms in which it was asked for.
    forms: FxHashMap<RelationId, BTreeSet<&'a Form>>,
}

fn question(subject: EntityId, object: EntityId, inverse: bool) -> Question {
    Question {
        head: if inverse { object } else { subject },
        tail: if inverse { subject } else { object },
        documents: [None; 2],
    }
}

impl InlineExtraction<'_> {
    /// `budget` is the number of pairs that the request may still ask about.
    pub fn rows(&self, asked: &[Asked], budget: &Cell<usize>) -> Result<Vec<Row>> {
        let input = &self.prepared.input;
        let questions = self.questions(asked, budget.get())?;
        budget.update(|budget| budget - questions.pairs.len());
        let extraction = self.extract(&questions.pairs)?;
        let cited = if EVIDENCE.iter().any(|&property| self.call.has(property)) {
            cited_spans(&extraction)
        } else {
            Vec::new()
        };
        let quotes = quotes(&input.documents.texts, cited);
        let claims = self.claims(&questions, &extraction);
        let best_values = self.best_values(&questions, &claims, budget)?;
        let mut rows = Vec::new();
        for claim in claims
            .iter()
            .filter(|claim| best_values.allow(&input.context, claim))
        {
            let ends = input.context.entities.ends(&claim.triple);
            let askers = ends.and_then(|ends| questions.askers.get(&ends));
            for row in askers.into_iter().flatten() {
                if self.answers(row, claim) {
                    rows.extend(self.describe(row, claim, &extraction, &quotes));
                }
            }
        }
        Ok(rows)
    }

    fn questions<'a>(&'a self, asked: &'a [Asked], most_questions: usize) -> Result<Questions<'a>> {
        let mut questions = Questions::default();
        for row in asked {
            let mut directions = FxHashSet::default();
            for (relation, form) in self.forms(row[2].as_ref()) {
                directions.insert(form.inverse);
                questions.forms.entry(relation).or_default().insert(form);
            }
            for (subject, object) in self.pairs(row)? {
                let askers = questions.askers.entry((subject, object)).or_default();
                askers.push(row);
                questions.pairs.extend(
                    directions
                        .iter()
                        .map(|&inverse| question(subject, object, inverse)),
                );
            }
            if questions.pairs.len() > most_questions {
                return Err(too_many());
            }
        }
        Ok(questions)
    }

    /// The facts in the forms that were asked for.
    fn claims<'a>(&self, questions: &Questions<'a>, extraction: &'a Extraction) -> Vec<Claim<'a>> {
        let forms = |relation| {
            questions
                .forms
                .get(&relation)
                .into_iter()
                .flatten()
                .copied()
        };
        all_claims(&self.prepared.input.context, &extraction.facts, forms).0
    }

    /// Chooses the value of each functional property. It must be the one that a job would write,
    /// whichever pairs were asked about, so the other values that the documents offer are extracted
    /// too.
    fn best_values(
        &self,
        questions: &Questions,
        claims: &[Claim],
        budget: &Cell<usize>,
    ) -> Result<BestValues> {
        let input = &self.prepared.input;
        let asked = BestValues::of(&input.context, claims);
        let owners: BTreeSet<EntityId> =
            asked.values().map(|competitor| competitor.owner).collect();
        let mut rivals = BTreeSet::new();
        for owner in owners {
            for pair in self.prepared.window_index.partners(owner) {
                let both_ways = [false, true].map(|inverse| question(owner, pair.tail, inverse));
                rivals.extend(
                    both_ways
                        .into_iter()
                        .filter(|rival| !questions.pairs.contains(rival)),
                );
            }
            if rivals.len() > budget.get() {
                return Err(too_many());
            }
        }
        if rivals.is_empty() {
            return Ok(asked);
        }
        budget.update(|budget| budget - rivals.len());
        let extraction = self.extract(&rivals)?;
        let others = BestValues::of(&input.context, &self.claims(questions, &extraction));
        Ok(BestValues::among(asked.values().chain(others.values())))
    }

    /// Extracts the sure facts of these pairs. With `rw:minConfidence`, all from that number up are
    /// sure.
    fn extract(&self, questions: &BTreeSet<Question>) -> Result<Extraction> {
        let job = Job {
            min_confidence: self.call.min_confidence()?,
            ..Job::default()
        };
        job.check()?;
        let mut extraction = self.prepared.extract(
            self.engine,
            &job,
            Some(&Vec::from_iter(questions.iter().copied())),
            Default::default(),
            self.progress,
        )?;
        extraction.facts.retain(|fact| fact.is_sure);
        Ok(extraction)
    }

    /// The forms that can answer: those of the given property, or else all that a job would write.
    fn forms<'a>(&'a self, relation: Option<&'a Term>) -> Vec<(RelationId, &'a Form)> {
        let properties = &self.prepared.input.context.properties;
        match relation {
            Some(Term::NamedNode(property)) => properties.implying(property).collect(),
            Some(_) => Vec::new(),
            None => properties
                .all()
                .flat_map(|(relation, _)| {
                    properties
                        .written(relation, Default::default())
                        .map(move |form| (relation, form))
                })
                .collect(),
        }
    }

    fn answers(&self, row: &Asked, claim: &Claim) -> bool {
        let written = || {
            self.prepared
                .input
                .context
                .properties
                .written(claim.fact.triple.relation, Default::default())
        };
        match &row[2] {
            Some(asked) => *asked == claim.triple.predicate.clone().into(),
            None => written().any(|form| form.property == claim.triple.predicate),
        }
    }

    fn pairs(&self, [head, tail, _]: &Asked) -> Result<Vec<(EntityId, EntityId)>> {
        let id = |term| self.prepared.input.context.entities.id(term);
        let partners = |term| {
            id(term)
                .into_iter()
                .flat_map(|entity| self.prepared.window_index.partners(entity))
        };
        Ok(match (head, tail) {
            (Some(head), Some(tail)) => id(head).zip(id(tail)).into_iter().collect(),
            (Some(head), None) => partners(head).map(|pair| (pair.head, pair.tail)).collect(),
            (None, Some(tail)) => partners(tail).map(|pair| (pair.tail, pair.head)).collect(),
            (None, None) if self.call.has(rw::TEXT) => {
                let pairs = self.prepared.window_index.chosen_pairs().into_iter();
                pairs.map(|pair| (pair.head, pair.tail)).collect()
            }
            (None, None) => return Err(Error::Unbound),
        })
    }

    /// A claim's row or, if the call asks for evidence, a row for each of its cited sentences.
    fn describe(
        &self,
        asked: &Asked,
        claim: &Claim,
        extraction: &Extraction,
        quotes: &FxHashMap<DocumentSpan, Quote>,
    ) -> Vec<Row> {
        let row = self.fact_row(asked, claim);
        // A fact that only a chain supports cites its premises' sentences.
        let most_statements = claim.fact.scored_triple.map_or(usize::MAX, |_| 1);
        let rows: Vec<Row> = scored_triples_of(claim.fact)
            .take(most_statements)
            .flat_map(|index| &extraction.reading.scored_triples[index].evidence)
            .filter_map(|citation| {
                let quote = quotes.get(&(citation.document, citation.span))?;
                Some([row.clone(), self.evidence_row(citation, quote)].concat())
            })
            .collect();
        if rows.is_empty() { vec![row] } else { rows }
    }

    /// The row names each entity by the IRI that it was asked by, which may be an alias.
    fn fact_row(&self, [head, tail, _]: &Asked, Claim { fact, triple }: &Claim) -> Row {
        let subject = || triple.subject.clone().into();
        let object = || triple.object.clone();
        let mut row = vec![
            (rw::HEAD, head.clone().unwrap_or_else(subject)),
            (rw::TAIL, tail.clone().unwrap_or_else(object)),
            (rw::RELATION, triple.predicate.clone().into()),
            (rw::CONFIDENCE, decimal(fact.confidence).into()),
        ];
        let model = self.engine.model();
        row.extend(fact.derivations.first().map(|derivation| {
            let rule = model.rules().rules[derivation.rule]
                .format(|relation| model.manifest().relations[relation.index()].label.clone());
            (rw::RULE, Literal::from(rule).into())
        }));
        row
    }

    fn evidence_row(&self, citation: &Citation, quote: &Quote) -> Row {
        let mut row = span_row(quote);
        row.push((rw::EFFECT, decimal(citation.effect).into()));
        let entities = &self.prepared.input.context.entities;
        let bridge = citation.bridge.map(|bridge| entities.term(bridge).clone());
        row.extend(bridge.map(|bridge| (rw::BRIDGE, bridge)));
        row
    }
}

pub fn span_row(quote: &Quote) -> Row {
    vec![
        (rw::DOCUMENT, quote.document.clone().into()),
        (rw::START, Literal::from(quote.start).into()),
        (rw::END, Literal::from(quote.end).into()),
        (rw::QUOTE, Literal::from(quote.text).into()),
    ]
}
