//! The part of the network that reads described relations.
//!
//! A frozen, pretrained encoder embeds a description, and a fixed projection, the *basis*, turns
//! that embedding into the relation's vector. A path gets a *meaning* vector in the same space,
//! mostly from its sentences, the words that its pair attends to, and the two names. Training keeps
//! each word's vector near the frozen encoder's, so that meanings can match descriptions that
//! training never saw.

use super::Dim::{Is, Of, Rest};
use super::{Binary, Network, Ops, Unary};
use crate::parameters::{Init, Spec};
use anyhow::Result;
use relweave_engine::network::Port;
use relweave_engine::reason::described::COSINE_SCALE;

/// The mean of the training descriptions' embeddings, and their principal directions. Neither is trained.
pub const CENTRE: &str = "describer.centre";
pub const BASIS: &str = "describer.basis";
/// The layer that turns a token's encoding into a word vector. It is initialised with the basis.
pub const WORD_LAYER: &str = "meaning.token";
/// The initial offset of the scores. It is low because nearly every path does not state a given
/// relation.
const FIRST_OFFSET: f32 = -8.0;
/// The weight of a pair's whole sentences in its meaning, against 1 for the words that it attends to.
const SENTENCE_WEIGHT: f32 = 2.0;

pub(super) struct MeaningRows<T> {
    /// The table's last rows, in the order of the engine's `Cell`.
    pub blocks: [T; 3],
    pub words: T,
}

pub struct DescriptionOutputs<T> {
    /// `[1, width]`, the relation's vector.
    pub vector: T,
    /// `[1, hidden]`, the mean of `tokens`, scaled to length 1.
    pub embedding: T,
    /// `[1, tokens, hidden]`, from the frozen encoder.
    pub tokens: T,
}

pub struct MeaningOutputs<T> {
    /// `[paths, relations]`.
    pub scores: T,
    /// `[paths, width]`, each of length 1.
    pub vectors: T,
}

