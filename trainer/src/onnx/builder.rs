//! Implements [`Ops`] by adding nodes to an ONNX graph. A tensor is the name of a value in that
//! graph.

use super::proto::{self, Attribute, Graph, Model, Node, OperatorSet, ValueInfo};
use super::weights::{Scaling, Weights};
use crate::network::{Binary, Dim, Ops, Unary};
use crate::parameters::{Parameters, Spec};
use crate::tensors::values;
use anyhow::Result;
use prost::Message;
use relweave_engine::network::Port;
use std::cell::RefCell;

/// The domain of ONNX Runtime's own operators.
const RUNTIME_DOMAIN: &str = "com.microsoft";

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    /// Linear layers multiply integers, with a scale that is computed from the whole input of each
    /// call. This is for the CPU, and only where that input is one window, so that no document
    /// affects another's result.
    Int8,
    /// The runtime turns the weights back into floats when it loads the graph.
    Float,
    /// As `Float`, with linear layers in half precision. For a GPU.
    Half,
    /// The weights are not quantised. This is only used to measure what quantising costs.
    Exact,
}

pub struct Builder<'a> {
    parameters: &'a Parameters,
    weights: &'a RefCell<Weights>,
    arithmetic: Arithmetic,
    pub takes_batches: bool,
    graph: RefCell<Graph>,
}

impl<'a> Builder<'a> {
    pub fn new(
        parameters: &'a Parameters,
        weights: &'a RefCell<Weights>,
        arithmetic: Arithmetic,
    ) -> Self {
        Self {
            parameters,
            weights,
            arithmetic,
            takes_batches: false,
            graph: RefCell::default(),
        }
    }

    /// The ONNX file. Each output has a name, a value and a rank.
    pub fn finish(self, name: &str, outputs: &[(&str, &String, usize)]) -> Vec<u8> {
        let mut graph = Graph {
            name: name.into(),
            ..self.graph.into_inner()
        };
        for &(name, value, rank) in outputs {
            let (input, output) = (vec![value.clone()], vec![name.into()]);
            graph.node.push(Node {
                input,
                output,
                op_type: "Identity".into(),
                ..Node::default()
            });
            graph.output.push(ValueInfo::new(name, proto::FLOAT, rank));
        }
        let opset_import = [("", 17), (RUNTIME_DOMAIN, 1)].map(|(domain, version)| OperatorSet {
            domain: domain.into(),
            version,
        });
        Model {
            ir_version: 8,
            producer_name: "relweave".into(),
            graph: Some(graph),
            opset_import: opset_import.into(),
        }
        .encode_to_vec()
    }

    fn node_in(
        &self,
        domain: &str,
        op: &str,
        inputs: &[&String],
        attribute: Vec<Attribute>,
    ) -> String {
        let mut graph = self.graph.borrow_mut();
        let output = format!("{op}_{}", graph.node.len());
        let input = inputs.iter().map(|&name| name.clone()).collect();
        graph.node.push(Node {
            input,
            output: vec![output.clone()],
            op_type: op.into(),
            attribute,
            domain: domain.into(),
        });
        output
    }

    fn node(&self, op: &str, inputs: &[&String], attributes: impl Into<Vec<Attribute>>) -> String {
        self.node_in("", op, inputs, attributes.into())
    }

    fn initializer(&self, tensor: proto::Tensor) -> String {
        let name = tensor.name.clone();
        let mut graph = self.graph.borrow_mut();
        if graph.initializer.iter().all(|known| known.name != name) {
            graph.initializer.push(tensor);
        }
        name
    }

    fn integer(&self, value: i64) -> String {
        let name = format!("integer_{value}");
        let raw_data = value.to_le_bytes().into();
        self.initializer(proto::Tensor {
            dims: vec![1],
            data_type: proto::INT64,
            name,
            raw_data,
            ..Default::default()
        })
    }

    fn number(&self, value: f32) -> String {
        let name = format!("number_{value}");
        let raw_data = value.to_le_bytes().into();
        self.initializer(proto::Tensor {
            data_type: proto::FLOAT,
            name,
            raw_data,
            ..Default::default()
        })
    }

    fn quantised(&self, spec: &Spec, scaling: Scaling) -> Result<[String; 2]> {
        let values = values(&self.parameters.get(spec)?)?;
        let tensors =
            self.weights
                .borrow_mut()
                .quantised(&spec.name, &spec.shape, &values, scaling);
        Ok(tensors.map(|tensor| self.initializer(tensor)))
    }

    fn restored(&self, steps: &String, scales: &String) -> String {
        self.node("Mul", &[&self.cast(steps, proto::FLOAT), scales], [])
    }

    fn cast(&self, x: &String, to: i32) -> String {
        self.node("Cast", &[x], [Attribute::int("to", to.into())])
    }
}

