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

/// How many of a path's bridges, at most, become nodes of the global graph.
pub(crate) const BRIDGE_NODES: usize = 4;
/// The number of *units* of a path, the parts whose causal effect is measured. In order, they are
/// the path itself, its head, its tail and its bridges.
pub const UNITS: usize = 3 + BRIDGE_NODES;
pub const EDGE_KINDS: usize = 6;
/// The number of buckets for the signed log distance between two entities.
pub const DISTANCES: usize = 21;

/// A named input of a graph. In the shapes below, K is the number of windows, and E, M, T and S are
/// the largest numbers of entities, markers, tokens and sentences in one of them. B is the number
/// of pairs, P the number of paths of each, N = `UNITS` × P + 1 the number of their nodes, and W
/// the width of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    /// `[K, T]`, token ids.
    Tokens,
    /// `[K, T]`, each token's position in its window.
    Positions,
    /// `[K, T]`, each token's role, such as being a marker or part of a mention.
    Roles,
    /// `[K, M]`, the position of each marker among all K × T tokens.
    Markers,
    /// `[K, E, M]`, 1 where the marker belongs to the entity. In a joint model it is
    /// `[1, units, T]`, 1 where the token belongs to the unit.
    Members,
    /// `[K, E, T]`, the weights that average the tokens of each entity's mentions.
    Names,
    /// `[K, E, E]`, the distance bucket of each two entities.
    Distances,
    /// `[K, T, S]`, 1 where the token is in the sentence.
    Sentences,
    /// `[K, 1, 1, T]`, far below 0 for a padding token. Only a shared model's GPU graph takes this
    /// mask and the next one. In all other graphs K is 1.
    Unseen,
    /// `[K, 1, E, 1]`, 1 for an entity and 0 for padding.
    Real,
    /// Σ A(h, b) ⊙ B(b, t) over the bridges b between head h and tail t. In a joint model it is the
    /// path vector, and there is no pair vector. This input and the next four are `[paths, W]` for
    /// the local graph, and `[B, 1, P, W]` for the global one.
    Bridged,
    /// The pair vector z(h, t).
    Forward,
    /// The pair vector z(t, h).
    Backward,
    Head,
    Tail,
    /// `[B, BRIDGE_NODES, P, W]`, the node vectors of the strongest bridges.
    Bridges,
    /// `[B, BRIDGE_NODES, P, W]`, what each of those bridges adds to the sum in `Bridged`.
    Terms,
    /// `[B, UNITS, P, 1]`, 0 for a bridge that a path lacks.
    Present,
    /// `[B, 1, 1, 1]`, how many of the paths are independent of each other.
    Independent,
    /// `[B, N, EDGE_KINDS, N]`, 1 for an edge.
    Edges,
    /// `[paths, W]`, the local graph's path vectors.
    Path,
    /// `[paths, W]`, the sum of each path's meaning rows in the windows' tables.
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
    /// An array that is zero except for the given cells.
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
    /// Vectors that have yet to be computed from the rows of the windows' tables.
    RowSums(RowSums),
}

pub type Inputs = Vec<(Port, Input)>;
