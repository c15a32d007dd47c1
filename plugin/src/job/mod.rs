//! [`Job`]: what to enrich, and how.
//!
//! The table below is the only list of a job's options. The struct's fields, the properties of a
//! job in `rw:jobs`, and the flags of `enrich` and of the cluster job are all made from it.

mod options;

pub(crate) use options::OptionValue;
pub use options::{Argument, JobOption};

use crate::error::{Error, Result};
use crate::hash::content_iri;
use crate::notices::{Notice, Notices};
use crate::schema::{Form, Properties, Vocabulary};
use crate::terms::{is_own, rw};

use oxigraph::model::vocab::rdf;
use oxigraph::model::{NamedNode, NamedNodeRef, Term};
use relweave_engine::Request;
use relweave_engine::corpus::RelationId;

/// Each row is `field: type = (RDF property, flag, argument)`. Its comment is also the flag's help.
macro_rules! job_options {
    ($(
        $(#[doc = $help:literal])+
        $field:ident: $type:ty = ($property:expr, $flag:literal, $argument:ident),
    )*) => {
        /// What to enrich, and how. The default reads every document and lets relweave choose the pairs.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Job {
            /// Runs without a name are one job if they have the same `pairs`, `documents`,
            /// `from_graphs`, `properties` and `to_graph`, unless a run's model lacks relations that
            /// the job has facts of. [`Summary::job`](crate::Summary::job) says which job it was.
            pub name: Option<NamedNode>,
            $($(#[doc = $help])+ pub $field: $type,)*
        }

        impl Job {
            /// A description of each field but the name.
            pub const OPTIONS: &'static [JobOption] = &[$(JobOption {
                property: $property,
                flag: $flag,
                help: concat!($($help),+),
                argument: Argument::$argument,
                get: |job| job.$field.to_terms(),
                set: |job, terms| OptionValue::from_terms(terms).map(|value| job.$field = value),
            }),*];
        }
    };
}

job_options! {
    /// A SELECT that binds ?head and ?tail, and may bind ?headDocument and ?tailDocument.
    pairs: Option<String> = (rw::PAIRS, "pairs", Query),
    /// A SELECT that binds ?document, and ?text where the text is under a property of your own.
    documents: Option<String> = (rw::DOCUMENTS, "documents", Query),
    /// Read only these named graphs.
    from_graphs: Vec<NamedNode> = (rw::FROM_GRAPH, "from-graph", Iris),
    /// Write these properties and no other.
    properties: Vec<NamedNode> = (rw::PROPERTY, "property", Iris),
    /// Write the facts to this graph in place of rw:facts. It must hold no triple of your own.
    to_graph: Option<NamedNode> = (rw::TO_GRAPH, "to-graph", Iri),
    /// The name of one of the plugin's models, in place of its first.
    model: Option<String> = (rw::MODEL, "model", Model),
    /// Write all from this confidence up as facts, and no candidates. By default the model's two
    /// thresholds decide.
    min_confidence: Option<f32> = (rw::MIN_CONFIDENCE, "min-confidence", Number),
    /// Use LGCR alone, without rules.
    no_rules: bool = (rw::NO_RULES, "no-rules", None),
    /// Also write what rules derive from your triples alone.
    complete: bool = (rw::COMPLETE, "complete", None),
    /// The vocabulary to write: wikidata (the default), schema or dbpedia.
    vocabulary: Vocabulary = (rw::VOCABULARY, "vocabulary", Name),
}

fn sorted(iris: &[NamedNode]) -> Vec<NamedNode> {
    let mut iris = iris.to_vec();
    iris.sort_unstable();
    iris.dedup();
    iris
}

impl Job {
    /// The job's name or, without one, the IRI that its options give it.
    pub fn iri(&self) -> NamedNode {
        self.name.clone().unwrap_or_else(|| self.unnamed_iri())
    }

    /// A hash of the options that say what the job reads and what it writes where.
    pub(crate) fn unnamed_iri(&self) -> NamedNode {
        let without_layout = |query: &Option<String>| {
            Vec::from_iter(query.iter().flat_map(|query| query.split_whitespace())).join(" ")
        };
        let mut parts = vec![without_layout(&self.pairs), without_layout(&self.documents)];
        parts.extend(self.graphs().into_iter().map(NamedNode::into_string));
        let properties = sorted(&self.properties).into_iter();
        parts.extend(properties.map(|property| format!("property {property}")));
        parts.extend(self.output_graph().map(|graph| format!("to {graph}")));
        content_iri("job", parts)
    }

    /// The properties and values that start this job when a node in `rw:jobs` has them.
    pub fn to_rdf(&self) -> Vec<(NamedNodeRef<'static>, Term)> {
        let mut described = vec![(rdf::TYPE, rw::JOB_CLASS.into())];
        for option in Self::OPTIONS {
            let values = (option.get)(self).into_iter();
            described.extend(values.map(|value| (option.property, value)));
        }
        described
    }

