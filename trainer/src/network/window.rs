//! The window graph: from a window's tokens to the table of vectors that paths are built from.

use super::Dim::{Is, Of, Rest};
use super::encoder::Encoded;
use super::{Network, Ops, Unary};
use crate::parameters::{Init, Spec};
use anyhow::Result;
use relweave_engine::model::Kind;
use relweave_engine::network::{DISTANCES, Port};

/// The number of gates on each of a composition layer's two factors. Each gate scales an equal part
/// of the vector.
const GATES: usize = 4;

pub struct WindowOutputs<T> {
    /// `[windows, rows, width]`, in the order of the engine's `Cell`.
    pub table: T,
    /// `[windows, entities × entities, sentences]`: each sentence's share of a pair's context.
    pub attention: T,
    /// `[windows, entities, hidden]`, for the auxiliary losses of training.
    pub entities: T,
    /// `[windows, tokens, width]`: each token in the space of the relations' vectors, if the
    /// network reads described relations.
    pub words: Option<T>,
}

impl<O: Ops> Network<'_, O> {
    pub fn window(&self) -> Result<WindowOutputs<O::Tensor>> {
        if self.shape.kind == Kind::Joint {
            return self.joint_window();
        }
        let ops = self.ops;
        let width = self.shape.width;
        let narrowing = [self.shape.encoder.hidden_size, width];
        let encoded = self.encoder()?;
        let markers = ops.input(Port::Markers, 2)?;
        let members = ops.input(Port::Members, 3)?;
        // An entity's vector is the log-sum-exp of its markers. They come out of a LayerNorm, so
        // exp cannot overflow.
        let marked = ops.unary(Unary::Exp, &self.at_markers(&encoded.tokens, &markers, 1)?)?;
        let entities = ops.unary(Unary::Log, &ops.matmul(&members, &marked)?)?;
        let nodes = self.norm("node_norm", &self.linear("node", &entities, narrowing)?)?;
        let weights = self.context_weights(&encoded, &markers, &members)?;
        let pairs = self.pairs_in_context(&encoded, &entities, &members, &weights)?;

        let as_head = ops.affine(&self.project("head.alone", &entities, narrowing)?, 0.3, 0.0)?;
        let as_tail = ops.affine(&self.project("tail.alone", &entities, narrowing)?, 0.3, 0.0)?;
        let distances = Spec::new(
            "distance.embedding".into(),
            &[DISTANCES, width],
            Init::Uniform(0.1),
        );
        let distances = ops.embed(&distances, &ops.input(Port::Distances, 3)?)?;
        let pairs = ops.add(
            &ops.add(&ops.add(&pairs, &distances)?, &self.down(&as_head)?)?,
            &self.across(&as_tail)?,
        )?;
        let pairs = ops.add(&pairs, &self.in_one_sentence(&markers, &members)?)?;
        let pairs = self.first_layer(&pairs)?;
        let x = self.norm("second.norm", &pairs)?;

        let apart = ops.parameter(&Spec::new("apart".into(), &[1, width], Init::Uniform(0.1)))?;
        let rows = |x: &O::Tensor| ops.reshape(x, &[Of(&members, 0), Rest, Is(width)]);
        let blocks = [
            &nodes,
            &as_head,
            &ops.add(&as_tail, &ops.reshape(&apart, &[Is(1), Is(1), Rest])?)?,
            &rows(&pairs)?,
            &rows(&self.gated("second.to", &x)?)?,
            &rows(&self.gated("second.from", &x)?)?,
        ];
        let attention = ops.matmul(&weights, &ops.input(Port::Sentences, 3)?)?;
        let meanings = (self.shape.describes)
            .then(|| self.meaning_rows(&encoded.tokens, &entities, [&weights, &attention]))
            .transpose()?;
        let more = meanings.iter().flat_map(|meanings| &meanings.blocks);
        Ok(WindowOutputs {
            table: ops.concat(&Vec::from_iter(blocks.into_iter().chain(more)), 1)?,
            words: meanings.map(|meanings| meanings.words),
            attention,
            entities,
        })
    }

    /// A learned vector for each pair that some sentence mentions together, and zeros for the
    /// others. In a list, distance alone cannot tell an entity's own line from the next one.
    fn in_one_sentence(&self, markers: &O::Tensor, members: &O::Tensor) -> Result<O::Tensor> {
        let ops = self.ops;
        let sentences = ops.input(Port::Sentences, 3)?;
        let of_tokens = ops.reshape(&sentences, &[Rest, Of(&sentences, 2)])?;
        let of_entities = ops.matmul(members, &ops.gather(&of_tokens, markers)?)?;
        let shared = ops.matmul(&of_entities, &ops.permute(&of_entities, &[0, 2, 1])?)?;
        let shared = ops.unary(Unary::Tanh, &ops.affine(&shared, 4.0, 0.0)?)?;
        let shape = [1, 1, 1, self.shape.width];
        let vector = Spec::new("one_sentence".into(), &shape, Init::Constant(0.0));
        ops.mul(
            &ops.reshape(&shared, &[Of(members, 0), Of(members, 1), Rest, Is(1)])?,
            &ops.parameter(&vector)?,
        )
    }

    /// Reshapes the entities' vectors so that each is broadcast over the pairs that it is the head
    /// of.
    pub(super) fn down(&self, x: &O::Tensor) -> Result<O::Tensor> {
        self.ops
            .reshape(x, &[Of(x, 0), Rest, Is(1), Is(self.shape.width)])
    }

    /// Reshapes the entities' vectors so that each is broadcast over the pairs that it is the tail
    /// of.
    pub(super) fn across(&self, x: &O::Tensor) -> Result<O::Tensor> {
        self.ops
            .reshape(x, &[Of(x, 0), Is(1), Rest, Is(self.shape.width)])
    }

    /// Each pair's vector, from its two entities and the tokens that `weights` picks for it.
    fn pairs_in_context(
        &self,
        encoded: &Encoded<O::Tensor>,
        entities: &O::Tensor,
        members: &O::Tensor,
        weights: &O::Tensor,
    ) -> Result<O::Tensor> {
        let ops = self.ops;
        let width = self.shape.width;
        let narrowing = [self.shape.encoder.hidden_size, width];
        let in_context = |side: &str, own: O::Tensor| {
            let tokens = self.project(&format!("{side}.context"), &encoded.tokens, narrowing)?;
            let context = ops.reshape(
                &ops.matmul(weights, &tokens)?,
                &[Of(members, 0), Of(members, 1), Rest, Is(width)],
            )?;
            ops.unary(Unary::Tanh, &ops.add(&context, &own)?)
        };
        let head = in_context(
            "head",
            self.down(&self.linear("head.own", entities, narrowing)?)?,
        )?;
        let tail = in_context(
            "tail",
            self.across(&self.linear("tail.own", entities, narrowing)?)?,
        )?;
        let both = ops.affine(&ops.mul(&head, &tail)?, 2.0, 0.0)?;
        self.linear(
            "pair",
            &ops.concat(&[&both, &head, &tail], 3)?,
            [3 * width, width],
        )
    }

    /// The first composition layer. It adds to each pair's vector a sum over the pair's bridges in
    /// the same window.
    fn first_layer(&self, pairs: &O::Tensor) -> Result<O::Tensor> {
        let ops = self.ops;
        let x = self.norm("first.norm", pairs)?;
        let mut to_bridge = self.gated("first.to", &x)?;
        if ops.takes_batches() {
            to_bridge = ops.mul(&to_bridge, &ops.input(Port::Real, 4)?)?;
        }
        let bridged = ops.compose(&to_bridge, &self.gated("first.from", &x)?)?;
        ops.add(
            pairs,
            &self.composed("first", &bridged, &x, &ops.permute(&x, &[0, 2, 1, 3])?)?,
        )
    }

    /// The rows of `x` at the markers. A row of `x` is `times` as wide as the encoder.
    fn at_markers(&self, x: &O::Tensor, markers: &O::Tensor, times: usize) -> Result<O::Tensor> {
        let rows = self
            .ops
            .reshape(x, &[Rest, Is(times * self.shape.encoder.hidden_size)])?;
        self.ops.gather(&rows, markers)
    }

    /// ATLOP's localised context: for each pair, the tokens that both entities attend to.
    fn context_weights(
        &self,
        encoded: &Encoded<O::Tensor>,
        markers: &O::Tensor,
        members: &O::Tensor,
    ) -> Result<O::Tensor> {
        let ops = self.ops;
        let heads = self.shape.encoder.num_attention_heads;
        let attention = self.attention_of(encoded, &self.at_markers(&encoded.qkv, markers, 3)?)?;
        let attention = ops.reshape(
            &ops.permute(&attention, &[0, 2, 1, 3])?,
            &[Of(members, 0), Of(members, 2), Rest],
        )?;
        let attention = ops.reshape(
            &ops.matmul(members, &attention)?,
            &[Of(members, 0), Of(members, 1), Is(heads), Rest],
        )?;
        let joint = ops.matmul(
            &ops.permute(&attention, &[0, 3, 1, 2])?,
            &ops.permute(&attention, &[0, 3, 2, 1])?,
        )?;
        let joint = ops.reshape(&joint, &[Of(members, 0), Of(&encoded.tokens, 1), Rest])?;
        ops.permute(&self.shares(&joint, 1)?, &[0, 2, 1])
    }

    fn gated(&self, name: &str, x: &O::Tensor) -> Result<O::Tensor> {
        let ops = self.ops;
        let width = self.shape.width;
        let values = ops.reshape(
            &self.linear(name, x, [width; 2])?,
            &[Rest, Is(width / GATES)],
        )?;
        let gates = ops.unary(
            Unary::Sigmoid,
            &self.linear(&format!("{name}.gate"), x, [width, GATES])?,
        )?;
        let gated = ops.mul(&values, &ops.reshape(&gates, &[Rest, Is(1)])?)?;
        ops.reshape(&gated, &[Of(x, 0), Of(x, 1), Rest, Is(width)])
    }
}
