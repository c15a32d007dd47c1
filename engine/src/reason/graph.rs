//! LGCR's global graph (section III-C): a node for each unit of each path, an aggregate node, and
//! six kinds of edge.

use super::route::{Route, WindowEntity, path_inputs};
use crate::corpus::EntityId;
use crate::network::table::{RowSums, Tables};
use crate::network::{Array, BRIDGE_NODES, EDGE_KINDS, Input, Inputs, Port, UNITS};
use crate::plan::Bridge;
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq)]
enum Node {
    Path(usize),
    Mention {
        path: usize,
        entity: EntityId,
    },
    Aggregate,
    /// Padding, in the place of a bridge that the path lacks.
    Absent,
}

/// Whether two different nodes are joined by each kind of edge: same entity, mentions of one path,
/// path to path, mention to its path, mention to aggregate, path to aggregate.
fn edges(a: Node, b: Node) -> [bool; EDGE_KINDS] {
    use Node::{Aggregate, Mention, Path};
    let mut kinds = [false; EDGE_KINDS];
    match (a, b) {
        (
            Mention { path, entity },
            Mention {
                path: other_path,
                entity: other,
            },
        ) => {
            kinds[0] = entity == other;
            kinds[1] = path == other_path;
        }
        (Path(_), Path(_)) => kinds[2] = true,
        (Mention { path, .. }, Path(own)) | (Path(own), Mention { path, .. }) => {
            kinds[3] = path == own
        }
        (Mention { .. }, Aggregate) | (Aggregate, Mention { .. }) => kinds[4] = true,
        (Path(_), Aggregate) | (Aggregate, Path(_)) => kinds[5] = true,
        _ => {}
    }
    kinds
}

/// The graph of one pair.
pub struct PairGraph<'a> {
    pub routes: &'a [Route],
    /// For each route, the bridges that are nodes.
    pub bridges: Vec<Vec<Bridge>>,
}

impl<'a> PairGraph<'a> {
    pub fn new(routes: &'a [Route], tables: &impl Tables) -> Self {
        let bridges = routes
            .iter()
            .map(|route| route.strongest_bridges(tables))
            .collect();
        Self { routes, bridges }
    }

    /// The nodes, ordered by unit and then by path. The aggregate node is last.
    fn nodes(&self) -> Vec<Node> {
        let node = |unit: usize, path: usize| {
            let mention = |entity| Node::Mention { path, entity };
            match unit {
                0 => Node::Path(path),
                1 => mention(self.routes[path].head.entity),
                2 => mention(self.routes[path].tail.entity),
                _ => self.bridges[path]
                    .get(unit - 3)
                    .map_or(Node::Absent, |bridge| mention(bridge.entity)),
            }
        };
        let units =
            (0..UNITS).flat_map(|unit| (0..self.routes.len()).map(move |path| node(unit, path)));
        units.chain([Node::Aggregate]).collect()
    }

    /// An estimate of how many paths are independent: the number of distinct head windows or of
    /// distinct tail windows, whichever is lower. Paths that share a window tend to be wrong
    /// together.
    fn independent_paths(&self) -> usize {
        let distinct = |end: fn(&Route) -> WindowEntity| {
            let places = self
                .routes
                .iter()
                .map(end)
                .map(|place| (place.window, place.slot.0));
            places.collect::<BTreeSet<_>>().len()
        };
        distinct(|route| route.head).min(distinct(|route| route.tail))
    }

    fn bridge_nodes(&self) -> impl Iterator<Item = Option<(&Route, Bridge)>> {
        (0..BRIDGE_NODES).flat_map(move |rank| {
            self.routes
                .iter()
                .zip(&self.bridges)
                .map(move |(route, bridges)| Some((route, *bridges.get(rank)?)))
        })
    }
}

/// The inputs of the global graph, for pairs that have equally many paths.
pub fn global_inputs(graphs: &[PairGraph]) -> Inputs {
    let pairs = graphs.len();
    let paths = graphs.first().map_or(0, |graph| graph.routes.len());
    let size = UNITS * paths + 1;
    let (mut present, mut mask) = (Vec::new(), vec![0.0; pairs * size * EDGE_KINDS * size]);
    for (graph, mask) in graphs.iter().zip(mask.chunks_mut(size * EDGE_KINDS * size)) {
        let nodes = graph.nodes();
        present.extend(
            nodes[..size - 1]
                .iter()
                .map(|&node| f32::from(node != Node::Absent)),
        );
        for (a, b) in (0..size)
            .flat_map(|a| (0..size).map(move |b| (a, b)))
            .filter(|(a, b)| a != b)
        {
            for (kind, joined) in edges(nodes[a], nodes[b]).into_iter().enumerate() {
                mask[(a * EDGE_KINDS + kind) * size + b] = f32::from(joined);
            }
        }
    }
    let bridges = || graphs.iter().flat_map(PairGraph::bridge_nodes);
    let nodes = bridges().map(|bridge| {
        bridge
            .into_iter()
            .flat_map(|(route, bridge)| route.node(bridge))
    });
    let terms = bridges().map(|bridge| bridge.map(|(route, bridge)| route.term(bridge)));
    let routes: Vec<&Route> = graphs.iter().flat_map(|graph| graph.routes).collect();
    let mut inputs = path_inputs(&routes, &[pairs, 1, paths]);
    inputs.extend([
        (
            Port::Bridges,
            Input::RowSums(RowSums::new(&[pairs, BRIDGE_NODES, paths], nodes)),
        ),
        (
            Port::Terms,
            Input::RowSums(RowSums::new(&[pairs, BRIDGE_NODES, paths], terms)),
        ),
        (
            Port::Present,
            Input::Values(Array {
                shape: vec![pairs, UNITS, paths, 1],
                values: present,
            }),
        ),
        (
            Port::Independent,
            Input::Values(Array {
                shape: vec![pairs, 1, 1, 1],
                values: graphs
                    .iter()
                    .map(|graph| graph.independent_paths() as f32)
                    .collect(),
            }),
        ),
        (
            Port::Edges,
            Input::Values(Array {
                shape: vec![pairs, size, EDGE_KINDS, size],
                values: mask,
            }),
        ),
    ]);
    inputs
}

/// Groups graphs into batches with equal numbers of paths, so that none needs padding. Each graph
/// keeps its `T`.
pub fn batches<T>(mut graphs: Vec<(PairGraph, T)>) -> Vec<(Vec<PairGraph>, Vec<T>)> {
    const MOST_PATHS_IN_BATCH: usize = 96;
    graphs.sort_by_key(|(graph, _)| graph.routes.len());
    let mut batches: Vec<(Vec<PairGraph>, Vec<T>)> = Vec::new();
    for (graph, label) in graphs {
        let paths = graph.routes.len();
        match batches.last_mut() {
            Some((batch, labels))
                if batch[0].routes.len() == paths && batch.len() * paths < MOST_PATHS_IN_BATCH =>
            {
                batch.push(graph);
                labels.push(label);
            }
            _ => batches.push((vec![graph], vec![label])),
        }
    }
    batches
}
