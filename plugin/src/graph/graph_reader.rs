//! Looks things up in one of relweave's own graphs.

use crate::error::Result;
use crate::terms::{STEPS, prov, rw};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{
    NamedNode, NamedNodeRef, NamedOrBlankNode, NamedOrBlankNodeRef, Quad, Term, TermRef, Triple,
};
use oxigraph::store::Transaction;

#[derive(Clone, Copy)]
pub struct GraphReader<'a> {
    snapshot: &'a Transaction<'a>,
    graph: NamedNodeRef<'static>,
}

impl<'a> GraphReader<'a> {
    pub fn new(snapshot: &'a Transaction<'a>, graph: NamedNodeRef<'static>) -> Self {
        Self { snapshot, graph }
    }

    pub fn provenance(snapshot: &'a Transaction<'a>) -> Self {
        Self::new(snapshot, rw::PROVENANCE)
    }

    pub fn quads(
        self,
        subject: Option<NamedOrBlankNodeRef>,
        predicate: Option<NamedNodeRef>,
        object: Option<TermRef>,
    ) -> Result<Vec<Quad>> {
        Ok(self
            .snapshot
            .quads_for_pattern(subject, predicate, object, Some(self.graph.into()))
            .collect::<Result<_, _>>()?)
    }

    pub fn values<'s>(
        self,
        node: impl Into<NamedOrBlankNodeRef<'s>>,
        property: NamedNodeRef,
    ) -> Result<Vec<Term>> {
        Ok(self
            .quads(Some(node.into()), Some(property), None)?
            .into_iter()
            .map(|quad| quad.object)
            .collect())
    }

    pub fn has<'s>(
        self,
        node: impl Into<NamedOrBlankNodeRef<'s>>,
        property: NamedNodeRef,
    ) -> Result<bool> {
        Ok(!self.values(node, property)?.is_empty())
    }

    /// Whether any node has the property.
    pub fn has_any(self, property: NamedNodeRef) -> Result<bool> {
        let graph = Some(self.graph.into());
        let mut quads = self
            .snapshot
            .quads_for_pattern(None, Some(property), None, graph);
        Ok(quads.next().transpose()?.is_some())
    }

    /// The nodes that have the property, with this value if one is given.
    pub fn subjects(
        self,
        property: NamedNodeRef,
        value: Option<TermRef>,
    ) -> Result<Vec<NamedNode>> {
        let quads = self.quads(None, Some(property), value)?.into_iter();
        Ok(quads
            .filter_map(|quad| Term::from(quad.subject).try_into().ok())
            .collect())
    }

    /// Whether anything points to `node`, by `property` if one is given.
    pub fn is_used(self, property: Option<NamedNodeRef>, node: NamedNodeRef) -> Result<bool> {
        Ok(self
            .snapshot
            .quads_for_pattern(None, property, Some(node.into()), Some(self.graph.into()))
            .next()
            .transpose()?
            .is_some())
    }

    /// The IRIs that are objects of any of `nodes` by any of `properties`, sorted.
    pub fn down(self, nodes: &[NamedNode], properties: &[NamedNodeRef]) -> Result<Vec<NamedNode>> {
        self.follow(nodes, properties, |node, property| {
            self.values(node, property)
        })
    }

    /// The IRIs that have any of `nodes` as an object of any of `properties`, sorted.
    pub fn up(self, nodes: &[NamedNode], properties: &[NamedNodeRef]) -> Result<Vec<NamedNode>> {
        self.follow(nodes, properties, |node, property| {
            Ok(self
                .quads(None, Some(property), Some(node.into()))?
                .into_iter()
                .map(|quad| quad.subject.into())
                .collect())
        })
    }

    fn follow(
        self,
        nodes: &[NamedNode],
        properties: &[NamedNodeRef],
        step: impl Fn(&NamedNode, NamedNodeRef) -> Result<Vec<Term>>,
    ) -> Result<Vec<NamedNode>> {
        let mut found = Vec::new();
        for node in nodes {
            for &property in properties {
                let terms = step(node, property)?.into_iter();
                found.extend(terms.filter_map(|term| NamedNode::try_from(term).ok()));
            }
        }
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }

    /// The triple that a node reifies, if it has one subject, predicate and object.
    pub fn triple<'s>(self, node: impl Into<NamedOrBlankNodeRef<'s>>) -> Result<Option<Triple>> {
        let node = node.into();
        let only = |property| {
            Ok::<_, crate::Error>(
                <[Term; 1]>::try_from(self.values(node, property)?)
                    .ok()
                    .map(|[term]| term),
            )
        };
        let subject = only(rdf::SUBJECT)?;
        let predicate = only(rdf::PREDICATE)?;
        let object = only(rdf::OBJECT)?;
        Ok((|| {
            Some(Triple::new(
                NamedOrBlankNode::try_from(subject?).ok()?,
                NamedNode::try_from(predicate?).ok()?,
                object?,
            ))
        })())
    }

    /// Follows one of `properties` from `node` to a reified statement, and returns its triple.
    pub fn triple_of(
        self,
        node: &NamedNode,
        properties: &[NamedNodeRef],
    ) -> Result<Option<Triple>> {
        self.down(std::slice::from_ref(node), properties)?
            .first()
            .map_or(Ok(None), |statement| self.triple(statement))
    }

    /// The support nodes that any run of a job wrote.
    pub fn supports_of(self, job: &NamedNode) -> Result<Vec<NamedNode>> {
        self.up(
            &self.up(std::slice::from_ref(job), &[rw::JOB])?,
            &[prov::WAS_GENERATED_BY],
        )
    }

    /// The passages that some `rw:reading` nodes cite as evidence.
    pub fn passages(self, readings: &[NamedNode]) -> Result<Vec<NamedNode>> {
        self.down(&self.down(readings, &[rw::EVIDENCE])?, &[rw::PASSAGE])
    }

    /// The nodes that a support rests on: its `rw:reading`, and the premises of its derivations.
    pub fn grounds(self, support: &NamedNode) -> Result<Vec<NamedNode>> {
        let support = std::slice::from_ref(support);
        Ok([
            self.down(support, &[rw::READING])?,
            self.down(&self.down(support, &[rw::DERIVATION])?, &STEPS)?,
        ]
        .concat())
    }
}
