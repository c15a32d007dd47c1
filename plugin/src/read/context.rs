//! What the user's graph says about a job's entities. It decides which triples may become facts.

use super::verdicts::Verdicts;
use super::{dates, known};
use crate::error::Result;
use crate::graph::entities::Entities;
use crate::graph::view::View;
use crate::notices::Notices;
use crate::schema::{Constraints, Properties};
use oxigraph::model::{NamedNode, Term, Triple as RdfTriple};
use relweave_engine::corpus::{EntityId, EntityKind, RelationId, Triple};
use relweave_engine::model::Relation;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

pub struct GraphContext {
    /// The graphs that were read. Empty if that was all of the user's.
    pub graphs: Vec<NamedNode>,
    pub entities: Entities,
    pub properties: Properties,
    pub constraints: Constraints,
    /// The user's triples of the model's relations, each as it is written in the graph.
    pub known: BTreeMap<Triple, RdfTriple>,
    /// The triples that a verdict rules out.
    pub rejected: FxHashSet<Triple>,
    /// For each relation, whether its tail may be any named entity and not only a date or number.
    named_tails: Vec<bool>,
    /// The entities whose mentions have digits: dates and numbers that an annotation gave an IRI.
    pub numeric: FxHashSet<EntityId>,
}

impl GraphContext {
    /// `entities` must be sorted. `given` has the user's triples that [`known::given`] found.
    pub fn read(
        view: View,
        relations: &[Relation],
        properties: Properties,
        entities: Entities,
        given: impl IntoIterator<Item = (Triple, RdfTriple)>,
        numeric: FxHashSet<EntityId>,
    ) -> Result<Self> {
        let rejected = Verdicts::read(view.snapshot, relations)?.rejected;
        let rejected = rejected
            .iter()
            .flat_map(|triple| properties.ruled_out_by(triple, &entities));
        let takes_names = |relation: &Relation| {
            relation.tails.is_empty() || relation.tails.contains(&EntityKind::Named)
        };
        Ok(Self {
            graphs: view.graphs.to_vec(),
            constraints: Constraints::read(view, &properties, &entities)?,
            known: known::known(given),
            rejected: rejected.collect(),
            named_tails: relations.iter().map(takes_names).collect(),
            entities,
            properties,
            numeric,
        })
    }

    /// Counts the triples that were refused for a domain or range.
    pub fn note_ruled_out(&self, refused: &[Triple], notices: &mut Notices) {
        for &triple in refused
            .iter()
            .filter(|&&triple| !self.constraints.allow(triple))
        {
            let form = self
                .properties
                .standard(triple.relation, Default::default());
            let [head, tail] = [triple.head, triple.tail].map(|end| self.entities.term(end));
            notices.add_ruled_out(head, &form.property, tail);
        }
    }

    /// Whether a triple may be a fact or a premise.
    pub fn admits(&self, triple: Triple) -> bool {
        let fitting_tail = self.named_tails[triple.relation.index()]
            || self.entities.term(triple.tail).is_literal()
            || self.numeric.contains(&triple.tail);
        fitting_tail && !self.rejected.contains(&triple) && self.constraints.allow(triple)
    }

    fn is_single_valued(&self, relation: RelationId) -> bool {
        self.constraints
            .is_single_valued(self.properties.standard(relation, Default::default()))
    }

    /// The user's triples that have the head and the relation of a fact.
    fn alike(&self, fact: Triple) -> impl Iterator<Item = (&Triple, &RdfTriple)> {
        let first = Triple {
            tail: EntityId::new(0),
            relation: RelationId::new(0),
            ..fact
        };
        self.known
            .range(first..)
            .take_while(move |(triple, _)| triple.head == fact.head)
            .filter(move |(triple, _)| triple.relation == fact.relation)
    }

    /// Whether the user's graph has a fact, or has its date more exactly.
    pub fn is_known(&self, fact: Triple) -> bool {
        let found = self.entities.term(fact.tail);
        let is_implied = || {
            self.alike(fact)
                .any(|(_, given)| dates::implies(&given.object, found))
        };
        self.known.contains_key(&fact) || (found.is_literal() && is_implied())
    }

    /// Whether one of the user's triples bears on facts that have another tail, in
    /// [`Self::is_known`] or [`Self::rivals`].
    pub fn bears_on_other_tails(&self, relation: RelationId, object: &Term) -> bool {
        self.is_single_valued(relation) || object.is_literal()
    }

    /// The other values that the user's graph has, where a relation takes only one.
    pub fn rivals(&self, fact: Triple) -> impl Iterator<Item = &Term> {
        let single = self.is_single_valued(fact.relation) && !self.is_known(fact);
        let found = self.entities.term(fact.tail);
        let given = single.then(|| self.alike(fact)).into_iter().flatten();
        given
            .filter(move |(_, given)| !dates::agree(&given.object, found))
            .map(|(triple, _)| self.entities.term(triple.tail))
    }
}
