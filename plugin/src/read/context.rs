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
    /// The triples that a verdict confirms.
    pub accepted: FxHashSet<Triple>,
    /// The entities whose mentions have digits: dates and numbers that an annotation gave an IRI.
    pub numeric: FxHashSet<EntityId>,
}

impl GraphContext {
    /// `relations` are the model's own, and `entities` must be sorted. `known` is what [`known::known_triples`] found.
    pub fn read(
        view: View,
        relations: &[Relation],
        properties: Properties,
        entities: Entities,
        known: impl IntoIterator<Item = (Triple, RdfTriple)>,
        numeric: FxHashSet<EntityId>,
    ) -> Result<Self> {
        let Verdicts { rejected, accepted } = Verdicts::read(view.snapshot, relations)?;
        let rejected = rejected
            .iter()
            .flat_map(|triple| properties.ruled_out_by(triple, &entities));
        let accepted = accepted
            .iter()
            .flat_map(|triple| properties.stated_by(triple, &entities));
        Ok(Self {
            graphs: view.graphs.to_vec(),
            constraints: Constraints::read(view, &properties, &entities)?,
            known: known::without_duplicates(known),
            rejected: rejected.collect(),
            accepted: accepted.collect(),
            entities,
            properties,
            numeric,
        })
    }

    /// Adds a notice for each of the `refused` triples that a domain or range ruled out.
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

    /// The triples that the graph or a verdict has of the described relations, each with whether it
    /// holds. A rejection outweighs the graph. A triple may come twice.
    pub fn examples(&self) -> impl Iterator<Item = (Triple, bool)> {
        let all = self
            .known
            .keys()
            .chain(&self.accepted)
            .chain(&self.rejected);
        all.filter(|triple| self.properties.is_described(triple.relation))
            .map(|triple| (*triple, !self.rejected.contains(triple)))
    }

    /// Whether a triple may be a fact or a premise.
    pub fn admits(&self, triple: Triple) -> bool {
        let fitting_tail = self.properties.takes(triple.relation, EntityKind::Named)
            || self.entities.term(triple.tail).is_literal()
            || self.numeric.contains(&triple.tail);
        fitting_tail && !self.rejected.contains(&triple) && self.constraints.allow(triple)
    }

    fn is_single_valued(&self, relation: RelationId) -> bool {
        self.constraints
            .is_single_valued(self.properties.standard(relation, Default::default()))
    }

    fn known_with_same_head_and_relation(
        &self,
        fact: Triple,
    ) -> impl Iterator<Item = (&Triple, &RdfTriple)> {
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

    /// Whether the user's graph already has a fact, or has it with a more precise date.
    pub fn is_known(&self, fact: Triple) -> bool {
        let found = self.entities.term(fact.tail);
        let is_implied = || {
            self.known_with_same_head_and_relation(fact)
                .any(|(_, given)| dates::implies(&given.object, found))
        };
        self.known.contains_key(&fact) || (found.is_literal() && is_implied())
    }

    /// Whether a known triple can change what [`Self::is_known`] or [`Self::conflicting_values`]
    /// says of a fact with the same head and relation but another tail.
    pub fn affects_other_tails(&self, relation: RelationId, object: &Term) -> bool {
        self.is_single_valued(relation) || object.is_literal()
    }

    /// If the fact's relation takes only one value: the different values in the user's graph.
    pub fn conflicting_values(&self, fact: Triple) -> impl Iterator<Item = &Term> {
        let single = self.is_single_valued(fact.relation) && !self.is_known(fact);
        let found = self.entities.term(fact.tail);
        let given = single
            .then(|| self.known_with_same_head_and_relation(fact))
            .into_iter()
            .flatten();
        given
            .filter(move |(_, given)| !dates::agree(&given.object, found))
            .map(|(triple, _)| self.entities.term(triple.tail))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::aliases::Aliases;
    use crate::graph::entities::value_literal;
    use crate::graph::samples::{iri, relations, viewing};

    /// The context for one Wikidata relation, and the fact that it holds from `ex:Ida` to `tail`.
    fn context_and_fact(relation: &str, turtle: &str, tail: Term) -> (GraphContext, Triple) {
        let relations = relations(&[relation]);
        viewing(turtle, |view| {
            let properties = Properties::read(view, &relations)?;
            let mut entities = Entities::new(Aliases::read(view)?);
            let fact = Triple {
                head: entities.add(&iri("ex:Ida").into()).unwrap(),
                tail: entities.add(&tail).unwrap(),
                relation: RelationId::new(0),
            };
            let known = known::known_triples(view, &properties, &mut entities)?;
            let numeric = FxHashSet::default();
            let context =
                GraphContext::read(view, &relations, properties, entities, known, numeric)?;
            Ok((context, fact))
        })
    }

    #[test]
    fn a_date_is_known_if_the_graph_has_it_at_least_as_precisely() {
        for (found, is_known, conflicts) in [
            ("March 1891", true, 0),
            ("1891", true, 0),
            ("12 March 1891", false, 0),
            ("1892", false, 1),
        ] {
            let turtle = "ex:Ida wdt:P569 '1891-03'^^xsd:gYearMonth .";
            let (context, fact) =
                context_and_fact("P569", turtle, value_literal(found).unwrap().into());
            assert_eq!(context.is_known(fact), is_known, "{found}");
            assert_eq!(
                context.conflicting_values(fact).count(),
                conflicts,
                "{found}"
            );
        }
    }

    #[test]
    fn only_a_relation_with_one_value_has_conflicts() {
        for (relation, conflicts) in [("P19", 1), ("P27", 0)] {
            let turtle = format!("ex:Ida wdt:{relation} ex:Sweden .");
            let (context, fact) = context_and_fact(relation, &turtle, iri("ex:Norway").into());
            assert_eq!(context.conflicting_values(fact).count(), conflicts);
        }
    }

    #[test]
    fn a_named_entity_is_no_date_of_birth_unless_it_is_written_with_digits() {
        let (mut context, fact) = context_and_fact("P569", "", iri("ex:Year1891").into());
        assert!(!context.admits(fact));
        context.numeric.insert(fact.tail);
        assert!(context.admits(fact));
    }
}
