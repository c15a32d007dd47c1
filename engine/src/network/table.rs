//! The window graph outputs a *table* of vectors for each window. The input vectors of a path are
//! sums of table rows, and of elementwise products of two rows. [`RowSums`] lists those terms. The
//! trainer takes gradients through the same lists, so a path is built in the same way in training
//! and in use.

use super::Array;
use crate::corpus::WindowId;
use crate::plan::Slot;

/// What a row of a table holds. The variants are in the order in which the window graph stacks the
/// rows.
#[derive(Clone, Copy)]
pub enum Cell {
    Node(Slot),
    /// The head's part of a pair vector, where the tail is in another window.
    AsHead(Slot),
    AsTail(Slot),
    Pair(Slot, Slot),
    /// A(x(h, b)), the first factor of a bridge's term in the second composition layer.
    ToBridge(Slot, Slot),
    /// B(x(b, t)), the second factor.
    FromBridge(Slot, Slot),
    /// A pair's input to the meaning graph. Only a model that reads described relations has this
    /// kind of row and the next two.
    Meaning(Slot, Slot),
    /// The head's part of that input, where the tail is in another window.
    MeaningAsHead(Slot),
    MeaningAsTail(Slot),
}

impl Cell {
    pub fn count(entities: usize) -> usize {
        Self::MeaningAsTail(Slot(entities)).index(entities)
    }

    pub fn count_without_meanings(entities: usize) -> usize {
        Self::Meaning(Slot(0), Slot(0)).index(entities)
    }

    pub fn all(entities: usize) -> impl Iterator<Item = Self> {
        let slots = move || (0..entities).map(Slot);
        let list = move |cell: fn(Slot) -> Self| slots().map(cell);
        let grid = move |cell: fn(Slot, Slot) -> Self| {
            slots().flat_map(move |a| slots().map(move |b| cell(a, b)))
        };
        let first = [Self::Node, Self::AsHead, Self::AsTail];
        let grids = [Self::Pair, Self::ToBridge, Self::FromBridge, Self::Meaning];
        let last = [Self::MeaningAsHead, Self::MeaningAsTail];
        (first.into_iter().flat_map(list))
            .chain(grids.into_iter().flat_map(grid))
            .chain(last.into_iter().flat_map(list))
    }

    pub fn row(self, window: WindowId, entities: usize) -> Row {
        Row {
            window,
            index: self.index(entities) as u32,
        }
    }

    pub fn index(self, entities: usize) -> usize {
        let grid = |block: usize, a: Slot, b: Slot| (3 + block * entities + a.0) * entities + b.0;
        match self {
            Self::Node(slot) => slot.0,
            Self::AsHead(slot) => entities + slot.0,
            Self::AsTail(slot) => 2 * entities + slot.0,
            Self::Pair(head, tail) => grid(0, head, tail),
            Self::ToBridge(head, bridge) => grid(1, head, bridge),
            Self::FromBridge(bridge, tail) => grid(2, bridge, tail),
            Self::Meaning(head, tail) => grid(3, head, tail),
            Self::MeaningAsHead(slot) => grid(4, Slot(0), slot),
            Self::MeaningAsTail(slot) => grid(4, Slot(1), slot),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub window: WindowId,
    pub index: u32,
}

pub trait Tables {
    fn width(&self) -> usize;
    fn row(&self, row: Row) -> &[f32];
}

#[derive(Clone, Copy, Debug)]
pub enum Term {
    Row(Row),
    Product(Row, Row),
}

impl Term {
    pub fn rows(self) -> [Row; 2] {
        match self {
            Self::Row(row) => [row, row],
            Self::Product(a, b) => [a, b],
        }
    }

    fn add_to(self, sum: &mut [f32], tables: &impl Tables) {
        match self {
            Self::Row(row) => sum
                .iter_mut()
                .zip(tables.row(row))
                .for_each(|(sum, x)| *sum += x),
            Self::Product(a, b) => {
                let factors = tables.row(a).iter().zip(tables.row(b));
                sum.iter_mut()
                    .zip(factors)
                    .for_each(|(sum, (a, b))| *sum += a * b);
            }
        }
    }

    /// The term's squared length.
    pub(crate) fn strength(self, tables: &impl Tables, scratch: &mut [f32]) -> f32 {
        const LANES: usize = 8;
        scratch.fill(0.0);
        self.add_to(scratch, tables);
        let mut sums = [0.0; LANES];
        for chunk in scratch.chunks(LANES) {
            sums.iter_mut()
                .zip(chunk)
                .for_each(|(sum, x)| *sum += x * x);
        }
        sums.iter().sum()
    }
}

/// An array of vectors that are not yet computed. Each is given as the terms that it is the sum of.
#[derive(Clone, Debug)]
pub struct RowSums {
    shape: Vec<usize>,
    bounds: Vec<usize>,
    terms: Vec<Term>,
}

impl RowSums {
    /// `shape` is without the last axis, the width. `vectors` fill the array in row-major order.
    pub fn new<T: IntoIterator<Item = Term>>(
        shape: &[usize],
        vectors: impl Iterator<Item = T>,
    ) -> Self {
        let (mut bounds, mut terms) = (vec![0], Vec::new());
        for vector in vectors {
            terms.extend(vector);
            bounds.push(terms.len());
        }
        Self {
            shape: shape.to_vec(),
            bounds,
            terms,
        }
    }

    pub fn shape(&self, width: usize) -> Vec<usize> {
        [&self.shape[..], &[width]].concat()
    }

    pub fn vectors(&self) -> impl ExactSizeIterator<Item = &[Term]> {
        self.bounds
            .windows(2)
            .map(|bounds| &self.terms[bounds[0]..bounds[1]])
    }

    pub fn compute(&self, tables: &impl Tables) -> Array<f32> {
        let width = tables.width();
        let mut values = vec![0.0; self.vectors().len() * width];
        for (sum, terms) in values.chunks_exact_mut(width).zip(self.vectors()) {
            terms.iter().for_each(|term| term.add_to(sum, tables));
        }
        Array {
            shape: self.shape(width),
            values,
        }
    }
}
