//! The operators that the network is written in. Candle tensors implement them for training, and
//! an ONNX graph builder for export.

use crate::parameters::Spec;
use anyhow::Result;
use relweave_engine::network::Port;

#[derive(Clone, Copy, Debug)]
pub enum Unary {
    Gelu,
    Tanh,
    Sigmoid,
    Relu,
    Exp,
    Log,
}

#[derive(Clone, Copy, Debug)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
}

/// The size of one axis in a reshape. `Rest` is whatever the other axes leave.
pub enum Dim<'a, T> {
    Is(usize),
    /// The size of an axis of another tensor.
    Of(&'a T, usize),
    Rest,
}

pub trait Ops: Sized {
    type Tensor: Clone;

    fn input(&self, port: Port, rank: usize) -> Result<Self::Tensor>;
    fn parameter(&self, spec: &Spec) -> Result<Self::Tensor>;
    /// Looks up rows of an embedding table.
    fn embed(&self, table: &Spec, indices: &Self::Tensor) -> Result<Self::Tensor>;
    /// `x · weight + bias` over the last axis.
    fn linear(&self, x: &Self::Tensor, weight: &Spec, bias: Option<&Spec>) -> Result<Self::Tensor>;
    fn layer_norm(
        &self,
        x: &Self::Tensor,
        scale: &Spec,
        shift: &Spec,
        epsilon: f32,
    ) -> Result<Self::Tensor>;
    fn unary(&self, op: Unary, x: &Self::Tensor) -> Result<Self::Tensor>;
    /// An elementwise operator. Both tensors have the same rank, and an axis of size 1 is
    /// broadcast.
    fn binary(&self, op: Binary, a: &Self::Tensor, b: &Self::Tensor) -> Result<Self::Tensor>;
    fn affine(&self, x: &Self::Tensor, scale: f32, shift: f32) -> Result<Self::Tensor>;
    /// The softmax over the last axis.
    fn softmax(&self, x: &Self::Tensor) -> Result<Self::Tensor>;
    /// Sums over an axis, which stays with size 1.
    fn sum(&self, x: &Self::Tensor, axis: usize) -> Result<Self::Tensor>;
    /// A batched matrix product. Both tensors have the same leading axes.
    fn matmul(&self, a: &Self::Tensor, b: &Self::Tensor) -> Result<Self::Tensor>;
    fn reshape(&self, x: &Self::Tensor, shape: &[Dim<Self::Tensor>]) -> Result<Self::Tensor>;
    fn permute(&self, x: &Self::Tensor, axes: &[usize]) -> Result<Self::Tensor>;
    fn concat(&self, parts: &[&Self::Tensor], axis: usize) -> Result<Self::Tensor>;
    /// A negative `end` counts from the end of the axis.
    fn slice(
        &self,
        x: &Self::Tensor,
        axis: usize,
        start: usize,
        end: isize,
    ) -> Result<Self::Tensor>;
    /// Looks up rows of a matrix, for indices of any shape.
    fn gather(&self, x: &Self::Tensor, indices: &Self::Tensor) -> Result<Self::Tensor>;

    /// Whether the window graph takes batches, and so has padding to mask.
    fn takes_batches(&self) -> bool {
        false
    }

    /// Self-attention over `[windows, tokens, 3 × heads × size]`: scaled queries, keys and values.
    fn attention(&self, qkv: &Self::Tensor, heads: usize, size: usize) -> Result<Self::Tensor> {
        plain_attention(self, qkv, heads, size)
    }

    /// Σ over b of `a[h, b] ⊙ b[b, t]`, for each window's two grids of vectors.
    fn compose(&self, a: &Self::Tensor, b: &Self::Tensor) -> Result<Self::Tensor> {
        plain_compose(self, a, b)
    }

    fn dropout(&self, x: &Self::Tensor) -> Result<Self::Tensor> {
        Ok(x.clone())
    }

    /// The edge selector of equation 14, for the probabilities `keep`. It samples in training, and
    /// otherwise returns the expectation.
    fn select(&self, keep: &Self::Tensor) -> Result<Self::Tensor> {
        Ok(keep.clone())
    }

    fn add(&self, a: &Self::Tensor, b: &Self::Tensor) -> Result<Self::Tensor> {
        self.binary(Binary::Add, a, b)
    }

    fn mul(&self, a: &Self::Tensor, b: &Self::Tensor) -> Result<Self::Tensor> {
        self.binary(Binary::Mul, a, b)
    }
}

/// Splits `[windows, rows, heads × size]` into `[windows, heads, rows, size]`.
pub fn by_head<O: Ops>(ops: &O, x: &O::Tensor, heads: usize, size: usize) -> Result<O::Tensor> {
    ops.permute(
        &ops.reshape(
            x,
            &[Dim::Of(x, 0), Dim::Rest, Dim::Is(heads), Dim::Is(size)],
        )?,
        &[0, 2, 1, 3],
    )
}

/// The attention of queries to keys, both in the shape that [`by_head`] gives. Padding gets no
/// attention.
pub fn attend<O: Ops>(
    ops: &O,
    queries: &O::Tensor,
    keys: &O::Tensor,
    size: usize,
) -> Result<O::Tensor> {
    let queries = ops.affine(queries, (size as f32).sqrt().recip(), 0.0)?;
    let mut scores = ops.matmul(&queries, &ops.permute(keys, &[0, 1, 3, 2])?)?;
    if ops.takes_batches() {
        scores = ops.add(&scores, &ops.input(Port::Unseen, 4)?)?;
    }
    ops.softmax(&scores)
}

/// [`Ops::attention`] in simpler operators.
pub fn plain_attention<O: Ops>(
    ops: &O,
    qkv: &O::Tensor,
    heads: usize,
    size: usize,
) -> Result<O::Tensor> {
    let parts = by_head(ops, qkv, 3 * heads, size)?;
    let part = |index: usize| ops.slice(&parts, 1, index * heads, ((index + 1) * heads) as isize);
    let attended = ops.matmul(&attend(ops, &part(0)?, &part(1)?, size)?, &part(2)?)?;
    ops.reshape(
        &ops.permute(&attended, &[0, 2, 1, 3])?,
        &[Dim::Of(qkv, 0), Dim::Rest, Dim::Is(heads * size)],
    )
}

/// [`Ops::compose`] in simpler operators.
pub fn plain_compose<O: Ops>(ops: &O, a: &O::Tensor, b: &O::Tensor) -> Result<O::Tensor> {
    let by_channel = ops.matmul(
        &ops.permute(a, &[0, 3, 1, 2])?,
        &ops.permute(b, &[0, 3, 1, 2])?,
    )?;
    ops.permute(&by_channel, &[0, 2, 3, 1])
}
