//! [`Ops`](crate::network::Ops) on candle tensors. On a CPU the heavy operators are our own kernels: candle's stock
//! ones are several times slower there, and its fused ones pass no gradient.

#[cfg(target_arch = "x86_64")]
mod bfloat;
mod kernel;
mod ops;
mod pointwise;
mod products;
mod rows;
mod stock;
mod tape;
#[cfg(test)]
mod tests;

pub(crate) use kernel::vectorised;
pub use kernel::{add_to, sum_by, with_values};
pub use ops::Tensors;
pub use rows::Stacking;
pub use tape::{Gradients, Tape};

use anyhow::Result;
use candle_core::Tensor;

/// The tables of a sample's windows, one below the other.
pub struct StackedTables {
    pub values: Tensor,
    pub stacking: Stacking,
}

impl StackedTables {
    /// Each is `[1, rows, width]`.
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

fn with_size(shape: &[usize], axis: usize, size: usize) -> Vec<usize> {
    let mut shape = shape.to_vec();
    shape[axis] = size;
    shape
}

pub fn like(tensor: &Tensor, values: Vec<f32>) -> Result<Tensor> {
    Ok(Tensor::from_vec(values, tensor.shape(), tensor.device())?)
}

pub fn values(tensor: &Tensor) -> Result<Vec<f32>> {
    Ok(with_values(&[tensor], |values| values[0].to_vec())?)
}
