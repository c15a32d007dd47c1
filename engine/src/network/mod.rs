//! The contract between the engine and a model's ONNX graphs. The trainer builds to it.
//!
//! | graph | takes | gives |
//! | --- | --- | --- |
//! | window | windows | their tables of vectors, and the weight of each sentence for each pair |
//! | local | paths | their local scores, and their path vectors |
//! | global | pairs with equally many paths | combined scores, and each unit's treated scores |
//! | description | the tokens of a relation's description | the relation's vector |
//! | meaning | path vectors and relation vectors | each path's score for each relation, and its meaning vector |
//!
//! Only a model that reads described relations has the last two graphs, and path vectors as an output.

pub mod table;

use table::RowSums;

/// The bridges of a path that become nodes.
pub(crate) const BRIDGE_NODES: usize = 4;
/// The units of a path, in this order: the path, its head, its tail and its bridges.
pub const UNITS: usize = 3 + BRIDGE_NODES;
pub const EDGE_KINDS: usize = 6;
/// Buckets of the signed log distance between two entities.
pub const DISTANCES: usize = 21;

/// An input of a graph. K counts windows, and E, M, T and S the most entities, markers, tokens and
/// sentences of one. B counts pairs, P the paths of each, N = `UNITS` × P + 1 their nodes, and W is the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    /// `[K, T]`, indices.
    Tokens,
    /// `[K, T]`, indices.
    Positions,
    /// `[K, T]`, indices.
    Roles,
    /// `[K, M]`, indices among all K × T tokens.
    Markers,
    /// `[K, E, M]`, 1 where the marker is the entity's. In a joint model, `[1, units, T]`.
    Members,
    /// `[K, E, T]`, each token's share of the mentions of an entity.
    Names,
    /// `[K, E, E]`, indices.
    Distances,
    /// `[K, T, S]`, 1 where the token is in the sentence.
    Sentences,
    /// `[K, 1, 1, T]`, far below 0 for padding. Only a shared model's GPU graph takes this and the
    /// next; in all others, K is 1.
    Unseen,
    /// `[K, 1, E, 1]`, 0 for padding.
    Real,
    /// Σ A(h, b) ⊙ B(b, t). In a joint model it is the path vector, and there is no pair
    /// vector. This and the next four are `[paths, W]`, or `[B, 1, P, W]`.
    Bridged,
    /// The pair vector z(h, t).
    Forward,
    /// The pair vector z(t, h).
    Backward,
    Head,
    Tail,
    /// `[B, BRIDGE_NODES, P, W]`, the node vectors of the strongest bridges.
    Bridges,
    /// `[B, BRIDGE_NODES, P, W]`, their terms in `Bridged`.
    Terms,
    /// `[B, UNITS, P, 1]`, 0 for a bridge that a path lacks.
    Present,
    /// `[B, 1, 1, 1]`, how many of the paths are independent of each other.
    Independent,
    /// `[B, N, EDGE_KINDS, N]`, 1 for an edge.
    Edges,
    /// `[paths, W]`, the local graph's path vectors.
    Path,
    /// `[paths, W]`, what the windows' tables say about the meaning of each path.
    Meaning,
    /// `[relations, W]`, relation vectors.
    Relations,
}

impl Port {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn takes_indices(self) -> bool {
        matches!(
            self,
            Self::Tokens | Self::Positions | Self::Roles | Self::Markers | Self::Distances
        )
    }
}

/// Values in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Array<T> {
    pub shape: Vec<usize>,
    pub values: Vec<T>,
}

impl<T: Clone + Default> Array<T> {
    /// An array of zeros, but for some cells.
    pub(crate) fn with<const RANK: usize>(
        shape: [usize; RANK],
        cells: impl IntoIterator<Item = ([usize; RANK], T)>,
    ) -> Self {
        let mut values = vec![T::default(); shape.iter().product()];
        for (place, value) in cells {
            values[place
                .iter()
                .zip(shape)
                .fold(0, |at, (index, size)| at * size + index)] = value;
        }
        Self {
            shape: shape.into(),
            values,
        }
    }
}

pub enum Input {
    Indices(Array<i64>),
    Values(Array<f32>),
    /// Vectors still to be mixed from the windows' tables.
    RowSums(RowSums),
}

pub type Inputs = Vec<(Port, Input)>;
