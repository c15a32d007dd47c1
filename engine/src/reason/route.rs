//! A *route* is a path that has been located in its windows' tables. It knows which rows make up
//! each of the path's vectors.

use super::joint;
use crate::corpus::{EntityId, WindowId};
use crate::network::table::{Cell, Row, RowSums, Tables, Term};
use crate::network::{BRIDGE_NODES, Input, Inputs, Port};
use crate::plan::{Bridge, Pair, Path, Slot, WindowIndex};

/// An entity in a window.
#[derive(Clone, Copy)]
pub struct WindowEntity {
    pub entity: EntityId,
    pub window: WindowId,
    pub slot: Slot,
    entities: usize,
}

impl WindowEntity {
    fn new(window_index: &WindowIndex, window: WindowId, entity: EntityId) -> Option<Self> {
        let slot = window_index.window(window).slot(entity)?;
        Some(Self {
            entity,
            window,
            slot,
            entities: window_index.window(window).entities.len(),
        })
    }

    fn row(self, cell: Cell) -> Row {
        cell.row(self.window, self.entities)
    }

    fn node(self) -> Term {
        Term::Row(self.row(Cell::Node(self.slot)))
    }

    fn pair_with(self, tail: Self) -> impl Iterator<Item = Term> {
        self.terms_with(tail, Cell::Pair, [Cell::AsHead, Cell::AsTail])
    }

    fn meaning_with(self, tail: Self) -> impl Iterator<Item = Term> {
        self.terms_with(
            tail,
            Cell::Meaning,
            [Cell::MeaningAsHead, Cell::MeaningAsTail],
        )
    }

    /// The terms of a pair's vector: the `together` row if both entities are in one window, and
    /// otherwise the sum of a row for the head and a row for the tail.
    fn terms_with(
        self,
        tail: Self,
        together: fn(Slot, Slot) -> Cell,
        [as_head, as_tail]: [fn(Slot) -> Cell; 2],
    ) -> impl Iterator<Item = Term> {
        let rows = if self.window == tail.window {
            [Some(self.row(together(self.slot, tail.slot))), None]
        } else {
            [
                Some(self.row(as_head(self.slot))),
                Some(tail.row(as_tail(tail.slot))),
            ]
        };
        rows.into_iter().flatten().map(Term::Row)
    }
}

/// One path of a pair: where its head and tail are, and the bridges between them.
#[derive(Clone)]
pub struct Route {
    pub head: WindowEntity,
    pub tail: WindowEntity,
    pub bridges: Vec<Bridge>,
    /// In a joint model each route is encoded separately, and its table has this id.
    pub table: Option<WindowId>,
}

impl Route {
    /// One route for each path of the pair.
    pub fn all(window_index: &WindowIndex, pair: &Pair) -> Vec<Self> {
        let route = |&path: &Path| {
            Some(Self {
                head: WindowEntity::new(window_index, path.head, pair.head)?,
                tail: WindowEntity::new(window_index, path.tail, pair.tail)?,
                bridges: window_index.bridges(pair.head, pair.tail, path).collect(),
                table: None,
            })
        };
        pair.paths.iter().filter_map(route).collect()
    }

    /// The same path, from the tail to the head.
    pub(super) fn reversed(&self) -> Self {
        let reversed = |bridge: &Bridge| Bridge {
            near_head: bridge.near_tail,
            near_tail: bridge.near_head,
            ..*bridge
        };
        Self {
            head: self.tail,
            tail: self.head,
            bridges: self.bridges.iter().map(reversed).collect(),
            table: self.table,
        }
    }

    pub fn is_within(&self) -> bool {
        self.head.window == self.tail.window
    }

    /// The bridge's term in the sum over bridges. Removing the bridge subtracts it.
    pub(super) fn term(&self, bridge: Bridge) -> Term {
        if let Some(table) = self.table {
            let rank = self
                .bridges
                .partition_point(|other| other.entity < bridge.entity);
            return joint_row(table, joint::BRIDGES + rank);
        }
        Term::Product(
            self.head
                .row(Cell::ToBridge(self.head.slot, bridge.near_head)),
            self.tail
                .row(Cell::FromBridge(bridge.near_tail, self.tail.slot)),
        )
    }

