//! Export of the network as ONNX graphs.

mod builder;
mod import;
pub mod proto;
mod weights;

pub use import::import;

use crate::network::{Network, Ops, Shape};
use crate::parameters::Parameters;
use anyhow::Result;
use builder::{Arithmetic, Builder};
use relweave_engine::model::Kind;
use relweave_engine::model::files::{
    DESCRIPTION, GLOBAL, LOCAL, MEANING, WEIGHTS, WINDOW_FLOAT, WINDOW_INT8,
};
use relweave_engine::network::Port;
use std::cell::RefCell;

/// The files of the graphs and their weights, each with its name in a model's folder. With `exact`
/// they are not quantised, which is only for measuring.
#[tracing::instrument(skip_all)]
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
    let local = Network { ops: &ops, shape }.local()?;
    let outputs = [("scores", &local.scores, 2), ("paths", &local.paths, 2)];
    let outputs = &outputs[..1 + usize::from(shape.describes)];
    files.push((LOCAL, ops.finish("local", outputs)));
    let ops = builder(Arithmetic::Float);
    let global = Network { ops: &ops, shape }.global()?;
    let outputs = [
        ("combined", &global.combined, 4),
        ("treated", &global.treated, 4),
    ];
    files.push((GLOBAL, ops.finish("global", &outputs)));
    if shape.describes {
        let ops = builder(Arithmetic::Int8);
        let description = Network { ops: &ops, shape }.description()?;
        let outputs = [
            ("vector", &description.vector, 2),
            ("embedding", &description.embedding, 2),
            ("states", &description.tokens, 3),
        ];
        files.push((DESCRIPTION, ops.finish("description", &outputs)));
        let ops = builder(Arithmetic::Float);
        let (paths, relations) = (ops.input(Port::Path, 2)?, ops.input(Port::Relations, 2)?);
        let meaning = Network { ops: &ops, shape }.meaning(&paths, &relations)?;
        let outputs = [
            ("scores", &meaning.scores, 2),
            ("vectors", &meaning.vectors, 2),
        ];
        files.push((MEANING, ops.finish("meaning", &outputs)));
    }
    files.push((WEIGHTS, weights.into_inner().bytes));
    Ok(files)
}
