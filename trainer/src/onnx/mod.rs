//! Export of the network as ONNX graphs.

mod builder;
mod import;
pub mod proto;
mod weights;

pub use import::import;

use crate::network::{Network, Shape};
use crate::parameters::Parameters;
use anyhow::Result;
use builder::{Arithmetic, Builder};
use relweave_engine::model::Kind;
use relweave_engine::model::files::{GLOBAL, LOCAL, WEIGHTS, WINDOW_FLOAT, WINDOW_INT8};
use std::cell::RefCell;

/// The graphs and their weights, each with its name in a model's folder. `exact` ones are
/// not quantised, and are only for measuring.
pub fn export(
    parameters: &Parameters,
    shape: Shape,
    exact: bool,
) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let weights = RefCell::default();
    let builder = |arithmetic| {
        Builder::new(
            parameters,
            &weights,
            if exact { Arithmetic::Exact } else { arithmetic },
        )
    };
    let mut files = Vec::new();
    for (file, arithmetic) in [
        (WINDOW_INT8, Arithmetic::Int8),
        (WINDOW_FLOAT, Arithmetic::Half),
    ] {
        let mut ops = builder(arithmetic);
        ops.takes_batches = file == WINDOW_FLOAT && shape.kind == Kind::Shared;
        let window = Network { ops: &ops, shape }.window()?;
        let outputs = [
            ("table", &window.table, 3),
            ("attention", &window.attention, 3),
        ];
        files.push((file, ops.finish("window", &outputs)));
    }
    let ops = builder(Arithmetic::Float);
    let scores = Network { ops: &ops, shape }.local()?;
    files.push((LOCAL, ops.finish("local", &[("scores", &scores, 2)])));
    let ops = builder(Arithmetic::Float);
    let global = Network { ops: &ops, shape }.global()?;
    let outputs = [
        ("combined", &global.combined, 4),
        ("treated", &global.treated, 4),
    ];
    files.push((GLOBAL, ops.finish("global", &outputs)));
    files.push((WEIGHTS, weights.into_inner().bytes));
    Ok(files)
}
