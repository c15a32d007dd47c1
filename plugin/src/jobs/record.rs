//! A job as triples in `rw:jobs`: its options, which users write, and its state, which relweave does.

use crate::error::{Error, Result};
use crate::job::Job;
use crate::read::view::as_iri;
use crate::summary::Summary;
use crate::terms::rw;
use crate::write::ledger::Ledger;
use crate::write::node::decimal;
use oxigraph::model::vocab::{rdf, xsd};
use oxigraph::model::{Literal, NamedNode, NamedNodeRef, NamedOrBlankNode, Quad, Term};
use oxigraph::store::Transaction;

/// What a new status outdates.
const PASSING: [NamedNodeRef; 4] = [rw::STATUS, rw::ERROR, rw::STAGE, rw::PROGRESS];
const COUNTS: [NamedNodeRef; 6] = [
    rw::DOCUMENT_COUNT,
    rw::PAIR_COUNT,
    rw::FACT_COUNT,
    rw::ADDED_COUNT,
    rw::WITHDRAWN_COUNT,
    rw::SUMMARY,
];

type Property = (NamedNodeRef<'static>, Term);

impl Job {
    /// The properties that hold a job's options.
    pub const OPTIONS: [NamedNodeRef<'static>; 8] = [
        rw::PAIRS,
        rw::DOCUMENTS,
        rw::FROM_GRAPH,
        rw::MODEL,
        rw::MIN_CONFIDENCE,
        rw::NO_RULES,
        rw::COMPLETE,
        rw::VOCABULARY,
    ];

    /// The triples that start this job when they are put in `rw:jobs`.
    pub fn properties(&self) -> Vec<(NamedNodeRef<'static>, Term)> {
        let text = |property, text: &Option<String>| {
            text.as_deref()
                .map(|text| (property, Literal::from(text).into()))
        };
        let flag = |property, set: bool| set.then(|| (property, Literal::from(true).into()));
        let vocabulary =
            Some(self.vocabulary).filter(|&vocabulary| vocabulary != Default::default());
        let least = self
            .min_confidence
            .map(|least| Literal::new_typed_literal(least.to_string(), xsd::DECIMAL));
        let single = [
            Some((rdf::TYPE, rw::JOB_CLASS.into())),
            text(rw::PAIRS, &self.pairs),
            text(rw::DOCUMENTS, &self.documents),
            text(rw::MODEL, &self.model),
            text(
                rw::VOCABULARY,
                &vocabulary.map(|vocabulary| vocabulary.to_string()),
            ),
            least.map(|least| (rw::MIN_CONFIDENCE, least.into())),
            flag(rw::NO_RULES, self.no_rules),
            flag(rw::COMPLETE, self.complete),
        ];
        single
            .into_iter()
            .flatten()
            .chain(
                self.graphs()
                    .into_iter()
                    .map(|graph| (rw::FROM_GRAPH, graph.into())),
            )
            .collect()
    }
}

#[derive(Clone)]
pub struct Record(pub NamedOrBlankNode);

impl Record {
    pub fn all(snapshot: &Transaction) -> Result<Vec<Self>> {
        let quads = Ledger::new(snapshot, rw::JOBS).quads(
            None,
            Some(rdf::TYPE),
            Some(rw::JOB_CLASS.into()),
        )?;
        Ok(quads.into_iter().map(|quad| Self(quad.subject)).collect())
    }

    pub fn values(&self, snapshot: &Transaction, property: NamedNodeRef) -> Result<Vec<Term>> {
        Ledger::new(snapshot, rw::JOBS).values(&self.0, property)
    }

    pub fn says(
        &self,
        snapshot: &Transaction,
        property: NamedNodeRef,
        value: impl Into<Term>,
    ) -> Result<bool> {
        Ok(snapshot.contains(&Quad::new(self.0.clone(), property, value, rw::JOBS))?)
    }

    pub fn status(&self, snapshot: &Transaction) -> Result<Option<NamedNode>> {
        Ok(self.values(snapshot, rw::STATUS)?.pop().and_then(as_iri))
    }

    pub fn is_waiting(&self, snapshot: &Transaction) -> Result<bool> {
        Ok(self.says(snapshot, rw::STATUS, rw::QUEUED)?
            || self.says(snapshot, rw::STATUS, rw::RUNNING)?)
    }

    /// The count of runs lets a client tell two that ended alike apart.
    pub fn start(&self, transaction: &mut Transaction) -> Result<()> {
        let count = self
            .values(transaction, rw::RUN_COUNT)?
            .pop()
            .and_then(|count| Literal::try_from(count).ok()?.value().parse::<u64>().ok());
        self.replace(
            transaction,
            &[rw::RUN_COUNT],
            [(
                rw::RUN_COUNT,
                Literal::from(count.unwrap_or(0).saturating_add(1)).into(),
            )],
        )?;
        self.set_status(transaction, rw::RUNNING)
    }

    pub fn follows(&self, snapshot: &Transaction) -> Result<bool> {
        self.says(snapshot, rw::FOLLOW, Literal::from(true))
    }

    fn single(&self, snapshot: &Transaction, property: NamedNodeRef) -> Result<Option<Literal>> {
        match &self.values(snapshot, property)?[..] {
            [] => Ok(None),
            [Term::Literal(value)] => Ok(Some(value.clone())),
            [value] => Err(Error::Invalid(format!(
                "{property} needs a literal, not {value}"
            ))),
            values => Err(Error::Invalid(format!(
                "{property} has {} values; delete all but one",
                values.len()
            ))),
        }
    }

    /// A job that is a blank node has no name, and is known by what it selects.
    pub fn name(&self) -> Option<NamedNode> {
        as_iri(self.0.clone().into())
    }

    pub fn job(&self, snapshot: &Transaction) -> Result<Job> {
        let known = [
            &Job::OPTIONS[..],
            &PASSING,
            &COUNTS,
            &[rw::FOLLOW, rw::REQUEST, rw::RUN_COUNT],
        ]
        .concat();
        for Quad { predicate, .. } in
            Ledger::new(snapshot, rw::JOBS).quads(Some(self.0.as_ref()), None, None)?
        {
            if predicate.as_str().starts_with(rw::NAMESPACE.as_str())
                && !known.contains(&predicate.as_ref())
            {
                return Err(Error::Invalid(format!(
                    "{predicate} is not an option of a job"
                )));
            }
        }
        let text = |property| {
            Ok::<_, Error>(
                self.single(snapshot, property)?
                    .map(|value| value.value().to_owned()),
            )
        };
        let flag = |property| match self.single(snapshot, property)? {
            Some(value) if value.datatype() != xsd::BOOLEAN => Err(Error::Invalid(format!(
                "{property} needs true or false, not {value}"
            ))),
            value => Ok(value == Some(true.into())),
        };
        flag(rw::FOLLOW)?;
        let number = |text: String| {
            text.parse().map_err(|_| {
                Error::Invalid(format!(
                    "{} needs a number, not {text:?}",
                    rw::MIN_CONFIDENCE
                ))
            })
        };
        let graph = |term: Term| {
            as_iri(term.clone()).ok_or_else(|| {
                Error::Invalid(format!("{} needs an IRI, not {term}", rw::FROM_GRAPH))
            })
        };
        Ok(Job {
            name: self.name(),
            pairs: text(rw::PAIRS)?,
            documents: text(rw::DOCUMENTS)?,
            from_graphs: self
                .values(snapshot, rw::FROM_GRAPH)?
                .into_iter()
                .map(graph)
                .collect::<Result<_>>()?,
            model: text(rw::MODEL)?,
            min_confidence: text(rw::MIN_CONFIDENCE)?.map(number).transpose()?,
            no_rules: flag(rw::NO_RULES)?,
            complete: flag(rw::COMPLETE)?,
            vocabulary: text(rw::VOCABULARY)?
                .map(|name| name.parse())
                .transpose()
                .map_err(Error::Invalid)?
                .unwrap_or_default(),
        })
    }

    /// Removes all values of `old`, and adds `new`.
    pub fn replace(
        &self,
        transaction: &mut Transaction,
        old: &[NamedNodeRef],
        new: impl IntoIterator<Item = Property>,
    ) -> Result<()> {
        for &property in old {
            for value in self.values(transaction, property)? {
                transaction.remove(&Quad::new(self.0.clone(), property, value, rw::JOBS));
            }
        }
        new.into_iter().for_each(|(property, value)| {
            transaction.insert(&Quad::new(self.0.clone(), property, value, rw::JOBS))
        });
        Ok(())
    }

    pub fn set_status(
        &self,
        transaction: &mut Transaction,
        status: NamedNodeRef<'static>,
    ) -> Result<()> {
        let done = (status == rw::DONE).then(|| (rw::PROGRESS, decimal(1.0).into()));
        self.replace(
            transaction,
            &PASSING,
            [(rw::STATUS, status.into())].into_iter().chain(done),
        )
    }

    pub fn fail(&self, transaction: &mut Transaction, error: &Error) -> Result<()> {
        self.replace(
            transaction,
            &PASSING,
            [
                (rw::STATUS, rw::FAILED.into()),
                (rw::ERROR, Literal::from(error.to_string()).into()),
            ],
        )
    }

    pub fn set_counts(&self, transaction: &mut Transaction, summary: &Summary) -> Result<()> {
        let counts = [
            summary.documents,
            summary.pairs,
            summary.facts,
            summary.added.len(),
            summary.withdrawn.len(),
        ];
        let values = counts
            .map(|count| Literal::from(count as u64))
            .into_iter()
            .chain([summary.to_string().into()]);
        self.replace(
            transaction,
            &COUNTS,
            COUNTS.into_iter().zip(values.map(Term::from)),
        )
    }

    /// Records a run that did not come from the queue. One that changed nothing leaves no trace.
    pub fn describe_run(
        &self,
        transaction: &mut Transaction,
        job: &Job,
        summary: &Summary,
    ) -> Result<()> {
        let unchanged = summary.added.is_empty()
            && summary.withdrawn.is_empty()
            && self.says(
                transaction,
                rw::FACT_COUNT,
                Literal::from(summary.facts as u64),
            )?;
        self.replace(transaction, &Job::OPTIONS, job.properties())?;
        self.set_status(transaction, rw::DONE)?;
        if unchanged {
            Ok(())
        } else {
            self.set_counts(transaction, summary)
        }
    }
}
