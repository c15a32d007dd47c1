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

/// One size of a new shape.
pub enum Dim<'a, T> {
    Is(usize),
    /// The size of an axis of another tensor.
    Of(&'a T, usize),
    Rest,
}

pub trait Ops {
    type Tensor: Clone;

    fn input(&self, port: Port, rank: usize) -> Result<Self::Tensor>;
    fn parameter(&self, spec: &Spec) -> Result<Self::Tensor>;
    /// The rows of a table.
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
    /// Both have the same rank, and an axis of size 1 is broadcast.
    fn binary(&self, op: Binary, a: &Self::Tensor, b: &Self::Tensor) -> Result<Self::Tensor>;
    fn affine(&self, x: &Self::Tensor, scale: f32, shift: f32) -> Result<Self::Tensor>;
    /// Over the last axis.
    fn softmax(&self, x: &Self::Tensor) -> Result<Self::Tensor>;
    /// Keeps the axis, at size 1.
    fn sum(&self, x: &Self::Tensor, axis: usize) -> Result<Self::Tensor>;
    /// Both have the same leading axes.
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
    /// The rows of a matrix.
    fn gather(&self, x: &Self::Tensor, indices: &Self::Tensor) -> Result<Self::Tensor>;
    /// Self-attention over `[tokens, 3 × heads × size]`: scaled queries, keys and values.
    fn attention(&self, qkv: &Self::Tensor, heads: usize, size: usize) -> Result<Self::Tensor>;
    /// Σ over b of `a[h, b] ⊙ b[b, t]`, for two grids of vectors.
    fn compose(&self, a: &Self::Tensor, b: &Self::Tensor) -> Result<Self::Tensor>;

    fn dropout(&self, x: &Self::Tensor) -> Result<Self::Tensor> {
        Ok(x.clone())
    }

    /// The selector of equation 14: a sample in training, and otherwise its expectation.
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
