//! How a reader declares which triples it looks at.
//!
//! In one process a reader sees the whole store. In a cluster job it sees only the triples that
//! were sent to its task, and the job sends those that are declared here. So a reader that starts to
//! look at more triples adds a [`Need`] to the `NEEDS` in its own file, and the cluster code stays
//! as it is. It is harmless to declare too much.
//!
//! The job follows at most three triples in a row from a document, and none from a [`Role::Entity`].
//! To follow more it needs another `Fetch` step, without which it fails.
//!
//! The readers of texts and of known triples declare nothing. They look at one subject at a time,
//! so the cluster job runs them where that subject's triples are.

use crate::terms::is_own;
use oxigraph::model::vocab::rdf;
use oxigraph::model::{NamedNodeRef, Quad, Term};
use serde::{Deserialize, Serialize};

pub type Iri = NamedNodeRef<'static>;

/// Why a reader looks at a node. One node can have several roles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// A node with a text that the job reads.
    Document,
    /// An entity that a document may mention. All its `owl:sameAs` aliases have the role too.
    Entity,
    /// An entity that may be the head or tail of a fact. Its triples travel with it through the
    /// whole job, so they should be few, and they cannot be followed.
    FactEntity,
    /// The subject or object of an `owl:sameAs` statement.
    Alias,
    /// A property that is marked `rw:Relation`.
    Relation,
    /// A NIF mention.
    Mention,
    /// A Web Annotation.
    Annotation,
    /// The target of a Web Annotation, which names a document and has selectors.
    Target,
    /// The selector of a Web Annotation's target.
    Selector,
    /// The body of a Web Annotation.
    Body,
    /// The document that a mention or target points to, whether or not the job reads it.
    AnnotatedDocument,
}

/// A set of triples that a reader looks at.
#[derive(Clone, Copy)]
pub enum Need {
    /// All the triples that match. Every task gets them.
    Schema(Pattern),
    /// The RDF lists that are objects of a property, which must be declared as `Schema` too. Every
    /// task gets them.
    Lists(Iri),
    /// Gives a role to the subject and object of each triple that matches. Every task gets what is
    /// declared for that role, which cannot be followed further.
    Ends(Pattern, Role),
    /// The triples of these properties whose literal is a name that may occur in the task's texts.
    /// Their subjects get [`Role::Entity`].
    Names(&'static [Iri]),
    /// Gives the role to each node that has the first property. The node is read together with the
    /// documents that its second property points to. If it has none, it is its own document.
    Attached(Role, Iri, Iri),
    /// The triples of these properties whose subject has the role.
    Outgoing(Role, &'static [Iri], Objects),
    /// The triples of a property whose object has the first role. Their subjects get the second.
    Incoming(Role, Iri, Role),
    /// The triples of any property from a node with the role to an IRI, up to this many IRIs.
    Neighbours(Role, usize),
    /// A node with the first role has the second too if it has one of these properties.
    Also(Role, &'static [Iri], Role),
}

/// What a reader needs of the objects of some triples.
#[derive(Clone, Copy)]
pub enum Objects {
    All,
    /// All of them, and each gets this role.
    Follow(Role),
    /// The literals that are in English or have no language.
    English,
    /// Any one literal.
    OneLiteral,
    /// Only whether there is one. The reader may see an empty string in its place.
    Presence,
}

#[derive(Clone, Copy)]
pub enum Pattern {
    /// The user's triples of these properties.
    Properties(&'static [Iri]),
    /// The user's `rdf:type` triples with these classes.
    Instances(&'static [Iri]),
    /// All of one of relweave's own graphs.
    Graph(Iri),
}

impl Pattern {
    pub fn matches(self, quad: &Quad) -> bool {
        let is_users = || !is_own(quad.graph_name.as_ref());
        match (self, &quad.object) {
            (Self::Properties(properties), _) => {
                properties.contains(&quad.predicate.as_ref()) && is_users()
            }
            (Self::Instances(classes), Term::NamedNode(class)) => {
                quad.predicate == rdf::TYPE && classes.contains(&class.as_ref()) && is_users()
            }
            (Self::Instances(_), _) => false,
            (Self::Graph(graph), _) => quad.graph_name.as_ref() == graph.into(),
        }
    }
}
