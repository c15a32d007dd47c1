//! Answers `rw:extract` through the same pipeline as a job, and writes nothing.

use super::call::{Call, EVIDENCE, Row};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::limits::INLINE_PAIRS;
use crate::prepared::Prepared;
use crate::schema::Form;
use crate::terms::rw;
use crate::write::claims::{Claim, claims};
use crate::write::node::decimal;
use crate::write::passages::{Place, Quote, quotes};
use crate::write::support::{places, statements_of};
use oxigraph::model::{Literal, Term};
use relweave_engine::corpus::{EntityId, RelationId};
use relweave_engine::plan::Question;
use relweave_engine::reason::Citation;
use relweave_engine::{Engine, Extraction, Progress};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// A head, a tail and a relation, as far as the query has them.
pub type Asked = [Option<Term>; 3];

pub struct Inline<'a> {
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

impl Inline<'_> {
    /// `budget` is the number of pairs that the request may still ask about.
    pub fn rows(&self, asked: &[Asked], budget: &mut usize) -> Result<Vec<Row>> {
        let input = &self.prepared.input;
        let (mut questions, mut wanted) = (BTreeSet::new(), FxHashMap::<_, Vec<&Asked>>::default());
        let mut forms = FxHashMap::<RelationId, BTreeSet<&Form>>::default();
        for row in asked {
            let row_forms = self.forms(row[2].as_ref());
            let directions: FxHashSet<bool> =
                row_forms.iter().map(|(_, form)| form.inverse).collect();
            for (subject, object) in self.pairs(row)? {
                wanted.entry((subject, object)).or_default().push(row);
                let pairs = directions.iter().map(|&inverse| {
                    if inverse {
                        (object, subject)
                    } else {
                        (subject, object)
                    }
                });
                questions.extend(pairs.map(|(head, tail)| Question {
                    head,
                    tail,
                    documents: [None; 2],
                }));
            }
            row_forms
                .into_iter()
                .for_each(|(relation, form)| _ = forms.entry(relation).or_default().insert(form));
            if questions.len() > *budget {
                return Err(too_many());
            }
        }
        *budget -= questions.len();
        let job = Job {
            min_confidence: self.call.min_confidence()?,
            ..Job::default()
        };
        job.check()?;
        let extraction = self.prepared.extract(
            self.engine,
            &job,
            Some(&Vec::from_iter(questions)),
            Default::default(),
            self.progress,
        )?;
        let quotes = quotes(
            &input.texts,
            if EVIDENCE.iter().any(|&property| self.call.has(property)) {
                places(&extraction)
            } else {
                Vec::new()
            },
        );
        let mut rows = Vec::new();
        let (claims, _) = claims(input, &extraction.facts, |relation| {
            forms.get(&relation).into_iter().flatten().copied()
        });
        for claim in claims {
            let ends = input.entities.ends(&claim.triple);
            for row in ends
                .and_then(|ends| wanted.get(&ends))
                .into_iter()
                .flatten()
                .filter(|row| self.answers(row, &claim))
            {
                rows.extend(self.describe(row, &claim, &extraction, &quotes));
            }
        }
        Ok(rows)
    }

    /// The forms that can answer: those of the given property, or else all that a job would write.
    fn forms<'a>(&'a self, relation: Option<&'a Term>) -> Vec<(RelationId, &'a Form)> {
        let properties = &self.prepared.input.properties;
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
                .properties
                .written(claim.fact.triple.relation, Default::default())
        };
        match &row[2] {
            Some(asked) => *asked == claim.triple.predicate.clone().into(),
            None => written().any(|form| form.property == claim.triple.predicate),
        }
    }

    fn pairs(&self, [head, tail, _]: &Asked) -> Result<Vec<(EntityId, EntityId)>> {
        let id = |term| self.prepared.input.entities.id(term);
        let partners = |term| {
            id(term)
                .into_iter()
                .flat_map(|entity| self.prepared.atlas.partners(entity))
        };
        Ok(match (head, tail) {
            (Some(head), Some(tail)) => id(head).zip(id(tail)).into_iter().collect(),
            (Some(head), None) => partners(head).map(|pair| (pair.head, pair.tail)).collect(),
            (None, Some(tail)) => partners(tail).map(|pair| (pair.tail, pair.head)).collect(),
            (None, None) if self.call.has(rw::TEXT) => {
                let pairs = self.prepared.atlas.chosen_pairs().into_iter();
                pairs.map(|pair| (pair.head, pair.tail)).collect()
            }
            (None, None) => return Err(Error::Unbound),
        })
    }

    /// An entity is answered under the alias that it was asked by.
    fn describe(
        &self,
        asked: &Asked,
        Claim { fact, triple }: &Claim,
        extraction: &Extraction,
        quotes: &FxHashMap<Place, Quote>,
    ) -> Vec<Row> {
        let mut row: Row = vec![
            (
                rw::HEAD,
                asked[0]
                    .clone()
                    .unwrap_or_else(|| triple.subject.clone().into()),
            ),
            (
                rw::TAIL,
                asked[1].clone().unwrap_or_else(|| triple.object.clone()),
            ),
            (rw::RELATION, triple.predicate.clone().into()),
            (rw::CONFIDENCE, decimal(fact.confidence).into()),
        ];
        let model = self.engine.model();
        row.extend(fact.derivations.first().map(|derivation| {
            let rule = model.rules().rules[derivation.rule]
                .spelled(|relation| model.manifest().relations[relation.index()].label.clone());
            (rw::RULE, Literal::from(rule).into())
        }));
        // A fact that only a chain supports cites its premises' sentences.
        let statements = statements_of(fact).take(if fact.statement.is_some() {
            1
        } else {
            usize::MAX
        });
        let cited = |citation: &Citation| {
            let quote = quotes.get(&(citation.document, citation.span))?;
            let literals = [
                quote.start.into(),
                quote.end.into(),
                quote.text.into(),
                decimal(citation.effect),
            ];
            let bridge = citation
                .bridge
                .map(|bridge| self.prepared.input.entities.term(bridge).clone());
            let values = [quote.document.clone().into()]
                .into_iter()
                .chain(literals.map(Term::Literal))
                .chain(bridge);
            Some(
                row.iter()
                    .cloned()
                    .chain(EVIDENCE.into_iter().zip(values))
                    .collect(),
            )
        };
        let rows: Vec<Row> = statements
            .flat_map(|index| &extraction.reading.statements[index].evidence)
            .filter_map(cited)
            .collect();
        if rows.is_empty() { vec![row] } else { rows }
    }
}
