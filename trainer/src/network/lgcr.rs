//! LGCR's reasoning head (Wu et al. 2023): the local scores and the global graph. Equation numbers
//! are the paper's.
//!
//! A path's *units* are the path itself, its head, its tail and its strongest bridges. A *treated*
//! score is the local score with one unit removed, and the unit's *effect* is how far the probability
//! then falls. The graph has a node for each unit, and one *aggregate* node that is their mean.
//!
//! [`Port`] gives the meaning and shape of each input. In a reshape, `Is(n)` is an axis of size n,
//! `Of(x, i)` is as long as axis i of x, and `Rest` is what the other axes leave.

use super::Dim::{Is, Of, Rest};
use super::{Binary, Network, Ops, Unary, Variant};
use crate::parameters::{Init, Spec};
use anyhow::Result;
use relweave_engine::model::Kind;
use relweave_engine::network::{EDGE_KINDS, Port, UNITS};

/// The weights of the local, global and treated scores in equation 17.
const MIX: [f32; 3] = [1.0, 0.8, 0.01];
/// Effects lie in [0, 1], so the dot product of two nodes' effects is multiplied by a learned scale
/// before the softmax over edges. This is the scale's upper limit.
const SHARPEST: f32 = 30.0;
/// A path's global scores are lowered by a learned share of this, times the log of the number of
/// independent paths: those that share neither their head's window nor their tail's.
const MOST_DISCOUNT: f32 = 2.0;

pub struct GlobalOutputs<T> {
    /// `[pairs, 1, paths, relations]`.
    pub combined: T,
    /// `[pairs, UNITS, paths, relations]`: the local scores without each unit.
    pub treated: T,
}

pub struct LocalOutputs<T> {
    /// `[paths, relations]`.
    pub scores: T,
    /// `[paths, width]`, the path vectors.
    pub paths: T,
}

