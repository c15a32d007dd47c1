//! The losses on the meaning vectors of paths, which described relations are scored with.

use super::{Pass, Routed};
use crate::fit::descriptions::Descriptions;
use crate::network::Ops;
use crate::tensors::StackedTables;
use anyhow::Result;
use candle_core::Tensor;
use relweave_engine::network::{Array, Input, Port};
use relweave_engine::reason::route::{Route, meaning_input};

/// The weights of the squared distances from a target meaning: of its vector, and of its offset.
const KEPT_VECTOR_WEIGHT: f32 = 10.0;
const KEPT_OFFSET_WEIGHT: f32 = 0.1;

impl Pass<'_> {
    /// Adds the loss on a random sample of described relations, and returns it. `paths` are the
    /// routes' path vectors.
    pub(super) fn described(
        &self,
        descriptions: &Descriptions,
        routed: &[Routed],
        paths: &Tensor,
        tables: &StackedTables,
    ) -> Result<f32> {
        let draw = descriptions.draw(self.example, &mut self.tape.noise.borrow_mut());
        let routes: Vec<&Route> = routed.iter().flat_map(|(_, routes)| routes).collect();
        let embeddings = (Port::Relations, Input::Values(draw.embeddings.clone()));
        let scores = self.with_network(
            vec![meaning_input(&routes), embeddings],
            Some(tables),
            |network| {
                let relations =
                    network.relation_vectors(&network.ops.input(Port::Relations, 2)?)?;
                Ok(network.meaning(paths, &relations)?.scores)
            },
        )?;
        let (mut loss, mut next) = (0.0, 0);
        self.add_loss(&scores, |scores, gradient| {
            for (question, routes) in routed {
                let rows = next..next + routes.len() * draw.columns();
                next = rows.end;
                loss += draw.loss(&scores[rows.clone()], question, &mut gradient[rows]);
            }
        })?;
        Ok(loss)
    }

    /// Holds the meanings of paths near those that their targets give. `paths` are the routes' path vectors.
    pub(super) fn keep_meanings(
        &self,
        routed: &[Routed],
        paths: &Tensor,
        tables: &StackedTables,
    ) -> Result<()> {
        let (routes, kept): (Vec<&Route>, Vec<_>) = routed
            .iter()
            .flat_map(|(question, routes)| {
                routes.iter().map(|route| (route, &question.target.meaning))
            })
            .unzip();
        if kept.iter().all(|meaning| meaning.is_none()) {
            return Ok(());
        }
        // The score against a relation whose vector is zero is the offset.
        let width = self.objective.learner.shape.width;
        let origin = Array {
            shape: vec![1, width],
            values: vec![0.0; width],
        };
        let origin = (Port::Relations, Input::Values(origin));
        let outputs = self.with_network(
            vec![meaning_input(&routes), origin],
            Some(tables),
            |network| network.meaning(paths, &network.ops.input(Port::Relations, 2)?),
        )?;
        let kept = || (kept.iter().enumerate()).filter_map(|(row, own)| Some((row, own.as_ref()?)));
        self.add_loss(&outputs.vectors, |vectors, gradient| {
            for (row, meaning) in kept() {
                for (at, wanted) in (row * width..).zip(&meaning.vector) {
                    gradient[at] = 2.0 * KEPT_VECTOR_WEIGHT * (vectors[at] - wanted);
                }
            }
        })?;
        self.add_loss(&outputs.scores, |offsets, gradient| {
            for (row, meaning) in kept() {
                gradient[row] = 2.0 * KEPT_OFFSET_WEIGHT * (offsets[row] - meaning.offset);
            }
        })
    }
}
