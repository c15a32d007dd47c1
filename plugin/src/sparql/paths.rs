//! Answers `rw:path`: the reasoning paths that the store's documents offer for a pair. No model runs.

use super::call::Row;
use super::extract::{Asked, span_row};
use crate::error::{Error, Result};
use crate::prepared::Prepared;
use crate::terms::rw;
use crate::write::passages::quotes;
use oxigraph::model::{Literal, Term};
use relweave_engine::Progress;
use relweave_engine::corpus::WindowId;
use relweave_engine::plan::Path;

pub fn rows(prepared: &Prepared, asked: &[Asked], progress: &dyn Progress) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for row in asked {
        let [Some(head), Some(tail), _] = row else {
            return Err(Error::Invalid(
                "rw:path needs both rw:head and rw:tail bound, before the service".into(),
            ));
        };
        progress.advance(1)?;
        rows.extend(of_pair(prepared, head, tail));
    }
    Ok(rows)
}

/// A path within one window has one row. One across two has a row for each side and bridge.
fn of_pair(prepared: &Prepared, head: &Term, tail: &Term) -> Vec<Row> {
    let window_index = &prepared.window_index;
    let entities = &prepared.input.context.entities;
    let Some((from, to)) = entities.id(head).zip(entities.id(tail)) else {
        return Vec::new();
    };
    let of_path = |(path, number): (Path, u64)| {
        let start = [
            (rw::HEAD, head.clone()),
            (rw::TAIL, tail.clone()),
            (rw::PATH, Literal::from(number).into()),
        ];
        let row = |window| [&start[..], &span(prepared, window)].concat();
        if path.is_within() {
            return vec![row(path.head)];
        }
        let sides = [(rw::HEAD, row(path.head)), (rw::TAIL, row(path.tail))];
        let mut rows = Vec::new();
        for bridge in window_index.bridges(from, to, path) {
            for (side, row) in &sides {
                let bridge = entities.term(bridge.entity).clone();
                rows.push(
                    [
                        &row[..],
                        &[(rw::SIDE, (*side).into()), (rw::BRIDGE, bridge)],
                    ]
                    .concat(),
                );
            }
        }
        rows
    };
    window_index
        .retrieve(from, to)
        .into_iter()
        .zip(1..)
        .flat_map(of_path)
        .collect()
}

fn span(prepared: &Prepared, window: WindowId) -> Row {
    let window = prepared.window_index.window(window);
    let ends = window.sentences.first().zip(window.sentences.last());
    let spans =
        ends.map(|(first, last)| (window.document, (first.span.start..last.span.end).into()));
    let quotes = quotes(&prepared.input.documents.texts, Vec::from_iter(spans));
    quotes.values().flat_map(span_row).collect()
}
