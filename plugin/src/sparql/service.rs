//! Answers each use of `rw:extract`: finds what the rest of the query asks of it, and the documents
//! to answer from.

use super::call::{Call, QUESTION, Row, RowKind};
use super::extract::{Asked, InlineExtraction, too_many};
use super::{Request, mentions, paths};
use crate::algebra::expressions::is_random;
use crate::algebra::rewrite::{Outer, refuse_in_exists, rewrite};
use crate::caches::corpus::{Dependency, Generations};
use crate::error::{Error, Result};
use crate::graph::view::{View, as_iri};
use crate::job::Job;
use crate::listing::{self, ListedProperty};
use crate::prepared::Prepared;
use crate::read::texts::{Text, TextLocation};
use crate::read::{Input, Selection};
use crate::schema::marks::marked;
use crate::schema::{Properties, Vocabulary};
use crate::shared::Shared;
use crate::store_writer::StoreWriter;
use crate::terms::rw;
use oxigraph::model::vocab::rdfs;
use oxigraph::model::{BlankNode, Literal, NamedNode, Term};
use oxigraph::store::{Store, Transaction};
use oxiri::Iri;
use relweave_engine::Engine;
use spargebra::Query;
use spargebra::algebra::{GraphPattern, QueryDataset};
use spargebra::term::TriplePattern;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Answers the uses of `rw:extract` in one pattern.
pub(super) struct Service<'a> {
    pub request: &'a Request<'a>,
    pub dataset: &'a Option<QueryDataset>,
    pub base_iri: &'a Option<Iri<String>>,
    /// An update reads through its own transaction.
    pub transaction: Option<&'a Transaction<'a>>,
}

