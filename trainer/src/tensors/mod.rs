//! [`Ops`] on candle tensors. On a CPU the heavy operators are our own kernels: candle's stock
//! ones are several times slower there, and its fused ones pass no gradient.

#[cfg(target_arch = "x86_64")]
mod bfloat;
mod kernel;
mod pointwise;
mod products;
mod rows;
mod stock;
mod tape;

pub(crate) use kernel::vectorised;
pub use kernel::{add_to, sum_by, with_values};
pub use rows::Stacking;
pub use tape::{Gradients, Tape};

use crate::network::{Binary, Dim, Ops, Unary, plain_attention, plain_compose};
use crate::parameters::{Parameters, Spec};
use anyhow::{Context, Result};
use candle_core::{D, Tensor};
use kernel::Operator;
use pointwise::{LayerNorm, Softmax};
use products::{Attention, Linear, Product};
use rand::Rng;
use relweave_engine::network::{Input, Inputs, Port};
use rows::{Axis, Compose, Mix, Repeat, Sum};

const DROPOUT: f32 = 0.2;
/// λ of equation 13.
const RELAXATION: f32 = 0.2;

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

pub struct Tensors<'a> {
    parameters: &'a Parameters,
    inputs: Vec<(Port, Tensor)>,
    /// In training.
    tape: Option<&'a Tape>,
}

impl<'a> Tensors<'a> {
    pub fn new(
        parameters: &'a Parameters,
        inputs: Inputs,
        tables: Option<&StackedTables>,
        tape: Option<&'a Tape>,
    ) -> Result<Self> {
        let tensor = |input| -> Result<Tensor> {
            Ok(match input {
                Input::Indices(array) => {
                    Tensor::from_vec(array.values, array.shape, &parameters.device)?
                }
                Input::Values(array) => {
                    Tensor::from_vec(array.values, array.shape, &parameters.device)?
                }
                Input::Mixed(recipe) => {
                    let StackedTables { values, stacking } =
                        tables.context("a recipe needs tables")?;
                    if parameters.stock {
                        return Ok(stock::mix(values, &recipe, stacking)?);
                    }
                    let shape = recipe.shape(stacking.width);
                    values.contiguous()?.apply_op1(Operator::new(
                        Mix {
                            recipe,
                            stacking: stacking.clone(),
                        },
                        &shape,
                    ))?
                }
            })
        };
        let inputs = inputs
            .into_iter()
            .map(|(port, input)| Ok((port, tensor(input)?)))
            .collect::<Result<_>>()?;
        Ok(Self {
            parameters,
            inputs,
            tape,
        })
    }
}

fn with_size(shape: &[usize], axis: usize, size: usize) -> Vec<usize> {
    let mut shape = shape.to_vec();
    shape[axis] = size;
    shape
}

fn axis_of(shape: &[usize], axis: usize) -> Axis {
    Axis {
        count: shape[axis],
        inner: shape[axis + 1..].iter().product(),
    }
}

/// Repeats each axis of size 1 to its size in `other`.
fn broadcast(x: &Tensor, other: &Tensor) -> Result<Tensor> {
    let mut x = x.contiguous()?;
    for (axis, &size) in other.dims().iter().enumerate().rev() {
        if x.dim(axis)? == 1 && size > 1 {
            let shape = with_size(x.dims(), axis, size);
            x = x.apply_op1(Operator::new(Repeat(axis_of(&shape, axis)), &shape))?;
        }
    }
    Ok(x)
}

pub fn like(tensor: &Tensor, values: Vec<f32>) -> Result<Tensor> {
    Ok(Tensor::from_vec(values, tensor.shape(), tensor.device())?)
}

pub fn values(tensor: &Tensor) -> Result<Vec<f32>> {
    Ok(with_values(&[tensor], |values| values[0].to_vec())?)
}

