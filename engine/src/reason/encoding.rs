//! A window's *encoding*: the window graph's outputs for it, which are kept while any pair needs
//! them.

use super::joint;
use super::route::Route;
use crate::corpus::WindowId;
use crate::encode::{masks, most, window_inputs};
use crate::error::Error;
use crate::network::Inputs;
use crate::network::table::{Cell, Row, Tables};
use crate::plan::{Slot, Window, WindowIndex};
use crate::runtime::Graph;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// Keeps encodings between runs. When a document changes, its pairs are scored again, and without
/// this cache the unchanged windows on their paths would have to be encoded again too. An
/// implementation may forget any entry.
pub trait EncodingCache: Sync {
    /// Called first, with the keys of all windows that the run may ask for.
    fn keep_only(&self, keys: &[String]);
    fn get(&self, key: &str) -> Option<Encoding>;
    fn put(&self, key: &str, encoding: &Encoding);
}

const DROPPED: u16 = u16::MAX;

/// A window's table of vectors, and how much attention each pair of its entities gives each
/// sentence.
#[derive(Clone, Serialize, Deserialize)]
pub struct Encoding {
    width: usize,
    rows: Vec<f32>,
    /// After [`Self::with_only_rows`]: for each row of the full table, its position in `rows`, or
    /// `DROPPED`.
    row_positions: Option<Vec<u16>>,
    entities: usize,
    sentences: usize,
    attention: Vec<f32>,
}

impl Encoding {
    /// Encodes the windows. More than one may be given only if the graph takes batches.
    pub fn batch(graph: &Graph, windows: &[&Window]) -> Result<Vec<Self>, Error> {
        let mut inputs = window_inputs(windows);
        inputs.extend(
            graph
                .takes_batches()
                .then(|| masks(windows))
                .into_iter()
                .flatten(),
        );
        let entities = most(windows, |window| window.entities.len());
        let count = match graph.gives_meanings() {
            true => Cell::count,
            false => Cell::count_without_meanings,
        };
        let padded = Self::run(graph, inputs, [windows.len(), count(entities)], entities)?;
        Ok(match windows {
            [_] => vec![padded],
            _ => windows
                .iter()
                .enumerate()
                .map(|(index, window)| padded.part(index, window, count))
                .collect(),
        })
    }

    /// Encodes one route with a joint model.
    pub(crate) fn joint(
        graph: &Graph,
        window_index: &WindowIndex,
        route: &Route,
        most_tokens: usize,
    ) -> Result<Self, Error> {
        let inputs = joint::joint_inputs(window_index, route, most_tokens);
        Self::run(graph, inputs, [1, joint::BRIDGES + route.bridges.len()], 1)
    }

    fn run(
        graph: &Graph,
        inputs: Inputs,
        rows: [usize; 2],
        entities: usize,
    ) -> Result<Self, Error> {
        let [table, attention] = graph.run(inputs, &Encodings::default())?;
        match (&table.shape[..], &attention.shape[..]) {
            (&[windows, count, width], &[_, pairs, sentences])
                if [windows, count] == rows && pairs == entities * entities =>
            {
                Ok(Self {
                    width,
                    rows: table.values,
                    row_positions: None,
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

    /// The encoding of one window of a batch, without its padding. `count` gives the number of
    /// table rows for a number of entities.
    fn part(&self, index: usize, window: &Window, count: fn(usize) -> usize) -> Self {
        let (entities, sentences) = (window.entities.len(), window.sentences.len());
        let row = |cell: Cell| self.row(index * count(self.entities) + cell.index(self.entities));
        let pairs = (0..entities)
            .flat_map(|a| (0..entities).map(move |b| [Slot(index * self.entities + a), Slot(b)]));
        Self {
            width: self.width,
            rows: Cell::all(entities)
                .take(count(entities))
                .map(row)
                .collect::<Vec<_>>()
                .concat(),
            row_positions: None,
            entities,
            sentences,
            attention: pairs
                .flat_map(|[a, b]| &self.attention(a, b)[..sentences])
                .copied()
                .collect(),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.rows[..])
            + size_of_val(&self.attention[..])
            + self.row_positions.as_deref().map_or(0, size_of_val)
    }

    /// A copy with only the `wanted` rows. `wanted` may be longer than the table, because a model
    /// that cannot read described relations lacks the last rows.
    pub fn with_only_rows(&self, wanted: &[bool]) -> Self {
        let (mut rows, mut row_positions) = (Vec::new(), Vec::new());
        let count = (self.row_positions.as_ref()).map_or(self.rows.len() / self.width, Vec::len);
        for (index, &wanted) in wanted.iter().enumerate().take(count) {
            row_positions.push(if wanted {
                (rows.len() / self.width) as u16
            } else {
                DROPPED
            });
            if wanted {
                rows.extend_from_slice(self.row(index));
            }
        }
        rows.shrink_to_fit();
        Self {
            rows,
            row_positions: Some(row_positions),
            attention: self.attention.clone(),
            ..*self
        }
    }

    pub(super) fn has_rows(&self, wanted: &[bool]) -> bool {
        self.row_positions.as_ref().is_some_and(|row_positions| {
            row_positions
                .iter()
                .zip(wanted)
                .all(|(&position, wanted)| position != DROPPED || !wanted)
        })
    }

    fn attention(&self, a: Slot, b: Slot) -> &[f32] {
        &self.attention[(a.0 * self.entities + b.0) * self.sentences..][..self.sentences]
    }

    fn row(&self, index: usize) -> &[f32] {
        let position = self
            .row_positions
            .as_ref()
            .map_or(index, |row_positions| row_positions[index].into());
        &self.rows[position * self.width..][..self.width]
    }
}

/// The encodings that a batch of pairs is scored from, by window.
#[derive(Default)]
pub struct Encodings<'a>(FxHashMap<WindowId, &'a Encoding>);

impl<'a> Encodings<'a> {
    pub fn new(encodings: impl IntoIterator<Item = (WindowId, &'a Encoding)>) -> Self {
        Self(encodings.into_iter().collect())
    }

    /// Gives the encodings the window ids 0, 1, 2 and so on.
    pub fn all(encodings: &'a [Encoding]) -> Self {
        Self::new((0..).map(WindowId::new).zip(encodings))
    }

    /// How much attention the entities `a` and `b` give each sentence of `window`, which is one of
    /// the route's windows.
    pub(super) fn weights(
        &self,
        route: &Route,
        id: WindowId,
        window: &Window,
        [a, b]: [Slot; 2],
    ) -> &[f32] {
        let Some(table) = route.table else {
            return self.0[&id].attention(a, b);
        };
        let (both, own) = (&self.0[&table].attention, window.sentences.len());
        if id == route.head.window {
            &both[..own]
        } else {
            &both[both.len() - own..]
        }
    }
}

impl Tables for Encodings<'_> {
    fn width(&self) -> usize {
        self.0.values().next().map_or(0, |encoding| encoding.width)
    }

    fn row(&self, row: Row) -> &[f32] {
        self.0[&row.window].row(row.index as usize)
    }
}
