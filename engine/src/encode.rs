//! The inputs of the window graph.

use crate::network::{Array, DISTANCES, Input, Inputs, Port};
use crate::plan::Window;

pub fn window_inputs(window: &Window) -> Inputs {
    let (tokens, entities) = (window.tokens.len(), window.entities.len());
    let list = |values: Vec<i64>| {
        Input::Indices(Array {
            shape: vec![values.len()],
            values,
        })
    };
    let members = window
        .markers
        .iter()
        .enumerate()
        .map(|(column, marker)| (marker.slot.0, column));
    let sentences = window.sentences.iter().enumerate();
    let sentences = sentences
        .flat_map(|(column, sentence)| sentence.tokens.clone().map(move |row| (row, column)));
    vec![
        (
            Port::Tokens,
            list(window.tokens.iter().map(|&token| token.into()).collect()),
        ),
        (Port::Positions, list((0..tokens as i64).collect())),
        (
            Port::Roles,
            list(window.roles.iter().map(|&role| role as i64).collect()),
        ),
        (
            Port::Markers,
            list(
                window
                    .markers
                    .iter()
                    .map(|marker| marker.token as i64)
                    .collect(),
            ),
        ),
        (
            Port::Members,
            ones_at(entities, window.markers.len(), members),
        ),
        (Port::Distances, Input::Indices(distances(window))),
        (
            Port::Sentences,
            ones_at(tokens, window.sentences.len(), sentences),
        ),
    ]
}

fn ones_at(rows: usize, columns: usize, cells: impl Iterator<Item = (usize, usize)>) -> Input {
    let mut values = vec![0.0; rows * columns];
    for (row, column) in cells {
        values[row * columns + column] = 1.0;
    }
    Input::Values(Array {
        shape: vec![rows, columns],
        values,
    })
}

/// For two entities, the bucket of the signed log distance between their nearest mentions.
fn distances(window: &Window) -> Array<i64> {
    let entities = window.entities.len();
    let mut nearest = vec![i64::MAX; entities * entities];
    for from in &window.markers {
        for to in &window.markers {
            let cell = &mut nearest[from.slot.0 * entities + to.slot.0];
            let distance = to.token as i64 - from.token as i64;
            if distance.abs() < cell.abs() {
                *cell = distance;
            }
        }
    }
    let middle = DISTANCES as i64 / 2;
    let bits = |distance: i64| i64::from(i64::BITS - distance.abs().leading_zeros());
    let values = nearest
        .iter()
        .map(|&distance| middle + distance.signum() * bits(distance).min(middle));
    Array {
        shape: vec![entities, entities],
        values: values.collect(),
    }
}
