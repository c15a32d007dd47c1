//! Decides which job an unnamed run belongs to, and so whose facts it may replace.
//!
//! Unnamed runs with the same options are one job. But a model must not take over a job that has
//! facts which it could never find, such as those of a relation that it lacks. Its run is then a
//! job of its own, whose IRI has `-2`, `-3` and so on at its end.

use crate::error::Result;
use crate::graph::graph_reader::GraphReader;
use crate::graph::view::View;

use crate::schema::Properties;
use crate::schema::marks::is_marked;
use crate::terms::{prov, rw};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{Literal, NamedNode, Term};
use oxigraph::store::Transaction;
use relweave_engine::Model;
use relweave_engine::model::Kind;
use std::slice::from_ref;

/// Compares one model with the supports that a store has.
pub struct JobMatcher<'a> {
    view: View<'a>,
    reader: GraphReader<'a>,
    own_runs: Vec<NamedNode>,
    reads_text: bool,
    reads_descriptions: bool,
    /// The properties of the model's relations, and of those that it was trained to drop.
    properties: Properties,
}

/// The runs, of any job, that used this model.
pub fn runs_of(reader: GraphReader, model: &Model) -> Result<Vec<NamedNode>> {
    let hash = Literal::from(model.id());
    reader.up(
        &reader.subjects(rw::MODEL_HASH, Some((&hash).into()))?,
        &[prov::USED],
    )
}

/// The jobs with supports whose IRI is `first`, or `first` with a number at its end.
pub fn jobs_like(reader: GraphReader, first: &NamedNode) -> Result<Vec<NamedNode>> {
    let mut jobs = reader.down(&reader.subjects(rw::JOB, None)?, &[rw::JOB])?;
    jobs.retain(|job| job.as_str().starts_with(first.as_str()));
    Ok(jobs)
}

impl<'a> JobMatcher<'a> {
    pub fn new(snapshot: &'a Transaction<'a>, model: &Model) -> Result<Self> {
        let (reader, manifest) = (GraphReader::provenance(snapshot), model.manifest());
        let relations = [&manifest.relations[..], &manifest.dropped_relations].concat();
        Ok(Self {
            view: View::whole(snapshot),
            reader,
            own_runs: runs_of(reader, model)?,
            reads_text: manifest.kind != Kind::Rules,
            reads_descriptions: manifest.described.is_some(),
            properties: Properties::read(View::whole(snapshot), &relations)?,
        })
    }

    /// Whether the model wrote a support, or could have found its fact.
    pub fn may_replace(&self, support: &NamedNode) -> Result<bool> {
        let reader = self.reader;
        let runs = reader.down(from_ref(support), &[prov::WAS_GENERATED_BY])?;
        if runs.iter().all(|run| self.own_runs.contains(run)) {
            return Ok(true);
        }
        if !self.reads_text && !reader.passages(&reader.grounds(support)?)?.is_empty() {
            return Ok(false);
        }
        let Some(relation) = self.relation_of(support)? else {
            return Ok(true);
        };
        let is_known = self.properties.knows(&relation);
        if is_known || !self.reads_descriptions {
            return Ok(is_known);
        }
        // A description that has been deleted since is still one that this model could have read.
        let reading = reader.down(from_ref(support), &[rw::READING])?.pop();
        let was_described =
            reading.map_or(Ok(false), |reading| reader.has(&reading, rw::DESCRIBED))?;
        Ok(was_described || is_marked(self.view, &relation)?)
    }

    /// The model's own property for a support's relation, from its reading or its rule. The
    /// property of the fact itself will not do: it may be the user's, whose mapping has since been
    /// deleted.
    fn relation_of(&self, support: &NamedNode) -> Result<Option<NamedNode>> {
        let (reader, support) = (self.reader, from_ref(support));
        if let Some(reading) = reader.down(support, &[rw::READING])?.pop() {
            let triple = reader.triple_of(&reading, &[rw::STATEMENT])?;
            return Ok(triple.map(|triple| triple.predicate));
        }
        let rules = reader.down(&reader.down(support, &[rw::DERIVATION])?, &[rw::RULE])?;
        let spelled = rules.first().map(|rule| reader.values(rule, rdf::VALUE));
        Ok(match spelled.transpose()?.unwrap_or_default().pop() {
            Some(Term::Literal(rule)) => rule
                .value()
                .split(' ')
                .next()
                .and_then(|head| head.parse().ok()),
            _ => None,
        })
    }

    /// The job for a run whose options give it the IRI `first`: the one that has this model's facts,
    /// or else the first whose facts it may all replace, or else a new one. Of the `reserved` jobs
    /// it takes only one that has this model's facts.
    pub fn job_for(&self, first: &NamedNode, reserved: &[NamedNode]) -> Result<NamedNode> {
        let mut alike = jobs_like(self.reader, first)?;
        let own = self.reader.down(&self.own_runs, &[rw::JOB])?;
        alike.sort_by_key(|other| !own.contains(other));
        for other in &alike {
            if own.contains(other) || (!reserved.contains(other) && self.may_replace_all(other)?) {
                return Ok(other.clone());
            }
        }
        let (mut free, mut number) = (first.clone(), 1);
        while alike.contains(&free) || reserved.contains(&free) {
            number += 1;
            free = NamedNode::new_unchecked(format!("{}-{number}", first.as_str()));
        }
        Ok(free)
    }

    fn may_replace_all(&self, job: &NamedNode) -> Result<bool> {
        for support in self.reader.supports_of(job)? {
            if !self.may_replace(&support)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