    /// The graph that the job's facts go to.
    pub fn facts_graph(&self) -> NamedNodeRef<'_> {
        self.to_graph.as_ref().map_or(rw::FACTS, NamedNode::as_ref)
    }

    /// The graph that the job's facts go to, unless that is `rw:facts`.
    #[doc(hidden)]
    pub fn output_graph(&self) -> Option<NamedNodeRef<'_>> {
        Some(self.facts_graph()).filter(|&graph| graph != rw::FACTS)
    }

    /// The graphs to read, sorted and without repeats.
    #[doc(hidden)]
    pub fn graphs(&self) -> Vec<NamedNode> {
        sorted(&self.from_graphs)
    }

    /// The forms in which the job writes a relation's facts: those of its `properties` or, if it
    /// lists none, that of its vocabulary and those of the user's ontology.
    #[doc(hidden)]
    pub fn forms<'a>(&self, schema: &'a Properties, relation: RelationId) -> Vec<&'a Form> {
        if self.properties.is_empty() {
            return schema.written(relation, self.vocabulary).collect();
        }
        let implied = schema.implied_by(relation);
        implied
            .filter(|form| self.properties.contains(&form.property))
            .collect()
    }

    /// Those of the job's `properties` that no relation of the model implies.
    fn unwritable_properties(&self, schema: &Properties) -> Vec<NamedNode> {
        let mut properties = sorted(&self.properties);
        properties.retain(|property| schema.implying(property).next().is_none());
        properties
    }

    /// Adds a notice for each of the job's `properties` that it cannot write.
    #[doc(hidden)]
    pub fn note_unwritable_properties(&self, schema: &Properties, notices: &mut Notices) {
        for property in self.unwritable_properties(schema) {
            notices.add(Notice::UnwritableProperty, property);
        }
    }

    /// Fails if the job lists `properties`, and can write none of them.
    #[doc(hidden)]
    pub fn check_properties(&self, schema: &Properties) -> Result<()> {
        let unwritable = self.unwritable_properties(schema);
        if unwritable.is_empty() || unwritable != sorted(&self.properties) {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "the model has no relation for {}; check the spelling, mark the property `a rw:Relation` and give it a label, or see `relweave relations`",
            Vec::from_iter(unwritable.iter().map(NamedNode::to_string)).join(" or ")
        )))
    }

    /// The part of the engine's request that comes from the job's options.
    #[doc(hidden)]
    pub fn request(&self) -> Request<'static> {
        Request {
            min_confidence: self.min_confidence,
            no_rules: self.no_rules,
            complete: self.complete,
            ..Request::default()
        }
    }

    /// Fails if the options make no sense, whatever the store holds.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        let is_output =
            |graph: &&NamedNode| is_own((*graph).into()) || graph.as_ref() == self.facts_graph();
        let is_reserved = |graph: &NamedNodeRef| graph.as_str().starts_with(rw::NAMESPACE.as_str());
        let out_of_range = |least: &f32| !(0.0..=1.0).contains(least);
        let problem = if let Some(least) = self.min_confidence.filter(out_of_range) {
            format!("the least confidence is {least}; give a number from 0 to 1")
        } else if let Some(graph) = self.from_graphs.iter().find(is_output) {
            format!("{graph} is relweave's own graph, and no job reads it")
        } else if let Some(graph) = self.output_graph().filter(is_reserved) {
            format!("{graph} is in relweave's namespace; write the facts to a graph outside it")
        } else if self.no_rules && self.complete {
            "a job cannot complete the graph without rules".into()
        } else {
            return Ok(());
        };
        Err(Error::Invalid(problem))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::samples::iri;

    #[test]
    fn every_option_survives_the_way_through_rdf() {
        let job = Job {
            name: None,
            pairs: Some("a".into()),
            documents: Some("b".into()),
            from_graphs: vec![iri("ex:a"), iri("ex:b")],
            properties: vec![iri("wdt:P19")],
            to_graph: Some(iri("ex:out")),
            model: Some("c".into()),
            min_confidence: Some(0.25),
            no_rules: true,
            complete: true,
            vocabulary: Vocabulary::Schema,
        };
        let mut read = Job::default();
        for option in Job::OPTIONS {
            let mut described = job.to_rdf();
            described.retain(|(property, _)| *property == option.property);
            let values = described.into_iter().map(|(_, value)| value);
            option.set(&mut read, values.collect()).unwrap();
        }
        assert_eq!(read, job);
        assert_eq!(Job::default().to_rdf().len(), 1);
    }

    #[test]
    fn the_properties_and_the_output_graph_are_part_of_an_unnamed_job_s_identity() {
        let job = |properties: &[&str], to_graph: Option<&str>| {
            let job = Job {
                properties: properties.iter().map(|name| iri(name)).collect(),
                to_graph: to_graph.map(iri),
                ..Job::default()
            };
            job.iri()
        };
        assert_eq!(job(&[], None), content_iri("job", ["", ""]));
        assert_eq!(job(&[], Some("rw:facts")), job(&[], None));
        assert_eq!(job(&["ex:a", "ex:b"], None), job(&["ex:b", "ex:a"], None));
        assert_ne!(job(&["ex:a"], None), job(&[], None));
        assert_ne!(job(&[], Some("ex:a")), job(&[], None));
        assert_ne!(job(&[], Some("ex:a")), job(&["ex:a"], None));
    }
}