impl<O: Ops> Network<'_, O> {
    /// The description graph.
    pub fn description(&self) -> Result<DescriptionOutputs<O::Tensor>> {
        let tokens = self.describer()?.tokens;
        let sum = self
            .ops
            .reshape(&self.ops.sum(&tokens, 1)?, &[Is(1), Rest])?;
        let embedding = self.unit(&sum)?;
        Ok(DescriptionOutputs {
            vector: self.relation_vectors(&embedding)?,
            embedding,
            tokens,
        })
    }

    /// `[relations, width]`, from the embeddings of their descriptions.
    pub fn relation_vectors(&self, embeddings: &O::Tensor) -> Result<O::Tensor> {
        let ops = self.ops;
        let shape = [self.shape.encoder.hidden_size, self.shape.width];
        let centre = Spec::new(CENTRE.into(), &[1, shape[0]], Init::Constant(0.0));
        let centred = ops.binary(Binary::Sub, embeddings, &ops.parameter(&centre)?)?;
        let correction = Spec::new("meaning.correction".into(), &shape, Init::Constant(0.0));
        let correction = ops.matmul(&centred, &ops.parameter(&correction)?)?;
        // The correction is scaled down, because at the head's full learning rate it would soon
        // outweigh the description.
        let correction = ops.affine(&correction, 0.2, 0.0)?;
        self.unit(&ops.add(&self.narrowed(&centred)?, &correction)?)
    }

    /// Projects rows of the frozen encoder's vectors onto the basis.
    pub fn narrowed(&self, vectors: &O::Tensor) -> Result<O::Tensor> {
        let shape = [self.shape.encoder.hidden_size, self.shape.width];
        let basis = Spec::new(BASIS.into(), &shape, Init::Constant(0.0));
        self.ops.matmul(vectors, &self.ops.parameter(&basis)?)
    }

    /// The meaning graph, for path vectors and relation vectors.
    pub fn meaning(
        &self,
        paths: &O::Tensor,
        relations: &O::Tensor,
    ) -> Result<MeaningOutputs<O::Tensor>> {
        let ops = self.ops;
        let square = [self.shape.width; 2];
        let rows = ops.input(Port::Meaning, 2)?;
        let hidden = ops.add(
            &self.linear("meaning.path", &ops.dropout(paths)?, square)?,
            &self.project("meaning.row", &self.norm("meaning.norm", &rows)?, square)?,
        )?;
        let hidden = ops.unary(Unary::Gelu, &hidden)?;
        let correction = self.small_projection("meaning.output", &ops.dropout(&hidden)?, square)?;
        let vectors = self.unit(&ops.add(&rows, &correction)?)?;
        let offsets = self.linear("meaning.offset", &hidden, [square[0], 1])?;
        let cosines = ops.matmul(&vectors, &ops.permute(relations, &[1, 0])?)?;
        let scores = ops.add(&ops.affine(&cosines, COSINE_SCALE, FIRST_OFFSET)?, &offsets)?;
        Ok(MeaningOutputs { scores, vectors })
    }

    /// The meaning rows of a window's table. `weights` are each pair's attention to the `tokens`,
    /// and `attention` is its sum over each sentence.
    pub(super) fn meaning_rows(
        &self,
        tokens: &O::Tensor,
        entities: &O::Tensor,
        [weights, attention]: [&O::Tensor; 2],
    ) -> Result<MeaningRows<O::Tensor>> {
        let ops = self.ops;
        let width = self.shape.width;
        let narrowing = [self.shape.encoder.hidden_size, width];
        let words = self.linear(WORD_LAYER, tokens, narrowing)?;
        let names = ops.matmul(&ops.input(Port::Names, 3)?, &words)?;
        let share = |side: &str, first: f32| {
            let gate = Spec::new(
                format!("meaning.{side}_name"),
                &[1, 1, width],
                Init::Constant(first),
            );
            ops.add(
                &ops.mul(&names, &ops.parameter(&gate)?)?,
                &self.small_projection(&format!("meaning.{side}"), entities, narrowing)?,
            )
        };
        // A description says more about the object than about the subject.
        let (head, tail) = (share("head", 0.2)?, share("tail", 0.7)?);
        let sentences = ops.permute(&ops.input(Port::Sentences, 3)?, &[0, 2, 1])?;
        let sentences = ops.matmul(&self.shares(&sentences, 2)?, &words)?;
        let sentences = ops.affine(&sentences, SENTENCE_WEIGHT, 0.0)?;
        let contexts = ops.reshape(
            &ops.add(
                &ops.matmul(weights, &words)?,
                &ops.matmul(attention, &sentences)?,
            )?,
            &[Of(entities, 0), Of(entities, 1), Rest, Is(width)],
        )?;
        let pairs = ops.add(
            &ops.add(&contexts, &self.down(&head)?)?,
            &self.across(&tail)?,
        )?;
        let pairs = ops.reshape(&pairs, &[Of(entities, 0), Rest, Is(width)])?;
        Ok(MeaningRows {
            blocks: [pairs, head, tail],
            words,
        })
    }

    /// A linear layer that starts near zero, so that it only corrects what it is added to.
    fn small_projection(&self, name: &str, x: &O::Tensor, shape: [usize; 2]) -> Result<O::Tensor> {
        let weight = Spec::new(format!("{name}.weight"), &shape, Init::Uniform(0.003));
        self.ops.linear(x, &weight, None)
    }

    /// Scales each row of a matrix to length 1.
    fn unit(&self, x: &O::Tensor) -> Result<O::Tensor> {
        let ops = self.ops;
        let squares = ops.affine(&ops.sum(&ops.mul(x, x)?, 1)?, 1.0, 1e-9)?;
        let logarithm = ops.affine(&ops.unary(Unary::Log, &squares)?, -0.5, 0.0)?;
        ops.mul(x, &ops.unary(Unary::Exp, &logarithm)?)
    }
}
