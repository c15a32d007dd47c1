//! BERT (equations 2 to 4 of LGCR). An embedding of each token's role replaces the segment
//! embedding.

use super::ops::{attend, by_head};
use super::{Network, Ops, Unary};
use crate::parameters::{DESCRIBER, Init, Spec, WORDS};
use anyhow::Result;
use relweave_engine::network::Port;
use relweave_engine::plan::Role;
use serde::{Deserialize, Serialize};

/// The fields of a Hugging Face `config.json`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EncoderShape {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub max_position_embeddings: usize,
    pub layer_norm_eps: f32,
}

impl EncoderShape {
    fn head_size(&self) -> usize {
        self.hidden_size / self.num_attention_heads
    }
}

pub struct Encoded<T> {
    pub tokens: T,
    /// The last layer's queries, keys and values.
    pub qkv: T,
}

impl<O: Ops> Network<'_, O> {
    /// The encoder that is trained, and reads documents.
    pub(super) fn encoder(&self) -> Result<Encoded<O::Tensor>> {
        self.bert("encoder", true)
    }

    /// The frozen, pretrained encoder, which reads descriptions.
    pub(super) fn describer(&self) -> Result<Encoded<O::Tensor>> {
        self.bert(DESCRIBER, false)
    }

    fn bert(&self, prefix: &str, with_roles: bool) -> Result<Encoded<O::Tensor>> {
        let ops = self.ops;
        let shape = self.shape.encoder;
        let hidden = shape.hidden_size;
        let inner = shape.intermediate_size;
        let norm =
            |name: &str, x: &O::Tensor| self.norm_with(name, x, hidden, shape.layer_norm_eps);
        let embed = |name: &str, rows: usize, port: Port| {
            ops.embed(
                &Spec::new(name.into(), &[rows, hidden], Init::Constant(0.0)),
                &ops.input(port, 2)?,
            )
        };
        let words = embed(WORDS, shape.vocab_size, Port::Tokens)?;
        let positions = embed(
            &format!("{prefix}.positions"),
            shape.max_position_embeddings,
            Port::Positions,
        )?;
        let mut x = ops.add(&words, &positions)?;
        if with_roles {
            x = ops.add(&x, &embed("role.embedding", Role::COUNT, Port::Roles)?)?;
        }
        x = norm(&format!("{prefix}.norm"), &x)?;
        let mut qkv = x.clone();
        for layer in 0..shape.num_hidden_layers {
            let name = |part: &str| format!("{prefix}.{layer}.{part}");
            qkv = self.linear(&name("qkv"), &x, [hidden, 3 * hidden])?;
            let attended = ops.attention(&qkv, shape.num_attention_heads, shape.head_size())?;
            let attended = self.linear(&name("attended"), &attended, [hidden, hidden])?;
            x = norm(&name("attended_norm"), &ops.add(&x, &attended)?)?;
            let wide = ops.unary(
                Unary::Gelu,
                &self.linear(&name("wide"), &x, [hidden, inner])?,
            )?;
            let output = self.linear(&name("output"), &wide, [inner, hidden])?;
            x = norm(&name("output_norm"), &ops.add(&x, &output)?)?;
        }
        Ok(Encoded { tokens: x, qkv })
    }

    /// `[windows, heads, rows, tokens]`: the last layer's attention from some tokens to all. `rows`
    /// are those tokens' rows of `qkv`.
    pub(super) fn attention_of(
        &self,
        encoded: &Encoded<O::Tensor>,
        rows: &O::Tensor,
    ) -> Result<O::Tensor> {
        let ops = self.ops;
        let shape = self.shape.encoder;
        let hidden = shape.hidden_size;
        let heads = shape.num_attention_heads;
        let size = shape.head_size();
        let queries = by_head(ops, &ops.slice(rows, 2, 0, hidden as isize)?, heads, size)?;
        let keys = by_head(
            ops,
            &ops.slice(&encoded.qkv, 2, hidden, 2 * hidden as isize)?,
            heads,
            size,
        )?;
        attend(ops, &queries, &keys, size)
    }
}
