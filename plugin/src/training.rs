//! What a trainer can learn from a store: its texts, its own triples and people's verdicts.
//! Nothing that a job wrote is among it.

pub use crate::schema::Description;

use crate::described::{RelationEncoder, VectorCache};
use crate::error::Result;
use crate::graph::entities::normal_form;
use crate::graph::names::NAMES;
use crate::graph::output_graphs::OutputGraphs;
use crate::graph::view::{View, as_iri};
use crate::job::Job;
use crate::read::{Input, ModelInfo, Selection};
use crate::schema::Properties;
use crate::schema::descriptions::labels;
use crate::schema::marks::marked;
use crate::terms::{foaf, itsrdf, nif, oa, owl, prov, rw, schema};
use oxigraph::model::vocab::{rdf, rdfs};
use oxigraph::model::{NamedNode, Term};
use oxigraph::sparql::CancellationToken;
use oxigraph::store::Store;
use relweave_engine::Engine;
use relweave_engine::corpus::{Corpus, RelationId, Triple};
use relweave_engine::link::Lexicon;
use relweave_engine::model::Relation;
use relweave_engine::plan::WindowIndex;
use std::collections::{BTreeMap, BTreeSet};

/// A property that joins entities, or gives them dates or numbers.
pub struct Property {
    pub iri: String,
    pub label: Option<String>,
    pub triples: usize,
}

/// Whether a property describes a schema, an annotation or a document, and so is no relation to
/// learn.
fn is_metadata(property: &NamedNode) -> bool {
    let samples = [
        rdf::TYPE,
        rdfs::LABEL,
        owl::SAME_AS,
        nif::BEGIN,
        itsrdf::IDENT_REF,
        oa::START,
        prov::USED,
    ];
    let mut namespaces = samples
        .iter()
        .filter_map(|sample| sample.as_str().split_inclusive('#').next());
    let links = [
        &schema::MENTIONS[..],
        &schema::ABOUT,
        &[foaf::PRIMARY_TOPIC],
        &NAMES,
    ]
    .concat();
    namespaces.any(|namespace| property.as_str().starts_with(namespace))
        || links.contains(&property.as_ref())
}

/// The properties of the graphs that `job` reads, in the order of their IRIs.
pub fn properties(store: &Store, job: &Job) -> Result<Vec<Property>> {
    let snapshot = store.start_transaction()?;
    let view = View {
        snapshot: &snapshot,
        graphs: &job.from_graphs,
    };
    let mut counts = BTreeMap::<NamedNode, Option<usize>>::new();
    for quad in view.quads(None, None, None) {
        let quad = quad?;
        let count = counts
            .entry(quad.predicate)
            .or_insert_with_key(|property| (!is_metadata(property)).then_some(0));
        if let Some(count) = count.as_mut().filter(|_| quad.subject.is_named_node()) {
            *count += usize::from(match &quad.object {
                Term::Literal(value) => value.value().len() < 40 && normal_form(value).is_some(),
                other => other.is_named_node(),
            });
        }
    }
    let used = counts
        .into_iter()
        .filter_map(|(iri, count)| Some((iri, count.filter(|&count| count > 0)?)));
    used.map(|(iri, triples)| {
        Ok(Property {
            label: labels(View::whole(&snapshot), &iri)?.into_iter().next(),
            iri: iri.into_string(),
            triples,
        })
    })
    .collect()
}

/// The properties that are marked `rw:Relation` in the graphs that `job` reads. Their triples are not counted.
pub fn marked_properties(store: &Store, job: &Job) -> Result<Vec<Property>> {
    let (snapshot, graphs) = (&store.start_transaction()?, &job.from_graphs);
    let view = View { snapshot, graphs };
    let iris = marked(view)?
        .into_iter()
        .filter_map(|node| as_iri(node.into()));
    iris.map(|iri| {
        Ok(Property {
            label: labels(view, &iri)?.into_iter().next(),
            iri: iri.into_string(),
            triples: 0,
        })
    })
    .collect()
}

