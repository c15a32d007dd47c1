//! The encoded windows of one training sample, as one tensor.

use anyhow::Result;
use candle_core::Tensor;
use relweave_engine::network::table::{Row, Tables};

/// The tables of vectors that the encoder gave for a sample's windows, concatenated by rows.
pub struct StackedTables {
    pub values: Tensor,
    pub stacking: Stacking,
}

impl StackedTables {
    /// Each table has the shape `[1, rows, width]`.
    pub fn new(tables: &[&Tensor]) -> Result<Self> {
        let starts = tables.iter().scan(0, |next, table| {
            Some(std::mem::replace(next, *next + table.dims()[1]))
        });
        let values = Tensor::cat(tables, 1)?.squeeze(0)?;
        Ok(Self {
            stacking: Stacking {
                starts: starts.collect(),
                width: values.dim(1)?,
            },
            values,
        })
    }
}

/// The row at which each window's table starts in [`StackedTables::values`].
#[derive(Clone)]
pub struct Stacking {
    pub starts: Vec<usize>,
    pub width: usize,
}

impl Stacking {
    pub(super) fn index(&self, row: Row) -> usize {
        self.starts[row.window.index()] + row.index as usize
    }

    pub(super) fn range(&self, row: Row) -> std::ops::Range<usize> {
        let start = self.index(row) * self.width;
        start..start + self.width
    }

    /// Lets the engine's code read `values` as the windows' tables.
    pub fn over<'a>(&'a self, values: &'a [f32]) -> impl Tables {
        struct Stacked<'a>(&'a Stacking, &'a [f32]);
        impl Tables for Stacked<'_> {
            fn width(&self) -> usize {
                self.0.width
            }

            fn row(&self, row: Row) -> &[f32] {
                &self.1[self.0.range(row)]
            }
        }
        Stacked(self, values)
    }
}
