//! The costly operators, composed of candle's stock ones, for a GPU. Candle's fused operators pass
//! no gradient, so none is used.

use super::slices::with_size;
use super::stacked::Stacking;
use crate::network::Unary;
use candle_core::{D, Result, Tensor};
use relweave_engine::network::table::{RowSums, Term};

pub fn linear(x: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    let (inner, columns) = weight.dims2()?;
    let product = x.reshape(((), inner))?.matmul(weight)?;
    let sum = bias.map_or(Ok(product.clone()), |bias| product.broadcast_add(bias))?;
    sum.reshape(with_size(x.dims(), x.rank() - 1, columns))
}

pub fn layer_norm(x: &Tensor, scale: &Tensor, shift: &Tensor, epsilon: f32) -> Result<Tensor> {
    let centred = x.broadcast_sub(&x.mean_keepdim(D::Minus1)?)?;
    let deviation = (centred.sqr()?.mean_keepdim(D::Minus1)? + f64::from(epsilon))?.sqrt()?;
    centred
        .broadcast_div(&deviation)?
        .broadcast_mul(scale)?
        .broadcast_add(shift)
}

pub fn unary(op: Unary, x: &Tensor) -> Result<Tensor> {
    match op {
        Unary::Gelu => x.gelu_erf(),
        Unary::Tanh => x.tanh(),
        Unary::Sigmoid => x.affine(0.5, 0.0)?.tanh()?.affine(0.5, 0.5),
        Unary::Relu => x.relu(),
        Unary::Exp => x.exp(),
        Unary::Log => x.log(),
    }
}

pub fn softmax(x: &Tensor) -> Result<Tensor> {
    let raised = x
        .broadcast_sub(&x.detach().max_keepdim(D::Minus1)?)?
        .exp()?;
    raised.broadcast_div(&raised.sum_keepdim(D::Minus1)?)
}

pub fn mix(tables: &Tensor, row_sums: &RowSums, stacking: &Stacking) -> Result<Tensor> {
    // With a row of ones appended, a single row is a product too, so all terms are computed alike.
    let ones = tables.dim(0)?;
    let tables = Tensor::cat(&[tables, &tables.narrow(0, 0, 1)?.ones_like()?], 0)?;
    let terms = row_sums.vectors().enumerate().flat_map(|(vector, terms)| {
        terms.iter().map(move |&term| match term {
            Term::Row(row) => [vector, stacking.index(row), ones],
            Term::Product(a, b) => [vector, stacking.index(a), stacking.index(b)],
        })
    });
    let terms: Vec<[usize; 3]> = terms.collect();
    let column = |index: usize| {
        Tensor::from_iter(terms.iter().map(|term| term[index] as u32), tables.device())
    };
    let mut sums = Tensor::zeros(
        (row_sums.vectors().len(), stacking.width),
        tables.dtype(),
        tables.device(),
    )?;
    if !terms.is_empty() {
        let products =
            (tables.index_select(&column(1)?, 0)? * tables.index_select(&column(2)?, 0)?)?;
        sums = sums.index_add(&column(0)?, &products, 0)?;
    }
    sums.reshape(row_sums.shape(stacking.width))
}