    pub(super) fn node(&self, bridge: Bridge) -> impl Iterator<Item = Term> + use<> {
        let sides = [(self.head, bridge.near_head), (self.tail, bridge.near_tail)];
        match self.table {
            Some(_) => [Some(self.term(bridge)), None],
            None => sides.map(|(place, slot)| Some(Term::Row(place.row(Cell::Node(slot))))),
        }
        .into_iter()
        .flatten()
    }

    /// The bridges that become nodes of the global graph: those whose terms have the largest norm.
    pub(super) fn strongest_bridges(&self, tables: &impl Tables) -> Vec<Bridge> {
        let mut scratch = vec![0.0; tables.width()];
        let strength =
            |&bridge: &Bridge| (self.term(bridge).strength(tables, &mut scratch), bridge);
        let mut ranked: Vec<(f32, Bridge)> = self.bridges.iter().map(strength).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked
            .iter()
            .take(BRIDGE_NODES)
            .map(|&(_, bridge)| bridge)
            .collect()
    }

    /// Every row that scoring this route may read. Within a window, described relations read it backwards too.
    pub(super) fn rows(&self) -> impl Iterator<Item = Row> {
        let reversed = self
            .is_within()
            .then(|| Vec::from_iter(self.reversed().own_rows()));
        self.own_rows().chain(reversed.into_iter().flatten())
    }

    fn own_rows(&self) -> impl Iterator<Item = Row> {
        let pairs = self
            .head
            .pair_with(self.tail)
            .chain(self.tail.pair_with(self.head));
        let bridges = self
            .bridges
            .iter()
            .flat_map(|&bridge| self.node(bridge).chain([self.term(bridge)]));
        pairs
            .chain([self.head.node(), self.tail.node()])
            .chain(bridges)
            .chain(self.head.meaning_with(self.tail))
            .flat_map(Term::rows)
    }
}

/// The inputs of the local graph.
pub fn local_inputs(routes: &[&Route]) -> Inputs {
    path_inputs(routes, &[routes.len()])
}

/// The input of the meaning graph that comes from the windows' tables.
pub fn meaning_input(routes: &[&Route]) -> (Port, Input) {
    let terms = routes
        .iter()
        .map(|route| route.head.meaning_with(route.tail));
    (
        Port::Meaning,
        Input::RowSums(RowSums::new(&[routes.len()], terms)),
    )
}

fn joint_row(window: WindowId, index: usize) -> Term {
    Term::Row(Row {
        window,
        index: index as u32,
    })
}

pub(super) fn path_inputs(routes: &[&Route], shape: &[usize]) -> Inputs {
    let all_sums = if routes.iter().any(|route| route.table.is_some()) {
        let rows = |index| {
            routes
                .iter()
                .map(move |route| route.table.map(|table| joint_row(table, index)))
        };
        let units = [
            (Port::Bridged, joint::PATH),
            (Port::Head, joint::HEAD),
            (Port::Tail, joint::TAIL),
        ];
        units
            .map(|(port, index)| (port, RowSums::new(shape, rows(index))))
            .into()
    } else {
        shared_row_sums(routes, shape)
    };
    all_sums
        .into_iter()
        .map(|(port, row_sums)| (port, Input::RowSums(row_sums)))
        .collect()
}

fn shared_row_sums(routes: &[&Route], shape: &[usize]) -> Vec<(Port, RowSums)> {
    let routes = || routes.iter();
    let bridged = routes().map(|route| route.bridges.iter().map(|&bridge| route.term(bridge)));
    let forward = routes().map(|route| route.head.pair_with(route.tail));
    let backward = routes().map(|route| route.tail.pair_with(route.head));
    vec![
        (Port::Bridged, RowSums::new(shape, bridged)),
        (Port::Forward, RowSums::new(shape, forward)),
        (Port::Backward, RowSums::new(shape, backward)),
        (
            Port::Head,
            RowSums::new(shape, routes().map(|route| [route.head.node()])),
        ),
        (
            Port::Tail,
            RowSums::new(shape, routes().map(|route| [route.tail.node()])),
        ),
    ]
}