impl Ops for Builder<'_> {
    type Tensor = String;

    fn takes_batches(&self) -> bool {
        self.takes_batches
    }

    fn input(&self, port: Port, rank: usize) -> Result<String> {
        let name = port.name();
        let mut graph = self.graph.borrow_mut();
        if graph.input.iter().all(|known| known.name != name) {
            graph.input.push(ValueInfo::new(
                &name,
                if port.takes_indices() {
                    proto::INT64
                } else {
                    proto::FLOAT
                },
                rank,
            ));
        }
        Ok(name)
    }

    fn parameter(&self, spec: &Spec) -> Result<String> {
        let tensor = self.weights.borrow_mut().float(
            &spec.name,
            &spec.shape,
            &values(&self.parameters.get(spec)?)?,
        );
        Ok(self.initializer(tensor))
    }

    fn embed(&self, table: &Spec, indices: &String) -> Result<String> {
        if self.arithmetic == Arithmetic::Exact {
            return self.gather(&self.parameter(table)?, indices);
        }
        let [steps, scales] = self.quantised(table, Scaling::Rows)?;
        Ok(self.restored(
            &self.gather(&steps, indices)?,
            &self.gather(&scales, indices)?,
        ))
    }

    fn linear(&self, x: &String, weight: &Spec, bias: Option<&Spec>) -> Result<String> {
        let bias = bias.map(|bias| self.parameter(bias)).transpose()?;
        let quantised = || self.quantised(weight, Scaling::Columns);
        let restored = || quantised().map(|[steps, scales]| self.restored(&steps, &scales));
        let product = match self.arithmetic {
            Arithmetic::Int8 => {
                let [steps, scales] = quantised()?;
                let no_zero_point = String::new();
                let inputs = [
                    x,
                    &steps,
                    &scales,
                    &no_zero_point,
                    &bias.unwrap_or_default(),
                ];
                return Ok(self.node_in(
                    RUNTIME_DOMAIN,
                    "DynamicQuantizeMatMul",
                    &inputs,
                    Vec::new(),
                ));
            }
            Arithmetic::Float => self.matmul(x, &restored()?)?,
            Arithmetic::Half => {
                let [x, weight] = [x, &restored()?].map(|factor| self.cast(factor, proto::HALF));
                self.cast(&self.matmul(&x, &weight)?, proto::FLOAT)
            }
            Arithmetic::Exact => self.matmul(x, &self.parameter(weight)?)?,
        };
        bias.map_or(Ok(product.clone()), |bias| self.add(&product, &bias))
    }

    fn layer_norm(&self, x: &String, scale: &Spec, shift: &Spec, epsilon: f32) -> Result<String> {
        let inputs = [x, &self.parameter(scale)?, &self.parameter(shift)?];
        Ok(self.node(
            "LayerNormalization",
            &inputs,
            [Attribute::float("epsilon", epsilon)],
        ))
    }

    fn unary(&self, op: Unary, x: &String) -> Result<String> {
        let domain = if matches!(op, Unary::Gelu) {
            RUNTIME_DOMAIN
        } else {
            ""
        };
        Ok(self.node_in(domain, &format!("{op:?}"), &[x], Vec::new()))
    }

    fn binary(&self, op: Binary, a: &String, b: &String) -> Result<String> {
        Ok(self.node(&format!("{op:?}"), &[a, b], []))
    }

    fn affine(&self, x: &String, scale: f32, shift: f32) -> Result<String> {
        let scaled = if scale == 1.0 {
            x.clone()
        } else {
            self.mul(x, &self.number(scale))?
        };
        if shift == 0.0 {
            Ok(scaled)
        } else {
            self.add(&scaled, &self.number(shift))
        }
    }

    fn softmax(&self, x: &String) -> Result<String> {
        Ok(self.node("Softmax", &[x], []))
    }

    fn sum(&self, x: &String, axis: usize) -> Result<String> {
        Ok(self.node("ReduceSum", &[x, &self.integer(axis as i64)], []))
    }

    fn matmul(&self, a: &String, b: &String) -> Result<String> {
        Ok(self.node("MatMul", &[a, b], []))
    }

    fn reshape(&self, x: &String, shape: &[Dim<String>]) -> Result<String> {
        let size = |dim: &Dim<String>| match *dim {
            Dim::Is(size) => self.integer(size as i64),
            Dim::Of(other, axis) => self.node(
                "Shape",
                &[other],
                [
                    Attribute::int("start", axis as i64),
                    Attribute::int("end", axis as i64 + 1),
                ],
            ),
            Dim::Rest => self.integer(-1),
        };
        let sizes: Vec<String> = shape.iter().map(size).collect();
        Ok(self.node(
            "Reshape",
            &[x, &self.concat(&sizes.iter().collect::<Vec<_>>(), 0)?],
            [],
        ))
    }

    fn permute(&self, x: &String, axes: &[usize]) -> Result<String> {
        Ok(self.node(
            "Transpose",
            &[x],
            [Attribute::ints(
                "perm",
                axes.iter().map(|&axis| axis as i64).collect(),
            )],
        ))
    }

    fn concat(&self, parts: &[&String], axis: usize) -> Result<String> {
        Ok(self.node("Concat", parts, [Attribute::int("axis", axis as i64)]))
    }

    fn slice(&self, x: &String, axis: usize, start: usize, end: isize) -> Result<String> {
        let [start, end, axis] =
            [start as i64, end as i64, axis as i64].map(|value| self.integer(value));
        Ok(self.node("Slice", &[x, &start, &end, &axis], []))
    }

    fn gather(&self, x: &String, indices: &String) -> Result<String> {
        Ok(self.node("Gather", &[x, indices], []))
    }
}
