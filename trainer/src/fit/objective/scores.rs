//! The losses on LGCR's local and combined scores for the model's own relations.

use super::{Pass, Routed};
use crate::fit::borrowed_paths::{Scored, with_borrowed_paths};
use crate::fit::loss::{best_paths, pair_loss};
use crate::metrics::Tally;
use crate::network::Ops;
use crate::parameters::{Init, Spec};
use crate::tensors::{StackedTables, values};
use anyhow::Result;
use candle_core::Tensor;
use relweave_engine::corpus::RelationId;
use relweave_engine::model::Kind;
use relweave_engine::reason::graph::{PairGraph, batches, global_inputs};
use relweave_engine::reason::route::{Route, local_inputs};

/// The local score that a pair needs for its global graph to be trained, and the most such pairs in
/// one example.
const GATE: f32 = -3.0;
const MOST_GRAPHS: usize = 128;

impl Pass<'_> {
    /// Adds the loss on the local scores. Returns it, with the tally of right answers, each route's
    /// best score, and the path vectors.
    pub(super) fn local<'r>(
        &self,
        routed: &'r [Routed],
        tables: &StackedTables,
    ) -> Result<(f32, Tally, Vec<Scored<'r>>, Tensor)> {
        let relations = self.objective.learner.shape.relations;
        let routes: Vec<&Route> = routed.iter().flat_map(|(_, routes)| routes).collect();
        let (scores, paths) =
            self.with_network(local_inputs(&routes), Some(tables), |network| {
                let local = network.local()?;
                if !self.example.sparse {
                    return Ok((local.scores, local.paths));
                }
                // A learned offset for each relation accounts for the labels that sparse articles lack.
                let offset = Spec::new(
                    "sparse_offset".into(),
                    &[1, relations],
                    Init::Constant(-0.7),
                );
                let scores = network
                    .ops
                    .add(&local.scores, &network.ops.parameter(&offset)?)?;
                Ok((scores, local.paths))
            })?;
        let mut loss = 0.0;
        let mut tally = Tally::default();
        let mut scored = Vec::new();
        let mut next = 0;
        self.add_loss(&scores, |scores, gradient| {
            for (question, routes) in routed {
                let rows = next..next + routes.len() * relations;
                next = rows.end;
                let scores = &scores[rows.clone()];
                loss += pair_loss(scores, relations, question, &mut gradient[rows]);
                let best = scores
                    .chunks(relations)
                    .map(|path| path.iter().copied().fold(f32::MIN, f32::max));
                scored.push(Scored {
                    question,
                    routes,
                    best: best.collect(),
                });
                let likely: Vec<RelationId> = question.target.likely().collect();
                for (relation, at) in best_paths(scores, relations).into_iter().enumerate() {
                    tally.count(
                        scores[at] > 0.0,
                        likely.contains(&RelationId::new(relation)),
                    );
                }
            }
        })?;
        Ok((loss, tally, scored, paths))
    }

    /// Adds the loss on the combined scores of the pairs that pass the gate.
    pub(super) fn global(&self, mut scored: Vec<Scored>, tables: &StackedTables) -> Result<()> {
        let shape = self.objective.learner.shape;
        let extended = match shape.kind {
            Kind::Joint => Vec::new(),
            _ => with_borrowed_paths(&scored, &mut self.tape.noise.borrow_mut()),
        };
        scored.retain(|one| one.best() >= GATE);
        scored.sort_by(|a, b| b.best().total_cmp(&a.best()));
        let own = scored
            .iter()
            .take(MOST_GRAPHS)
            .map(|one| (one.question, one.routes));
        let all = own.chain(
            extended
                .iter()
                .map(|(question, routes)| (*question, &routes[..])),
        );
        let rows = values(&tables.values)?;
        let graphs = all.map(|(question, routes)| {
            (
                PairGraph::new(routes, &tables.stacking.over(&rows)),
                question,
            )
        });
        for (graphs, questions) in batches(graphs.collect()) {
            let outputs = self.with_network(global_inputs(&graphs), Some(tables), |network| {
                network.global()
            })?;
            let size = graphs[0].routes.len() * shape.relations;
            self.add_loss(&outputs.combined, |scores, gradient| {
                for ((scores, gradient), question) in scores
                    .chunks(size)
                    .zip(gradient.chunks_mut(size))
                    .zip(questions)
                {
                    pair_loss(scores, shape.relations, question, gradient);
                }
            })?;
        }
        Ok(())
    }
}
