//! The window graph of a joint model: from one path's tokens to the vectors of its units.

use super::Dim::{Is, Rest};
use super::{Network, Ops, WindowOutputs};
use anyhow::Result;
use relweave_engine::network::Port;

impl<O: Ops> Network<'_, O> {
    /// Equations 4 and 5. The projection has no bias, so the subtraction of equation 8 gives the
    /// same result after it as before.
    pub(super) fn joint_window(&self) -> Result<WindowOutputs<O::Tensor>> {
        let ops = self.ops;
        let shape = self.shape.encoder;
        let encoded = self.encoder()?;
        let means = self.shares(&ops.input(Port::Members, 3)?, 2)?;
        let entities = ops.matmul(&means, &encoded.tokens)?;
        // The first token's attention chooses the evidence sentences.
        let heads = self.attention_of(&encoded, &ops.slice(&encoded.qkv, 1, 0, 1)?)?;
        let weights = ops.reshape(&ops.sum(&heads, 1)?, &[Is(1), Is(1), Rest])?;
        Ok(WindowOutputs {
            table: self.project("unit", &entities, [shape.hidden_size, self.shape.width])?,
            attention: ops.matmul(&self.shares(&weights, 2)?, &ops.input(Port::Sentences, 3)?)?,
            entities,
            words: None,
        })
    }
}
