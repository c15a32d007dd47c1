//! What the window graph leaves of a window, kept for as long as some pair needs it.

use super::table::{Cell, Row, Tables};
use crate::corpus::WindowId;
use crate::encode::window_inputs;
use crate::error::Error;
use crate::network::Array;
use crate::plan::{Slot, Window};
use crate::runtime::Graph;
use serde::{Deserialize, Serialize};

/// Keeps encodings between runs. When a document changes, its pairs are read again, and without
/// this the other windows on their paths would have to be encoded again too. It may lose any.
pub trait Shelf: Sync {
    /// Called first, with the keys of all windows that the run may ask for.
    fn keep_only(&self, keys: &[String]);
    fn get(&self, key: &str) -> Option<Encoding>;
    fn put(&self, key: &str, encoding: &Encoding);
}

const DROPPED: u16 = u16::MAX;

#[derive(Default, Serialize, Deserialize)]
pub struct Encoding {
    width: usize,
    rows: Vec<f32>,
    /// After [`Self::keeping`], where each row of the full table is in `rows`.
    places: Option<Vec<u16>>,
    entities: usize,
    sentences: usize,
    attention: Vec<f32>,
}

impl Encoding {
    pub fn new(graph: &Graph, window: &Window) -> Result<Self, Error> {
        let [
            Array {
                shape,
                values: rows,
            },
            attention,
        ] = graph.run(window_inputs(window), &Self::default())?;
        let (entities, sentences) = (window.entities.len(), window.sentences.len());
        match shape[..] {
            [count, width]
                if count == Cell::count(entities)
                    && attention.shape == [entities * entities, sentences] =>
            {
                Ok(Self {
                    width,
                    rows,
                    places: None,
                    entities,
                    sentences,
                    attention: attention.values,
                })
            }
            _ => Err(Error::Inference(
                "the window graph's outputs have the wrong shape".into(),
            )),
        }
    }

    /// Drops every row that is not `wanted`.
    pub(super) fn keeping(self, wanted: &[bool]) -> Self {
        let (mut rows, mut places) = (Vec::new(), Vec::new());
        for (row, &wanted) in self.rows.chunks(self.width).zip(wanted) {
            places.push(if wanted {
                (rows.len() / self.width) as u16
            } else {
                DROPPED
            });
            if wanted {
                rows.extend_from_slice(row);
            }
        }
        rows.shrink_to_fit();
        Self {
            rows,
            places: Some(places),
            ..self
        }
    }

    pub(super) fn has_kept(&self, wanted: &[bool]) -> bool {
        self.places.as_ref().is_some_and(|places| {
            places.len() == wanted.len()
                && places
                    .iter()
                    .zip(wanted)
                    .all(|(&place, wanted)| place != DROPPED || !wanted)
        })
    }

    /// Each sentence's weight in the context of two entities.
    pub fn attention(&self, a: Slot, b: Slot) -> &[f32] {
        &self.attention[(a.0 * self.entities + b.0) * self.sentences..][..self.sentences]
    }
}

impl Tables for Encoding {
    fn width(&self) -> usize {
        self.width
    }

    fn row(&self, row: Row) -> &[f32] {
        let index = row.index as usize;
        let place = self
            .places
            .as_ref()
            .map_or(index, |places| places[index].into());
        &self.rows[place * self.width..][..self.width]
    }
}

/// The encodings that a batch of pairs is read from.
#[derive(Clone, Copy)]
pub(super) enum Encodings<'a> {
    One(&'a Encoding),
    /// One for each window of the job, and the width of their rows.
    All(&'a [Encoding], usize),
}

impl Encodings<'_> {
    pub fn of(&self, window: WindowId) -> &Encoding {
        match self {
            Self::One(encoding) => encoding,
            Self::All(encodings, _) => &encodings[window.index()],
        }
    }
}

impl Tables for Encodings<'_> {
    fn width(&self) -> usize {
        match self {
            Self::One(encoding) => encoding.width,
            Self::All(_, width) => *width,
        }
    }

    fn row(&self, row: Row) -> &[f32] {
        self.of(row.window).row(row)
    }
}
