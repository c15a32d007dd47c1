//! How frames and the fields of messages are written as bytes.

use anyhow::{Context, Result};
use oxigraph::model::{BlankNode, GraphName, Literal, NamedNode, NamedOrBlankNode, Quad, Term};
use relweave_engine::ReadPair;
use relweave_engine::corpus::{ByteSpan, DocumentId, EntityId, Triple, WindowId};
use relweave_engine::plan::Pair;
use relweave_engine::reason::described::Meaning;
use relweave_engine::reason::encoding::Encoding;
use relweave_engine::reason::{RowRequest, ScoredTriple};
use relweave_engine::renumber::{Numbering, Renumber};
use relweave_engine::rules::{Atom, Fact};
use relweave_plugin::stages::{CompetingValue, Occurrence, Role, SupportKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, BufReader, Read, Write};

/// What the cluster moves: the address and the length as little-endian `u32`s, and then the bytes.
pub struct Frame {
    pub address: u32,
    pub bytes: Vec<u8>,
}

impl Frame {
    /// The address of a [`Tally`](crate::Tally). Any other address is a part.
    pub const DRIVER: u32 = u32::MAX;

    fn read(input: &mut impl BufRead) -> io::Result<Option<Self>> {
        if input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut header = [[0; 4]; 2];
        input.read_exact(header.as_flattened_mut())?;
        let [address, length] = header.map(u32::from_le_bytes);
        let mut bytes = vec![0; length as usize];
        input.read_exact(&mut bytes)?;
        Ok(Some(Self { address, bytes }))
    }

    pub fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        let length = u32::try_from(self.bytes.len()).map_err(io::Error::other)?;
        output.write_all([self.address, length].map(u32::to_le_bytes).as_flattened())?;
        output.write_all(&self.bytes)
    }
}

pub const BROKEN: &str = "cannot exchange data with the cluster";

pub fn frames(input: impl Read) -> impl Iterator<Item = Result<Frame>> {
    let mut input = BufReader::new(input);
    std::iter::from_fn(move || Frame::read(&mut input).context(BROKEN).transpose())
}

/// A value that a message can hold. Both conversions translate the ids in it by `ids`.
pub trait Field: Sized {
    type Wire: Serialize + DeserializeOwned;

    fn pack(self, ids: &mut impl Numbering) -> Self::Wire;
    fn unpack(wire: Self::Wire, ids: &mut impl Numbering) -> Result<Self>;
}

/// Implements [`Field`] for types that are their own wire type, or convert to the one after `=>` and
/// back. `$renumber` translates the ids in a wire value.
macro_rules! fields {
    ($renumber:expr; $($type:ty => $wire:ty),+) => {$(
        impl Field for $type {
            type Wire = $wire;

            fn pack(self, ids: &mut impl Numbering) -> $wire {
                let mut wire: $wire = self.into();
                $renumber(&mut wire, ids);
                wire
            }

            fn unpack(mut wire: $wire, ids: &mut impl Numbering) -> Result<Self> {
                $renumber(&mut wire, ids);
                wire.try_into().map_err(Into::into)
            }
        }
    )+};
    ($renumber:expr; $($type:ty),+) => { fields!($renumber; $($type => $type),+); };
}

fields!(Renumber::renumber; EntityId, DocumentId, WindowId, Triple, Pair, ReadPair, RowRequest, ScoredTriple, Fact, CompetingValue);
fields!(|_, _| (); bool, usize, u64, String, ByteSpan, Atom, Role, SupportKind, Encoding, Occurrence, Meaning, crate::scope::Profile);
fields!(|_, _| (); Term => WireTerm, Quad => WireQuad);

impl<T: Field> Field for Vec<T> {
    type Wire = Vec<T::Wire>;

    fn pack(self, ids: &mut impl Numbering) -> Self::Wire {
        self.into_iter().map(|item| item.pack(ids)).collect()
    }

    fn unpack(wire: Self::Wire, ids: &mut impl Numbering) -> Result<Self> {
        wire.into_iter().map(|item| T::unpack(item, ids)).collect()
    }
}

impl<T: Field> Field for Option<T> {
    type Wire = Option<T::Wire>;

    fn pack(self, ids: &mut impl Numbering) -> Self::Wire {
        self.map(|item| item.pack(ids))
    }

    fn unpack(wire: Self::Wire, ids: &mut impl Numbering) -> Result<Self> {
        wire.map(|item| T::unpack(item, ids)).transpose()
    }
}

/// Oxigraph serialises terms only for formats that describe themselves, which postcard does not.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WireTerm {
    Iri(String),
    Blank(String),
    Typed(String, String),
    Tagged(String, String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WireQuad(WireTerm, String, WireTerm, Option<WireTerm>);

impl From<Term> for WireTerm {
    fn from(term: Term) -> Self {
        match term {
            Term::NamedNode(iri) => Self::Iri(iri.into_string()),
            Term::BlankNode(node) => Self::Blank(node.into_string()),
            Term::Literal(literal) => match literal.language() {
                Some(tag) => Self::Tagged(literal.value().into(), tag.into()),
                None => Self::Typed(literal.value().into(), literal.datatype().as_str().into()),
            },
        }
    }
}

impl From<WireTerm> for Term {
    fn from(term: WireTerm) -> Self {
        match term {
            WireTerm::Iri(iri) => NamedNode::new_unchecked(iri).into(),
            WireTerm::Blank(label) => BlankNode::new_unchecked(label).into(),
            WireTerm::Typed(value, datatype) => {
                Literal::new_typed_literal(value, NamedNode::new_unchecked(datatype)).into()
            }
            WireTerm::Tagged(value, tag) => {
                Literal::new_language_tagged_literal_unchecked(value, tag).into()
            }
        }
    }
}

impl From<Quad> for WireQuad {
    fn from(quad: Quad) -> Self {
        let graph = match quad.graph_name {
            GraphName::NamedNode(iri) => Some(Term::from(iri).into()),
            GraphName::BlankNode(node) => Some(Term::from(node).into()),
            GraphName::DefaultGraph => None,
        };
        let (subject, predicate) = (Term::from(quad.subject), quad.predicate.into_string());
        Self(subject.into(), predicate, quad.object.into(), graph)
    }
}

impl TryFrom<WireQuad> for Quad {
    type Error = anyhow::Error;

    fn try_from(WireQuad(subject, predicate, object, graph): WireQuad) -> Result<Self> {
        let node = |term: WireTerm| NamedOrBlankNode::try_from(Term::from(term));
        let graph = graph.map(node).transpose()?;
        let graph = graph.map_or(GraphName::DefaultGraph, Into::into);
        let predicate = NamedNode::new_unchecked(predicate);
        Ok(Quad::new(node(subject)?, predicate, object, graph))
    }
}
