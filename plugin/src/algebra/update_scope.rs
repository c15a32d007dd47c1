//! Which part of the store an update can change. That decides what must be checked after it.

use crate::terms::{OWN_GRAPHS, owl, rw};
use oxigraph::model::NamedNode;
use oxigraph::model::vocab::rdfs;
use spargebra::GraphUpdateOperation;
use spargebra::term::{GraphNamePattern, NamedNodePattern};

/// From the narrowest to the widest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum UpdateScope {
    /// Only `rw:jobs`.
    Jobs,
    /// Only `rw:review`, and perhaps `rw:jobs`.
    Review,
    /// The user's graphs, but no alias or mapping of properties, which would change what a verdict
    /// applies to.
    Input,
    /// Anything, so the verdicts may have another effect than before.
    Verdicts,
}

impl UpdateScope {
    /// The scope of two changes together.
    pub fn and(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::Review, Self::Input) => Self::Verdicts,
            (_, further) => further,
        }
    }

    /// Whether the verdicts must be checked and applied again.
    pub fn touches_verdicts(self) -> bool {
        matches!(self, Self::Review | Self::Verdicts)
    }

    pub fn of(operation: &GraphUpdateOperation) -> Self {
        let scopes: Vec<Self> = match operation {
            GraphUpdateOperation::InsertData { data } => data
                .iter()
                .map(|quad| Self::of_quad(&quad.graph_name.clone().into(), Some(&quad.predicate)))
                .collect(),
            GraphUpdateOperation::DeleteData { data } => data
                .iter()
                .map(|quad| Self::of_quad(&quad.graph_name.clone().into(), Some(&quad.predicate)))
                .collect(),
            GraphUpdateOperation::DeleteInsert { delete, insert, .. } => {
                let deleted = delete
                    .iter()
                    .map(|quad| (&quad.graph_name, &quad.predicate));
                let quads = deleted.chain(
                    insert
                        .iter()
                        .map(|quad| (&quad.graph_name, &quad.predicate)),
                );
                quads
                    .map(|(graph, predicate)| match predicate {
                        NamedNodePattern::NamedNode(predicate) => {
                            Self::of_quad(graph, Some(predicate))
                        }
                        NamedNodePattern::Variable(_) => Self::of_quad(graph, None),
                    })
                    .collect()
            }
            _ => vec![Self::Verdicts],
        };
        scopes.into_iter().fold(Self::Jobs, Self::and)
    }

    fn of_quad(graph: &GraphNamePattern, predicate: Option<&NamedNode>) -> Self {
        let ties = [
            owl::SAME_AS,
            owl::EQUIVALENT_PROPERTY,
            owl::INVERSE_OF,
            rdfs::SUB_PROPERTY_OF,
        ];
        match graph {
            GraphNamePattern::NamedNode(graph) if *graph == rw::JOBS => Self::Jobs,
            GraphNamePattern::NamedNode(graph) if *graph == rw::REVIEW => Self::Review,
            GraphNamePattern::NamedNode(graph) if OWN_GRAPHS.contains(&graph.as_ref()) => {
                Self::Verdicts
            }
            GraphNamePattern::Variable(_) => Self::Verdicts,
            _ if predicate.is_none_or(|predicate| ties.contains(&predicate.as_ref())) => {
                Self::Verdicts
            }
            _ => Self::Input,
        }
    }
}
