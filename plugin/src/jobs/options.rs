//! A job's options as triples in `rw:jobs`, which users write.

use super::record::{Property, Record, STATE};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::schema::Vocabulary;
use crate::terms::rw;
use oxigraph::model::vocab::{rdf, xsd};
use oxigraph::model::{Literal, NamedNode, NamedNodeRef, Term};
use oxigraph::store::Transaction;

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
        let text = |text: &Option<String>| text.as_deref().map(Literal::from);
        let flag = |set: bool| set.then(|| Literal::from(true));
        let vocabulary = (self.vocabulary != Vocabulary::default())
            .then(|| Literal::from(self.vocabulary.to_string()));
        let least = self
            .min_confidence
            .map(|least| Literal::new_typed_literal(least.to_string(), xsd::DECIMAL));
        let literals = [
            (rw::PAIRS, text(&self.pairs)),
            (rw::DOCUMENTS, text(&self.documents)),
            (rw::MODEL, text(&self.model)),
            (rw::VOCABULARY, vocabulary),
            (rw::MIN_CONFIDENCE, least),
            (rw::NO_RULES, flag(self.no_rules)),
            (rw::COMPLETE, flag(self.complete)),
        ];
        let mut properties: Vec<Property> = vec![(rdf::TYPE, rw::JOB_CLASS.into())];
        for (property, value) in literals {
            properties.extend(value.map(|value| (property, value.into())));
        }
        for graph in self.graphs() {
            properties.push((rw::FROM_GRAPH, graph.into()));
        }
        properties
    }
}

impl Record {
    pub(super) fn job(&self, snapshot: &Transaction) -> Result<Job> {
        let options = Options {
            record: self,
            snapshot,
        };
        options.refuse_unknown()?;
        options.flag(rw::FOLLOW)?;
        let vocabulary = options.text(rw::VOCABULARY)?.map(|name| name.parse());
        Ok(Job {
            name: self.name(),
            pairs: options.text(rw::PAIRS)?,
            documents: options.text(rw::DOCUMENTS)?,
            from_graphs: options.iris(rw::FROM_GRAPH)?,
            model: options.text(rw::MODEL)?,
            min_confidence: options.number(rw::MIN_CONFIDENCE)?,
            no_rules: options.flag(rw::NO_RULES)?,
            complete: options.flag(rw::COMPLETE)?,
            vocabulary: vocabulary
                .transpose()
                .map_err(Error::Invalid)?
                .unwrap_or_default(),
        })
    }

    /// The IRI that its supports and its score cache go by. That of a named job needs no valid options.
    pub(super) fn iri(&self, snapshot: &Transaction) -> Result<NamedNode> {
        match self.name() {
            Some(name) => Ok(name),
            None => Ok(self.job(snapshot)?.iri()),
        }
    }

    /// A job that is a blank node has no name, and is known by what it selects.
    fn name(&self) -> Option<NamedNode> {
        NamedNode::try_from(Term::from(self.0.clone())).ok()
    }
}

struct Options<'a> {
    record: &'a Record,
    snapshot: &'a Transaction<'a>,
}

fn needs(property: NamedNodeRef, kind: &str, given: impl Into<Term>) -> Error {
    Error::Invalid(format!("{property} needs {kind}, not {}", given.into()))
}

impl Options<'_> {
    fn refuse_unknown(&self) -> Result<()> {
        let is_unknown = |property: &NamedNode| {
            property.as_str().starts_with(rw::NAMESPACE.as_str())
                && ![&Job::OPTIONS[..], &[rw::FOLLOW, rw::REQUEST]]
                    .iter()
                    .chain(&STATE)
                    .any(|known| known.contains(&property.as_ref()))
        };
        let properties = self.record.properties(self.snapshot)?;
        match properties.into_iter().find(is_unknown) {
            Some(unknown) => Err(Error::Invalid(format!(
                "{unknown} is not an option of a job"
            ))),
            None => Ok(()),
        }
    }

    fn literal(&self, property: NamedNodeRef) -> Result<Option<Literal>> {
        match &self.record.values(self.snapshot, property)?[..] {
            [] => Ok(None),
            [Term::Literal(value)] => Ok(Some(value.clone())),
            [value] => Err(needs(property, "a literal", value.clone())),
            values => Err(Error::Invalid(format!(
                "{property} has {} values; delete all but one",
                values.len()
            ))),
        }
    }

    fn text(&self, property: NamedNodeRef) -> Result<Option<String>> {
        Ok(self.literal(property)?.map(|text| text.value().into()))
    }

    fn flag(&self, property: NamedNodeRef) -> Result<bool> {
        match self.literal(property)? {
            Some(value) if value.datatype() != xsd::BOOLEAN => {
                Err(needs(property, "true or false", value))
            }
            value => Ok(value == Some(true.into())),
        }
    }

    fn number(&self, property: NamedNodeRef) -> Result<Option<f32>> {
        let number = |value: Literal| {
            let number = value.value().parse();
            number.map_err(|_| needs(property, "a number", value))
        };
        self.literal(property)?.map(number).transpose()
    }

    fn iris(&self, property: NamedNodeRef) -> Result<Vec<NamedNode>> {
        let iri = |value| match value {
            Term::NamedNode(iri) => Ok(iri),
            value => Err(needs(property, "an IRI", value)),
        };
        let values = self.record.values(self.snapshot, property)?;
        values.into_iter().map(iri).collect()
    }
}
