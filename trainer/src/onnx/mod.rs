//! Export of the network as ONNX graphs.

mod builder;
mod proto;
mod weights;

use crate::network::{Network, Shape};
use crate::parameters::Parameters;
use anyhow::Result;
use builder::{Arithmetic, Builder};
use relweave_engine::model::files::{GLOBAL, LOCAL, WEIGHTS, WINDOW_FLOAT, WINDOW_INT8};
use std::cell::RefCell;

/// The graphs and their weights, each with its name in a model's folder.
pub fn export(parameters: &Parameters, shape: Shape) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let weights = RefCell::default();
    let builder = |arithmetic| Builder::new(parameters, &weights, arithmetic);
    let mut files = Vec::new();
    for (file, arithmetic) in [
        (WINDOW_INT8, Arithmetic::Int8),
        (WINDOW_FLOAT, Arithmetic::Float),
    ] {
        let ops = builder(arithmetic);
        let window = Network { ops: &ops, shape }.window()?;
        files.push((
            file,
            ops.finish(
                "window",
                &[
                    ("table", &window.table, 2),
                    ("attention", &window.attention, 2),
                ],
            ),
        ));
    }
    let ops = builder(Arithmetic::Float);
    let scores = Network { ops: &ops, shape }.local()?;
    files.push((LOCAL, ops.finish("local", &[("scores", &scores, 2)])));
    let ops = builder(Arithmetic::Float);
    let global = Network { ops: &ops, shape }.global()?;
    files.push((
        GLOBAL,
        ops.finish(
            "global",
            &[
                ("combined", &global.combined, 4),
                ("treated", &global.treated, 4),
            ],
        ),
    ));
    files.push((WEIGHTS, weights.into_inner().bytes));
    Ok(files)
}
