//! The network. It is written once in the operators of [`Ops`], and serves both training and
//! export.

mod encoder;
mod joint;
mod lgcr;
mod meaning;
mod ops;
mod window;

pub use encoder::EncoderShape;
pub use meaning::{BASIS, CENTRE, WORD_LAYER};
pub use ops::{Binary, Dim, Ops, Unary, plain_attention, plain_compose};
pub use window::WindowOutputs;

use crate::parameters::{Init, Spec};
use anyhow::Result;
use relweave_engine::model::Kind;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub encoder: EncoderShape,
    /// The width of every vector after the encoder.
    pub width: usize,
    pub relations: usize,
    /// Whether it reads described relations too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub describes: bool,
    /// Not saved here, because the manifest has its own field for it.
    #[serde(skip)]
    pub kind: Kind,
    #[serde(skip)]
    pub variant: Variant,
}

/// The variants of the global graph for the ablations: the paper's four, and one with its division
/// by degrees.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Variant {
    #[default]
    Full,
    WithoutEffects,
    WithoutConvolution,
    WithoutSampling,
    WithoutTreatment,
    WithDegrees,
}

pub struct Network<'a, O> {
    pub ops: &'a O,
    pub shape: Shape,
}

impl<O: Ops> Network<'_, O> {
    pub fn linear(&self, name: &str, x: &O::Tensor, shape: [usize; 2]) -> Result<O::Tensor> {
        let bias = Spec::new(format!("{name}.bias"), &shape[1..], Init::Constant(0.0));
        self.ops.linear(x, &Spec::weight(name, shape), Some(&bias))
    }

    /// A linear layer without a bias.
    fn project(&self, name: &str, x: &O::Tensor, shape: [usize; 2]) -> Result<O::Tensor> {
        self.ops.linear(x, &Spec::weight(name, shape), None)
    }

    fn norm_with(&self, name: &str, x: &O::Tensor, size: usize, epsilon: f32) -> Result<O::Tensor> {
        let scale = Spec::new(format!("{name}.weight"), &[size], Init::Constant(1.0));
        let shift = Spec::new(format!("{name}.bias"), &[size], Init::Constant(0.0));
        self.ops.layer_norm(x, &scale, &shift, epsilon)
    }

    fn norm(&self, name: &str, x: &O::Tensor) -> Result<O::Tensor> {
        self.norm_with(name, x, self.shape.width, 1e-5)
    }

    /// Divides by the sum along an axis. Where that is zero, so is the result.
    fn shares(&self, x: &O::Tensor, axis: usize) -> Result<O::Tensor> {
        let total = self.ops.affine(&self.ops.sum(x, axis)?, 1.0, 1e-12)?;
        self.ops.binary(Binary::Div, x, &total)
    }

    /// What a composition layer adds to a pair vector: MLP[LayerNorm(Σ A ⊙ B); x(h, t); x(t, h)].
    fn composed(
        &self,
        layer: &str,
        bridged: &O::Tensor,
        forward: &O::Tensor,
        backward: &O::Tensor,
    ) -> Result<O::Tensor> {
        let ops = self.ops;
        let square = [self.shape.width; 2];
        let name = |part: &str| format!("{layer}.{part}");
        let direct = ops.add(
            &self.linear(&name("forward"), forward, square)?,
            &self.project(&name("backward"), backward, square)?,
        )?;
        let bridged = self.project(
            &name("bridged"),
            &self.norm(&name("bridged_norm"), bridged)?,
            square,
        )?;
        self.linear(
            &name("output"),
            &ops.unary(Unary::Gelu, &ops.add(&bridged, &direct)?)?,
            square,
        )
    }
}
