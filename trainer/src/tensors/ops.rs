//! Maps each of the network's operators to one of our kernels, or to candle's stock operators.

use super::kernel::Operator;
use super::pointwise::{LayerNorm, Softmax};
use super::products::{Attention, Linear, Product};
use super::rows::{Axis, Compose, Mix, Repeat, Sum};
use super::slices::with_size;
use super::stacked::StackedTables;
use super::stock;
use super::tape::Tape;
use crate::network::{Binary, Dim, Ops, Unary, plain_attention, plain_compose};
use crate::parameters::{Parameters, Spec};
use anyhow::{Context, Result};
use candle_core::{D, Tensor};
use relweave_engine::network::{Input, Inputs, Port};

/// One forward pass of the network.
pub struct Tensors<'a> {
    parameters: &'a Parameters,
    inputs: Vec<(Port, Tensor)>,
    /// `None` outside training, which turns off dropout and edge sampling.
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
                Input::RowSums(row_sums) => {
                    let StackedTables { values, stacking } =
                        tables.context("a recipe needs tables")?;
                    if parameters.stock {
                        return Ok(stock::mix(values, &row_sums, stacking)?);
                    }
                    let shape = row_sums.shape(stacking.width);
                    values.contiguous()?.apply_op1(Operator::new(
                        Mix {
                            row_sums,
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
        let x = x.contiguous()?;
        let name = &weight.name;
        let weight = self.parameter(weight)?;
        let gradient_sum = self
            .tape
            .filter(|_| weight.is_variable())
            .map(|tape| tape.gradient_sum(name));
        let operator = Operator::new(
            Linear {
                inner,
                columns,
                gradient_sum,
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
        // Candle computes no gradient for a product with zero, and its backward pass then fails to
        // find one. So such an input is detached.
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
        self.tape.map_or(Ok(x.clone()), |tape| tape.dropout(x))
    }

    fn select(&self, keep: &Tensor) -> Result<Tensor> {
        self.tape.map_or(Ok(keep.clone()), |tape| tape.select(keep))
    }
}