/// What the graphs that `job` reads say about a relation. Where they give it no label, its own stands in.
pub fn description(store: &Store, job: &Job, relation: &Relation) -> Result<Description> {
    let (snapshot, graphs) = (&store.start_transaction()?, &job.from_graphs);
    let (view, property) = (
        View { snapshot, graphs },
        &NamedNode::new_unchecked(&relation.iri),
    );
    let mut labels = labels(view, property)?;
    labels.extend(labels.is_empty().then(|| relation.label.clone()));
    Description::with_labels(view, property, &labels)
}

/// The properties that say the same as one of `relations`, in any vocabulary or by the graph's own word.
pub fn equivalents(store: &Store, relations: &[Relation]) -> Result<BTreeMap<String, RelationId>> {
    let snapshot = store.start_transaction()?;
    let properties = Properties::read(View::whole(&snapshot), relations)?;
    let forms = properties.all().flat_map(|(relation, forms)| {
        forms
            .same
            .iter()
            .map(move |form| (form.property.as_str().into(), relation))
    });
    Ok(forms.collect())
}

/// Whether a job has written a fact or a candidate of one of `relations`.
pub fn has_facts(store: &Store, relations: &[Relation]) -> Result<bool> {
    let mut graphs = OutputGraphs::read(&store.start_transaction()?)?.0;
    graphs.extend([rw::FACTS, rw::CANDIDATES].map(NamedNode::from));
    for property in equivalents(store, relations)?.into_keys() {
        let property = NamedNode::new_unchecked(property);
        let mut facts = graphs.iter().flat_map(|graph| {
            store.quads_for_pattern(None, Some(property.as_ref()), None, Some(graph.into()))
        });
        if facts.next().transpose()?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A store as a job would read it, with its triples of some relations.
pub struct Examples {
    input: Input,
    pub accepted: BTreeSet<Triple>,
    pub rejected: BTreeSet<Triple>,
}

impl Examples {
    /// Of `job`'s options, only the choice of documents and graphs is used.
    pub fn read(
        store: &Store,
        job: &Job,
        with_texts: bool,
        relations: &[Relation],
        lexicon: &Lexicon,
    ) -> Result<Self> {
        let snapshot = store.start_transaction()?;
        let token = CancellationToken::new();
        crate::format::check(&snapshot)?;
        let selection = with_texts
            .then(|| Selection::read(&snapshot, job, &token))
            .transpose()?;
        let mut input = Input::read(
            &snapshot,
            job,
            selection.unwrap_or(Selection {
                partial: true,
                ..Selection::default()
            }),
            ModelInfo {
                relations,
                lexicon,
                reads_descriptions: false,
            },
            &(),
            &token,
        )?;
        let accepted = input.context.accepted.drain().collect();
        let rejected = input.context.rejected.drain().collect();
        Ok(Self {
            input,
            accepted,
            rejected,
        })
    }

    pub fn corpus(&self) -> &Corpus {
        &self.input.documents.corpus
    }

    /// The user's own triples, in order.
    pub fn known(&self) -> impl Iterator<Item = Triple> {
        self.input.context.known.keys().copied()
    }

    /// `base` with described relations after its own, as a job would make it if `triples` were all
    /// that the store said of them. Each comes with whether it holds.
    pub fn engine(
        &self,
        base: &Engine,
        descriptions: &[Description],
        index: &WindowIndex,
        triples: impl Iterator<Item = (Triple, bool)>,
    ) -> Result<Engine> {
        let encoder = RelationEncoder {
            engine: base,
            cache: &VectorCache::default(),
            progress: &(),
        };
        encoder.engine_for(descriptions, index, &self.input.context.entities, triples)
    }

    /// Whether the graph's domains and ranges allow a triple.
    pub fn admits(&self, triple: Triple) -> bool {
        self.input.context.admits(triple)
    }
}