impl<O: Ops> Network<'_, O> {
    /// The local scores: equations 5 and 6.
    pub fn local(&self) -> Result<LocalOutputs<O::Tensor>> {
        let ops = self.ops;
        let paths = self.path_vector(&ops.input(Port::Bridged, 2)?, 2)?;
        let units = [
            paths.clone(),
            ops.input(Port::Head, 2)?,
            ops.input(Port::Tail, 2)?,
        ];
        let [path, head, tail] = units.map(|unit| ops.dropout(&unit));
        let [path, head, tail] = self.local_parts([&path?, &head?, &tail?])?;
        let scores = ops.add(
            &ops.add(&ops.add(&path, &head)?, &tail)?,
            &self.local_bias(2)?,
        )?;
        Ok(LocalOutputs { scores, paths })
    }

    pub fn global(&self) -> Result<GlobalOutputs<O::Tensor>> {
        let ops = self.ops;
        let [bridged, head, tail, bridges, terms, present, edges] = [
            Port::Bridged,
            Port::Head,
            Port::Tail,
            Port::Bridges,
            Port::Terms,
            Port::Present,
            Port::Edges,
        ]
        .map(|port| ops.input(port, 4));
        let (bridged, head, tail, present) = (bridged?, head?, tail?, present?);
        let without_bridges = ops.binary(Binary::Sub, &bridged, &terms?)?;
        let paths = self.path_vector(&ops.concat(&[&bridged, &without_bridges], 1)?, 4)?;
        let (local, treated) = self.treatments(&self.local_parts([&paths, &head, &tail])?)?;
        let effects = match self.shape.variant {
            Variant::WithoutEffects => ops.affine(&treated, 0.0, 0.0)?,
            _ => self.effects(&local, &treated)?,
        };
        let units = ops.concat(&[&ops.slice(&paths, 1, 0, 1)?, &head, &tail, &bridges?], 1)?;
        let shares = self.unit_shares(&present)?;
        let weights = self.edge_weights(
            &self.nodes(&effects, &shares, self.shape.relations)?,
            &edges?,
        )?;
        let independent = ops.input(Port::Independent, 4)?;
        let global = match self.shape.variant {
            Variant::WithoutConvolution => ops.affine(&local, 0.0, 0.0)?,
            _ => {
                let nodes = self.nodes(&units, &shares, self.shape.width)?;
                self.global_scores(&self.convolved(&units, &nodes, &weights)?, &independent)?
            }
        };
        let combined = self.combine(&local, &global, &treated, &present)?;
        Ok(GlobalOutputs { combined, treated })
    }

    /// The path vector, from the second composition layer. The first composes pair vectors through
    /// the entities of one window, and this one through the path's bridges. A joint model's encoder
    /// gives the path vector directly.
    fn path_vector(&self, bridged: &O::Tensor, rank: usize) -> Result<O::Tensor> {
        if self.shape.kind == Kind::Joint {
            return Ok(bridged.clone());
        }
        let forward = self.ops.input(Port::Forward, rank)?;
        let backward = self.norm("second.norm", &self.ops.input(Port::Backward, rank)?)?;
        let added = self.composed(
            "second",
            bridged,
            &self.norm("second.norm", &forward)?,
            &backward,
        )?;
        self.norm("path_norm", &self.ops.add(&added, &forward)?)
    }

    /// What the path, the head and the tail each add to equation 6.
    fn local_parts(&self, [path, head, tail]: [&O::Tensor; 3]) -> Result<[O::Tensor; 3]> {
        let part = |name, x| self.project(name, x, [self.shape.width, self.shape.relations]);
        Ok([
            part("local.path", path)?,
            part("local.head", head)?,
            part("local.tail", tail)?,
        ])
    }

    fn local_bias(&self, rank: usize) -> Result<O::Tensor> {
        // Nearly every pair holds no relation, so scores start well below the threshold.
        let bias = Spec::new(
            "local.bias".into(),
            &[self.shape.relations],
            Init::Constant(-6.0),
        );
        let shape: Vec<_> = (1..rank).map(|_| Is(1)).chain([Rest]).collect();
        self.ops.reshape(&self.ops.parameter(&bias)?, &shape)
    }

    /// Equations 7 to 9: the local scores, and the *treated* scores, each with one unit removed.
    /// The arguments come from `local_parts`. Along axis 1, `paths` has what the whole path adds to
    /// the score, and then what it adds without each bridge.
    fn treatments(&self, [paths, head, tail]: &[O::Tensor; 3]) -> Result<(O::Tensor, O::Tensor)> {
        let ops = self.ops;
        let no_path = ops.add(&ops.add(head, tail)?, &self.local_bias(4)?)?;
        let scores = ops.add(paths, &no_path)?;
        let local = ops.slice(&scores, 1, 0, 1)?;
        let (no_head, no_tail) = (
            ops.binary(Binary::Sub, &local, head)?,
            ops.binary(Binary::Sub, &local, tail)?,
        );
        let no_bridges = ops.slice(&scores, 1, 1, UNITS as isize - 2)?;
        let treated = ops.concat(&[&no_path, &no_head, &no_tail, &no_bridges], 1)?;
        Ok((local, treated))
    }

    /// The causal effects of equation 10. The softmax has an extra class for "no relation", whose
    /// logit is the threshold, 0. So the units of a path that states nothing have no effect.
    fn effects(&self, local: &O::Tensor, treated: &O::Tensor) -> Result<O::Tensor> {
        let ops = self.ops;
        let distribution = |scores: &O::Tensor| {
            let threshold = ops.affine(&ops.slice(scores, 3, 0, 1)?, 0.0, 0.0)?;
            ops.slice(
                &ops.softmax(&ops.concat(&[scores, &threshold], 3)?)?,
                3,
                0,
                -1,
            )
        };
        ops.unary(
            Unary::Relu,
            &ops.binary(Binary::Sub, &distribution(local)?, &distribution(treated)?)?,
        )
    }

    /// `[pairs, 1, units of all paths]`: each unit's share in the aggregate node.
    fn unit_shares(&self, present: &O::Tensor) -> Result<O::Tensor> {
        self.shares(
            &self.ops.reshape(present, &[Of(present, 0), Is(1), Rest])?,
            2,
        )
    }

    /// Lists the units as nodes, and adds their mean as the aggregate node.
    fn nodes(&self, units: &O::Tensor, shares: &O::Tensor, size: usize) -> Result<O::Tensor> {
        let listed = self.ops.reshape(units, &[Of(units, 0), Rest, Is(size)])?;
        self.ops
            .concat(&[&listed, &self.ops.matmul(shares, &listed)?], 1)
    }

    /// The edge weights of equations 11 to 14, as `[pairs, nodes × kinds, nodes]`. An edge with
    /// relative weight r is kept with probability min(1, neighbours × r), because r alone would cut
    /// every edge of a node with many neighbours.
    fn edge_weights(&self, effects: &O::Tensor, edges: &O::Tensor) -> Result<O::Tensor> {
        let ops = self.ops;
        let sharpness = ops.parameter(&Spec::new(
            "sharpness".into(),
            &[1, 1, 1],
            Init::Constant(-1.0),
        ))?;
        let sharpness = ops.affine(&ops.unary(Unary::Sigmoid, &sharpness)?, SHARPEST, 0.0)?;
        let products = ops.mul(
            &ops.matmul(effects, &ops.permute(effects, &[0, 2, 1])?)?,
            &sharpness,
        )?;
        let raised = ops.reshape(
            &ops.unary(Unary::Exp, &products)?,
            &[Of(edges, 0), Of(edges, 1), Is(1), Rest],
        )?;
        let relative = self.shares(&ops.mul(edges, &raised)?, 3)?;
        let shortfall = ops.affine(&ops.mul(&relative, &ops.sum(edges, 3)?)?, -1.0, 1.0)?;
        let keep = ops.affine(&ops.unary(Unary::Relu, &shortfall)?, -1.0, 1.0)?;
        // `select` draws 0 or 1 for each edge in training, and otherwise returns `keep` itself.
        let kept = || ops.mul(&relative, &ops.select(&keep)?);
        let weights = match self.shape.variant {
            Variant::WithoutSampling => relative.clone(),
            Variant::WithDegrees => {
                let degrees = ops.affine(&ops.sum(edges, 3)?, 1.0, 1e-3)?;
                let roots = ops.unary(
                    Unary::Exp,
                    &ops.affine(&ops.unary(Unary::Log, &degrees)?, -0.5, 0.0)?,
                )?;
                ops.mul(
                    &ops.mul(&kept()?, &roots)?,
                    &ops.permute(&roots, &[0, 3, 2, 1])?,
                )?
            }
            _ => kept()?,
        };
        ops.reshape(&weights, &[Of(edges, 0), Rest, Of(edges, 1)])
    }

    /// The graph convolution of equation 15. Returns each path's path, head and tail nodes from all
    /// layers, concatenated: 3 nodes from the input and from each of 2 layers, so 9 vectors. The
    /// weights of one kind of edge sum to one, which replaces the paper's division by degrees.
    fn convolved(
        &self,
        units: &O::Tensor,
        nodes: &O::Tensor,
        weights: &O::Tensor,
    ) -> Result<O::Tensor> {
        let ops = self.ops;
        let width = self.shape.width;
        let wide = EDGE_KINDS * width;
        let messages = |nodes: &O::Tensor| {
            ops.reshape(
                &ops.matmul(weights, nodes)?,
                &[Of(units, 0), Rest, Is(wide)],
            )
        };
        let convolve = |name, messages: &O::Tensor| {
            ops.unary(Unary::Relu, &self.project(name, messages, [wide, width])?)
        };
        // Only the path, head and tail nodes are read, so the last layer computes no others.
        let read = |nodes: &O::Tensor, size| {
            let by_unit = ops.reshape(
                &ops.slice(nodes, 1, 0, -1)?,
                &[Of(units, 0), Is(UNITS), Rest, Is(size)],
            )?;
            ops.slice(&by_unit, 1, 0, 3)
        };
        let first = convolve("convolution.0", &messages(nodes)?)?;
        let second = convolve("convolution.1", &read(&messages(&first)?, wide)?)?;
        let layers = ops.concat(
            &[&ops.slice(units, 1, 0, 3)?, &read(&first, width)?, &second],
            3,
        )?;
        ops.reshape(
            &ops.permute(&layers, &[0, 2, 1, 3])?,
            &[Of(units, 0), Is(1), Rest, Is(9 * width)],
        )
    }

    /// Equation 16, minus a discount for the number of independent paths. The more paths there are,
    /// the likelier it is that one scores high by chance, and averaged messages cannot tell their
    /// number.
    fn global_scores(&self, joined: &O::Tensor, independent: &O::Tensor) -> Result<O::Tensor> {
        let ops = self.ops;
        let width = self.shape.width;
        let weight = Spec::new(
            "global.weight".into(),
            &[9 * width, self.shape.relations],
            Init::Uniform(0.002),
        );
        let bias = Spec::new(
            "global.bias".into(),
            &[self.shape.relations],
            Init::Constant(0.0),
        );
        let scores = ops.linear(&ops.dropout(joined)?, &weight, Some(&bias))?;
        let share = Spec::new(
            "global.discount".into(),
            &[9 * width, 1],
            Init::Constant(0.0),
        );
        let share = ops.unary(
            Unary::Sigmoid,
            &ops.affine(&ops.linear(joined, &share, None)?, 0.25, -1.0)?,
        )?;
        let paths = ops.unary(Unary::Log, independent)?;
        ops.add(
            &scores,
            &ops.affine(&ops.mul(&share, &paths)?, -MOST_DISCOUNT, 0.0)?,
        )
    }

    /// Equation 17, before the maximum over paths.
    fn combine(
        &self,
        local: &O::Tensor,
        global: &O::Tensor,
        treated: &O::Tensor,
        present: &O::Tensor,
    ) -> Result<O::Tensor> {
        let ops = self.ops;
        let treated = ops.sum(&ops.mul(treated, &self.shares(present, 1)?)?, 1)?;
        let scores = ops.add(
            &ops.affine(local, MIX[0], 0.0)?,
            &ops.affine(global, MIX[1], 0.0)?,
        )?;
        if self.shape.variant == Variant::WithoutTreatment {
            return Ok(scores);
        }
        ops.add(&scores, &ops.affine(&treated, MIX[2], 0.0)?)
    }
}

#[cfg(test)]
mod tests;