impl Service<'_> {
    pub fn resolve(&self, pattern: &mut GraphPattern) -> Result<()> {
        refuse_in_exists(pattern)?;
        rewrite(pattern, &Outer::default(), &mut |patterns, outer| {
            self.answer(patterns, outer)
        })
    }

    #[tracing::instrument(name = "extract", skip_all)]
    fn answer(&self, patterns: &[TriplePattern], outer: GraphPattern) -> Result<GraphPattern> {
        let call = Call::parse(patterns)?;
        let rows = match call.kind {
            RowKind::Facts => self.facts(&call, outer)?,
            RowKind::Mentions => self.mentions(&call)?,
            RowKind::Paths => {
                let asked = self.asked(&call, outer)?;
                self.request.budget.update(|budget| budget - asked.len());
                paths::rows(
                    &*self.prepared(Dependency::Corpus)?,
                    &asked,
                    &self.request.watchdog,
                )?
            }
            RowKind::Relations => self.relations()?,
            RowKind::Listing => self.listing(&call)?,
            RowKind::Job => vec![self.job(&call)?],
        };
        Ok(call.table(rows.into_iter()))
    }

    fn facts(&self, call: &Call, outer: GraphPattern) -> Result<Vec<Row>> {
        let text = call.text()?;
        let asked = self.asked(call, outer)?;
        let prepared = match text {
            Some(literal) => Arc::new(self.prepare(Some(given_text(call, literal)))?),
            None => self.prepared(Dependency::Verdicts)?,
        };
        let (cache, watchdog) = (&self.shared().vector_cache, &self.request.watchdog);
        let inline = InlineExtraction {
            engine: &*prepared.engine(&self.engine()?, cache, watchdog)?,
            prepared: &prepared,
            call,
            progress: watchdog,
        };
        inline.rows(&asked, &self.request.budget)
    }

    fn mentions(&self, call: &Call) -> Result<Vec<Row>> {
        let texts = match (call.text()?, call.constant(rw::DOCUMENT)) {
            (Some(literal), _) => vec![given_text(call, literal)],
            (None, Some(Term::NamedNode(document))) => match self.cached(Dependency::Corpus) {
                Some(prepared) if mentions::is_among(&prepared.input, &document) => {
                    return Ok(mentions::among(&prepared.input, &document));
                }
                _ => self.read(|view| mentions::texts_of(view, &document))?,
            },
            _ => {
                return Err(Error::Invalid(
                    "rw:mention needs an IRI as rw:document, or an rw:text".into(),
                ));
            }
        };
        let engine = self.engine()?;
        self.read(|view| mentions::linked(view, &texts, engine.model().lexicon()))
    }

    /// A client cannot work this out itself, because it depends on a model that only the server has.
    fn job(&self, call: &Call) -> Result<Row> {
        let invalid = || Error::Invalid("rw:unnamedJob needs an IRI, and rw:model a name".into());
        let unnamed = call.constant(rw::UNNAMED_JOB).and_then(as_iri);
        let unnamed = unnamed.ok_or_else(invalid)?;
        let model = match call.constant(rw::MODEL) {
            Some(Term::Literal(name)) => Some(name),
            None if !call.has(rw::MODEL) => None,
            _ => return Err(invalid()),
        };
        let model = model.as_ref().map(Literal::value);
        let job = self.read(|view| self.shared().job_for(view.snapshot, &unnamed, model))?;
        Ok(vec![(rw::JOB, job.into())])
    }

    fn listing(&self, call: &Call) -> Result<Vec<Row>> {
        let vocabulary = match call.constant(rw::VOCABULARY) {
            Some(Term::Literal(name)) => name.value().parse().map_err(Error::Invalid)?,
            None if !call.has(rw::VOCABULARY) => Vocabulary::default(),
            _ => {
                return Err(Error::Invalid(
                    "rw:vocabulary needs a name, in quotes".into(),
                ));
            }
        };
        let job = Job {
            from_graphs: self.graphs(),
            vocabulary,
            ..Job::default()
        };
        let (engine, watchdog) = (self.engine()?, &self.request.watchdog);
        let listed = self
            .read(|view| listing::list(view.snapshot, &job, &engine, watchdog, watchdog.token()))?;
        let row = |line: ListedProperty| {
            let understood = Literal::from(line.understood.to_string());
            let mut row = vec![
                (rw::RELATION, line.property.into()),
                (rw::UNDERSTOOD, understood.into()),
            ];
            row.extend(
                line.label
                    .map(|label| (rdfs::LABEL, Literal::from(label).into())),
            );
            row
        };
        Ok(listed.into_iter().map(row).collect())
    }

    /// Every property that a job may write. Only a model's own have a label.
    fn relations(&self) -> Result<Vec<Row>> {
        let mut relations = self.shared().models.relations()?;
        for relation in &mut relations {
            relation.on_request = false;
        }
        let (properties, marked) =
            self.read(|view| Ok((Properties::read(view, &relations)?, marked(view)?)))?;
        let marked = Vec::from_iter(marked.into_iter().filter_map(|node| as_iri(node.into())));
        let written: BTreeSet<_> = properties
            .all()
            .flat_map(|(relation, _)| {
                Vocabulary::ALL.map(|vocabulary| properties.written(relation, vocabulary))
            })
            .flatten()
            .map(|form| &form.property)
            .chain(&marked)
            .collect();
        let row = |property: &NamedNode| {
            let own = relations
                .iter()
                .find(|relation| relation.iri == property.as_str());
            let label = own.map(|relation| (rdfs::LABEL, Literal::from(&*relation.label).into()));
            [(rw::RELATION, property.clone().into())]
                .into_iter()
                .chain(label)
                .collect()
        };
        Ok(written.into_iter().map(row).collect())
    }

    /// The distinct heads, tails and relations that the patterns around the service bind.
    fn asked(&self, call: &Call, mut outer: GraphPattern) -> Result<Vec<Asked>> {
        // The outer pattern is evaluated here and again in the query, and must give the same rows.
        if is_random(&mut outer) {
            let message = "rw:extract cannot follow RAND(), UUID() or STRUUID(); give a sample in VALUES, or call them after the service";
            return Err(Error::Invalid(message.into()));
        }
        let mut variables: Vec<_> = QUESTION
            .iter()
            .filter_map(|&property| call.variable(property))
            .cloned()
            .collect();
        variables.sort_unstable();
        variables.dedup();
        let pattern = GraphPattern::Distinct {
            inner: Box::new(GraphPattern::Project {
                inner: Box::new(outer),
                variables,
            }),
        };
        let query = Query::Select {
            dataset: self.dataset.clone(),
            pattern,
            base_iri: self.base_iri.clone(),
        };
        let mut asked = Vec::new();
        for solution in self.request.select(query, self.transaction)? {
            let solution = solution?;
            asked.push(QUESTION.map(|property| {
                call.constant(property)
                    .or_else(|| solution.get(call.variable(property)?).cloned())
            }));
            if asked.len() > self.request.budget.get() {
                return Err(too_many());
            }
        }
        Ok(asked)
    }

    fn shared(&self) -> &Shared {
        &self.request.relweave.shared
    }

    fn engine(&self) -> Result<Arc<Engine>> {
        self.shared().models.engine(None)
    }

    fn graphs(&self) -> Vec<NamedNode> {
        self.request.options.graphs(self.dataset.as_ref())
    }

    /// Calls `read` with a view of the request's dataset. The service reads the user's graphs in no
    /// other way, so it cannot quote a graph outside that dataset.
    fn read<T>(&self, read: impl FnOnce(View) -> Result<T>) -> Result<T> {
        let graphs = &self.graphs();
        let read = |snapshot: &Transaction<'_>| read(View { snapshot, graphs });
        match self.transaction {
            Some(transaction) => read(transaction),
            None => match self.shared().store_writer.snapshot() {
                // A store that is open for reading only, as on a full disk, has no transactions.
                Err(Error::Storage(_)) => {
                    read(&StoreWriter::new(self.copy_in_memory()?).snapshot()?)
                }
                snapshot => read(&snapshot?),
            },
        }
    }

    fn copy_in_memory(&self) -> Result<Store> {
        let copy = Store::new()?;
        let mut transaction = copy.start_transaction()?;
        for quad in self.shared().store_writer.store() {
            self.request.watchdog.check()?;
            transaction.insert(&quad?);
        }
        transaction.commit()?;
        Ok(copy)
    }

    fn may_use_cache(&self) -> bool {
        self.shared().sole_writer && !self.request.changed_input
    }

    fn cached(&self, dependency: Dependency) -> Option<Arc<Prepared>> {
        let shared = self.shared();
        let now = Generations::of(&shared.store_writer);
        let cached = shared.corpus_cache.get(&self.graphs(), now, dependency);
        cached.filter(|_| self.may_use_cache())
    }

    /// All of the dataset's documents, from the cache if it has them.
    fn prepared(&self, dependency: Dependency) -> Result<Arc<Prepared>> {
        if let Some(prepared) = self.cached(dependency) {
            return Ok(prepared);
        }
        let shared = self.shared();
        let generations = Generations::of(&shared.store_writer);
        let prepared = Arc::new(self.prepare(None)?);
        if self.may_use_cache() {
            shared.corpus_cache.put(generations, prepared.clone());
        }
        Ok(prepared)
    }

    /// Reads one text, or else the dataset's.
    fn prepare(&self, text: Option<Text>) -> Result<Prepared> {
        let engine = self.engine()?;
        let job = Job {
            from_graphs: self.graphs(),
            ..Job::default()
        };
        let watchdog = &self.request.watchdog;
        let token = watchdog.token();
        let input = self.read(|view| {
            let selection = match text {
                Some(text) => Selection {
                    texts: vec![text],
                    partial: true,
                    notices: Default::default(),
                },
                None => Selection::of(view, None)?,
            };
            Input::read(
                view.snapshot,
                &job,
                selection,
                engine.model(),
                watchdog,
                token,
            )
        })?;
        Prepared::new(input, &engine, watchdog)
    }
}

/// With an IRI as `rw:document`, the text is read with that document's topic, links and annotations.
fn given_text(call: &Call, literal: &Literal) -> Text {
    let document = call.constant(rw::DOCUMENT).and_then(as_iri);
    Text {
        node: document.map_or_else(|| BlankNode::default().into(), Into::into),
        literal: literal.clone(),
        location: TextLocation::Computed,
    }
}
