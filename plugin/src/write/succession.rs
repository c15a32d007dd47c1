//! Whose facts an unnamed run may replace. Runs that select alike are one job, but a model does not
//! take over a job that holds facts which it could never have found.

use crate::error::Result;
use crate::graph::graph_reader::GraphReader;
use crate::graph::view::View;
use crate::job::Job;
use crate::schema::Properties;
use crate::terms::{prov, rw};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{Literal, NamedNode, Term};
use oxigraph::store::Transaction;
use relweave_engine::Model;
use relweave_engine::model::Kind;
use std::slice::from_ref;

/// A model, as the successor of those that wrote a store's supports.
pub struct Successor<'a> {
    reader: GraphReader<'a>,
    own_runs: Vec<NamedNode>,
    reads_text: bool,
    /// Of its relations, and of those that it was trained to drop.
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

impl<'a> Successor<'a> {
    pub fn new(snapshot: &'a Transaction<'a>, model: &Model) -> Result<Self> {
        let (reader, manifest) = (GraphReader::provenance(snapshot), model.manifest());
        let relations = [&manifest.relations[..], &manifest.dropped_relations].concat();
        Ok(Self {
            reader,
            own_runs: runs_of(reader, model)?,
            reads_text: manifest.kind != Kind::Rules,
            properties: Properties::read(View::whole(snapshot), &relations)?,
        })
    }

    pub fn may_replace(&self, support: &NamedNode) -> Result<bool> {
        let reader = self.reader;
        let runs = reader.down(from_ref(support), &[prov::WAS_GENERATED_BY])?;
        if runs.iter().all(|run| self.own_runs.contains(run)) {
            return Ok(true);
        }
        if !self.reads_text && !reader.passages(&reader.grounds(support)?)?.is_empty() {
            return Ok(false);
        }
        let is_known = |relation: NamedNode| self.properties.implying(&relation).next().is_some();
        Ok(self.relation_of(support)?.is_none_or(is_known))
    }

    /// The property that was read, or concluded by a rule. The one that is written may be the user's
    /// equivalent, whose tie has since gone.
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

    /// The job that an unnamed run belongs to. The jobs that select alike are numbered: it is the one
    /// that has this model's facts, or else the first whose facts it may all replace, or else a new one.
    pub fn job_for(&self, job: &Job) -> Result<NamedNode> {
        let first = job.unnamed_iri();
        let runs = self.reader.subjects(rw::JOB, None)?;
        let mut alike = self.reader.down(&runs, &[rw::JOB])?;
        alike.retain(|other| other.as_str().starts_with(first.as_str()));
        let own = self.reader.down(&self.own_runs, &[rw::JOB])?;
        alike.sort_by_key(|other| !own.contains(other));
        for other in &alike {
            if own.contains(other) || self.may_replace_all(other)? {
                return Ok(other.clone());
            }
        }
        let (mut free, mut number) = (first.clone(), 1);
        while alike.contains(&free) {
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
