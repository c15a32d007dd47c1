//! Implements [`Ops`](crate::network::Ops) on candle tensors, for training. The entry point is
//! [`Tensors`].
//!
//! On a CPU the costly operators run our own *kernels*: functions on slices, each with its
//! derivative. Candle's *stock* operators are several times slower there, and its fused ones pass
//! no gradient. On a GPU the stock operators are used.

#[cfg(target_arch = "x86_64")]
mod bfloat;
mod kernel;
mod matrix;
mod ops;
mod pointwise;
mod products;
mod rows;
mod slices;
mod stacked;
mod stock;
mod tape;
#[cfg(test)]
mod tests;

pub(crate) use kernel::vectorised;
pub use kernel::{add_to, sum_by};
pub use ops::Tensors;
pub use slices::{like, values, with_values};
pub use stacked::StackedTables;
pub use tape::{Gradients, Tape};