impl Ops for Tensors<'_> {
    type Tensor = Tensor;

    fn input(&self, port: Port, _rank: usize) -> Result<Tensor> {
        let found = self.inputs.iter().find(|(given, _)| *given == port);
        Ok(found
            .with_context(|| format!("no input for {port:?}"))?
            .1
            .clone())
    }

    fn parameter(&self, spec: &Spec) -> Result<Tensor> {
        self.parameters.get(spec)
    }

    fn embed(&self, table: &Spec, indices: &Tensor) -> Result<Tensor> {
        self.gather(&self.parameter(table)?, indices)
    }

    fn linear(&self, x: &Tensor, weight: &Spec, bias: Option<&Spec>) -> Result<Tensor> {
        if self.parameters.stock {
            let bias = bias.map(|bias| self.parameter(bias)).transpose()?;
            return Ok(stock::linear(x, &self.parameter(weight)?, bias.as_ref())?);
        }
        let (inner, columns) = (weight.shape[0], weight.shape[1]);
        let (x, name, weight) = (x.contiguous()?, &weight.name, self.parameter(weight)?);
        let sink = self
            .tape
            .filter(|_| weight.is_variable())
            .map(|tape| tape.sink(name));
        let operator = Operator::new(
            Linear {
                inner,
                columns,
                sink,
            },
            &with_size(x.dims(), x.rank() - 1, columns),
        );
        Ok(match bias {
            Some(bias) => x.apply_op3(&weight, &self.parameter(bias)?, operator)?,
            None => x.apply_op2(&weight, operator)?,
        })
    }

    fn layer_norm(&self, x: &Tensor, scale: &Spec, shift: &Spec, epsilon: f32) -> Result<Tensor> {
        let (scale, shift) = (self.parameter(scale)?, self.parameter(shift)?);
        if self.parameters.stock {
            return Ok(stock::layer_norm(x, &scale, &shift, epsilon)?);
        }
        Ok(x.contiguous()?.apply_op3(
            &scale,
            &shift,
            Operator::new(LayerNorm { epsilon }, x.dims()),
        )?)
    }

    fn unary(&self, op: Unary, x: &Tensor) -> Result<Tensor> {
        if self.parameters.stock {
            return Ok(stock::unary(op, x)?);
        }
        Ok(x.contiguous()?.apply_op1(Operator::new(op, x.dims()))?)
    }

    fn binary(&self, op: Binary, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let (a, b) = if self.parameters.stock {
            (a.clone(), b.clone())
        } else {
            (broadcast(a, b)?, broadcast(b, a)?)
        };
        Ok(match op {
            Binary::Add => a.broadcast_add(&b),
            Binary::Sub => a.broadcast_sub(&b),
            Binary::Mul => a.broadcast_mul(&b),
            Binary::Div => a.broadcast_div(&b),
        }?)
    }

    fn affine(&self, x: &Tensor, scale: f32, shift: f32) -> Result<Tensor> {
        // Candle's backward pass gives a product with zero no gradient, and then misses it.
        let x = if scale == 0.0 { &x.detach() } else { x };
        Ok(x.affine(scale.into(), shift.into())?)
    }

    fn softmax(&self, x: &Tensor) -> Result<Tensor> {
        if self.parameters.stock {
            return Ok(stock::softmax(x)?);
        }
        Ok(x.contiguous()?.apply_op1(Operator::new(
            Softmax {
                width: x.dim(D::Minus1)?,
            },
            x.dims(),
        ))?)
    }

    fn sum(&self, x: &Tensor, axis: usize) -> Result<Tensor> {
        if self.parameters.stock {
            return Ok(x.sum_keepdim(axis)?);
        }
        Ok(x.contiguous()?.apply_op1(Operator::new(
            Sum(axis_of(x.dims(), axis)),
            &with_size(x.dims(), axis, 1),
        ))?)
    }

    fn matmul(&self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        if self.parameters.stock {
            return Ok(a.contiguous()?.matmul(&b.contiguous()?)?);
        }
        let product = Product {
            rows: a.dim(D::Minus2)?,
            inner: a.dim(D::Minus1)?,
            columns: b.dim(D::Minus1)?,
        };
        let shape = with_size(a.dims(), a.rank() - 1, product.columns);
        Ok(a.contiguous()?
            .apply_op2(&b.contiguous()?, Operator::new(product, &shape))?)
    }

    fn reshape(&self, x: &Tensor, shape: &[Dim<Tensor>]) -> Result<Tensor> {
        let known = |dim: &Dim<Tensor>| match *dim {
            Dim::Is(size) => Some(size),
            Dim::Of(other, axis) => Some(other.dims()[axis]),
            Dim::Rest => None,
        };
        let rest = x.elem_count() / shape.iter().filter_map(known).product::<usize>();
        Ok(x.reshape(
            shape
                .iter()
                .map(|dim| known(dim).unwrap_or(rest))
                .collect::<Vec<_>>(),
        )?)
    }

    fn permute(&self, x: &Tensor, axes: &[usize]) -> Result<Tensor> {
        Ok(x.permute(axes)?.contiguous()?)
    }

    fn concat(&self, parts: &[&Tensor], axis: usize) -> Result<Tensor> {
        Ok(Tensor::cat(parts, axis)?.contiguous()?)
    }

    fn slice(&self, x: &Tensor, axis: usize, start: usize, end: isize) -> Result<Tensor> {
        let end = if end < 0 {
            x.dim(axis)? - end.unsigned_abs()
        } else {
            end.unsigned_abs()
        };
        Ok(x.narrow(axis, start, end - start)?.contiguous()?)
    }

    fn gather(&self, x: &Tensor, indices: &Tensor) -> Result<Tensor> {
        let rows = x.contiguous()?.index_select(&indices.flatten_all()?, 0)?;
        Ok(rows.reshape([indices.dims(), &x.dims()[1..]].concat())?)
    }

    fn attention(&self, qkv: &Tensor, heads: usize, size: usize) -> Result<Tensor> {
        if self.parameters.stock {
            return plain_attention(self, qkv, heads, size);
        }
        Ok(qkv.contiguous()?.apply_op1(Operator::new(
            Attention::new(heads, size),
            &[1, qkv.dim(1)?, heads * size],
        ))?)
    }

    fn compose(&self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        if self.parameters.stock {
            return plain_compose(self, a, b);
        }
        let (_, entities, _, width) = a.dims4()?;
        Ok(a.contiguous()?.apply_op2(
            &b.contiguous()?,
            Operator::new(Compose { entities, width }, a.dims()),
        )?)
    }

    fn dropout(&self, x: &Tensor) -> Result<Tensor> {
        let Some(Tape { noise, .. }) = self.tape else {
            return Ok(x.clone());
        };
        let mut draws = vec![0u8; x.elem_count()];
        noise.borrow_mut().fill(&mut draws[..]);
        let mask = draws
            .iter()
            .map(|&draw| f32::from(draw >= (DROPOUT * 256.0) as u8) / (1.0 - DROPOUT));
        Ok(x.mul(&like(x, mask.collect())?)?)
    }

    /// Equations 12 to 14: a hard Gumbel sample, with the gradient of the soft one.
    fn select(&self, keep: &Tensor) -> Result<Tensor> {
        let Some(Tape { noise, .. }) = self.tape else {
            return Ok(keep.clone());
        };
        let logit = |p: f32| (p / (1.0 - p)).ln();
        let mut noise = noise.borrow_mut();
        let sample = |p: f32| {
            if !(1e-4..1.0 - 1e-4).contains(&p) {
                return (p.round(), 0.0);
            }
            // The difference of two Gumbel draws is a logistic one.
            let soft = 1.0 / (1.0 + (-(logit(p) + logit(noise.random())) / RELAXATION).exp());
            (
                soft.round(),
                soft * (1.0 - soft) / (RELAXATION * p * (1.0 - p)),
            )
        };
        let (hard, slopes) = values(keep)?.into_iter().map(sample).unzip();
        Ok(keep
            .sub(&keep.detach())?
            .mul(&like(keep, slopes)?)?
            .add(&like(keep, hard)?)?)
    }
}

#[cfg(test)]
mod tests;
