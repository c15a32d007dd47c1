//! RDF terms and quads in a form that can be sent. Oxigraph's own forms are for JSON.

use oxigraph::model::{BlankNode, GraphName, Literal, NamedNode, NamedOrBlankNode, Quad, Term};
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Spelling", into = "Spelling")]
pub struct SentTerm(pub Term);

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "QuadSpelling", into = "QuadSpelling")]
pub struct SentQuad(pub Quad);

#[derive(Serialize, Deserialize)]
enum Node {
    Named(String),
    Blank(String),
}

#[derive(Serialize, Deserialize)]
enum Spelling {
    Node(Node),
    Typed(String, String),
    Tagged(String, String),
}

#[derive(Serialize, Deserialize)]
struct QuadSpelling(Node, String, Spelling, Option<Node>);

impl Node {
    fn of(node: impl Into<NamedOrBlankNode>) -> Self {
        match node.into() {
            NamedOrBlankNode::NamedNode(iri) => Self::Named(iri.into_string()),
            NamedOrBlankNode::BlankNode(node) => Self::Blank(node.into_string()),
        }
    }

    fn read(self) -> NamedOrBlankNode {
        match self {
            Self::Named(iri) => NamedNode::new_unchecked(iri).into(),
            Self::Blank(label) => BlankNode::new_unchecked(label).into(),
        }
    }
}

impl From<SentTerm> for Spelling {
    fn from(SentTerm(term): SentTerm) -> Self {
        match term {
            Term::NamedNode(iri) => Self::Node(Node::of(iri)),
            Term::BlankNode(node) => Self::Node(Node::of(node)),
            Term::Literal(literal) => match literal.language() {
                Some(tag) => Self::Tagged(literal.value().into(), tag.into()),
                None => Self::Typed(literal.value().into(), literal.datatype().as_str().into()),
            },
        }
    }
}

impl From<Spelling> for SentTerm {
    fn from(spelling: Spelling) -> Self {
        Self(match spelling {
            Spelling::Node(node) => node.read().into(),
            Spelling::Typed(value, datatype) => {
                Literal::new_typed_literal(value, NamedNode::new_unchecked(datatype)).into()
            }
            Spelling::Tagged(value, tag) => {
                Literal::new_language_tagged_literal_unchecked(value, tag).into()
            }
        })
    }
}

impl From<SentQuad> for QuadSpelling {
    fn from(SentQuad(quad): SentQuad) -> Self {
        let graph = match quad.graph_name {
            GraphName::NamedNode(iri) => Some(Node::of(iri)),
            GraphName::BlankNode(node) => Some(Node::of(node)),
            GraphName::DefaultGraph => None,
        };
        Self(
            Node::of(quad.subject),
            quad.predicate.into_string(),
            SentTerm(quad.object).into(),
            graph,
        )
    }
}

impl From<QuadSpelling> for SentQuad {
    fn from(QuadSpelling(subject, predicate, object, graph): QuadSpelling) -> Self {
        Self(Quad::new(
            subject.read(),
            NamedNode::new_unchecked(predicate),
            SentTerm::from(object).0,
            graph.map_or(GraphName::DefaultGraph, |graph| graph.read().into()),
        ))
    }
}

/// Defines types of letter that each hold a quad.
macro_rules! quad_letters {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, serde::Serialize, serde::Deserialize)]
        pub struct $name($crate::spelling::SentQuad);

        relweave_engine::renumber_fields! { $name {} }

        impl $name {
            fn of(quad: &oxigraph::model::Quad) -> Self {
                Self($crate::spelling::SentQuad(quad.clone()))
            }

            pub fn all(post: &$crate::post::Post) -> anyhow::Result<Vec<oxigraph::model::Quad>> {
                Ok(post.plain::<Self>()?.into_iter().map(|letter| letter.0.0).collect())
            }
        }
    )*};
}

pub(super) use quad_letters;
