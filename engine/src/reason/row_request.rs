//! Works out which rows of each window's table the waiting pairs need.

use super::route::Route;
use crate::corpus::WindowId;
use crate::network::table::Cell;
use crate::plan::{Pair, WindowIndex};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(Clone, Serialize, Deserialize)]
pub struct RowRequest {
    pub window: WindowId,
    /// For each row, whether it is wanted.
    pub rows: Vec<bool>,
}

crate::renumber_fields! { RowRequest { window } }

impl RowRequest {
    /// One for each window on the paths of `pairs`.
    pub fn all(window_index: &WindowIndex, pairs: &[&Pair]) -> Vec<Self> {
        let mut wanted = rustc_hash::FxHashMap::<WindowId, Vec<AtomicBool>>::default();
        for window in pairs.iter().flat_map(|pair| pair.windows()) {
            let count = Cell::count(window_index.window(window).entities.len());
            let rows = wanted.entry(window).or_default();
            rows.resize_with(count, AtomicBool::default);
        }
        pairs.par_iter().for_each(|pair| {
            for row in Route::all(window_index, pair).iter().flat_map(Route::rows) {
                wanted[&row.window][row.index as usize].store(true, Relaxed);
            }
        });
        let row_request = |(window, rows): (WindowId, Vec<AtomicBool>)| Self {
            window,
            rows: rows.into_iter().map(AtomicBool::into_inner).collect(),
        };
        wanted.into_iter().map(row_request).collect()
    }

    /// Merges the requests for the same window into one.
    pub fn merged<'a>(row_requests: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let mut merged = BTreeMap::new();
        for row_request in row_requests {
            let all = merged
                .entry(row_request.window)
                .or_insert_with(|| row_request.clone());
            for (row, wanted) in all.rows.iter_mut().zip(&row_request.rows) {
                *row |= wanted;
            }
        }
        merged.into_values().collect()
    }
}
