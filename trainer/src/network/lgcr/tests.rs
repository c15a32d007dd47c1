//! Each equation on a case small enough to work by hand: a width of 1, and one relation.

use super::*;
use crate::assert_close;
use crate::network::Shape;
use crate::parameters::Parameters;
use crate::tensors::{Tensors, values};
use candle_core::{Device, Tensor};

fn tensor(shape: &[usize], values: &[f32]) -> Tensor {
    Tensor::from_slice(values, shape, &Device::Cpu).unwrap()
}

/// One value for each unit of a single path.
fn units(values: &[f32]) -> Tensor {
    tensor(&[1, values.len(), 1, 1], values)
}

#[track_caller]
fn check(
    parameters: &[(&str, Tensor)],
    compute: impl Fn(&Network<Tensors>) -> Result<Tensor>,
    wanted: &[f32],
) {
    let parameters = Parameters::new(
        0,
        parameters
            .iter()
            .map(|(name, tensor)| ((*name).into(), tensor.clone())),
        &Device::Cpu,
    )
    .unwrap();
    let ops = Tensors::new(&parameters, Vec::new(), None, None).unwrap();
    let network = Network {
        ops: &ops,
        shape: Shape {
            width: 1,
            relations: 1,
            ..crate::tests::shape()
        },
    };
    assert_close(&values(&compute(&network).unwrap()).unwrap(), wanted, 1e-4);
}

#[test]
fn equations_5_to_9_score_with_and_without_each_unit() {
    let weight = |value| tensor(&[1, 1], &[value]);
    let parameters = [
        ("local.path.weight", weight(2.0)),
        ("local.head.weight", weight(3.0)),
        ("local.tail.weight", weight(5.0)),
        ("local.bias", tensor(&[1], &[-1.0])),
    ];
    // The path is 4, and 1, 2, 3 and 4 without each bridge. So the score is 2·4 + 3·10 + 5·100 - 1.
    let scores = |network: &Network<Tensors>| {
        let parts = network.local_parts([
            &units(&[4.0, 1.0, 2.0, 3.0, 4.0]),
            &units(&[10.0]),
            &units(&[100.0]),
        ])?;
        let (local, treated) = network.treatments(&parts)?;
        network.ops.concat(&[&local, &treated], 1)
    };
    check(
        &parameters,
        scores,
        &[537.0, 529.0, 507.0, 37.0, 531.0, 533.0, 535.0, 537.0],
    );
}

#[test]
fn equation_10_keeps_only_a_fall_in_probability() {
    // Against the threshold, ln 3 is a probability of 3/4, 0 of 1/2, and ln 9 of 9/10.
    check(
        &[],
        |network| network.effects(&units(&[3.0_f32.ln()]), &units(&[0.0, 9.0_f32.ln()])),
        &[0.25, 0.0],
    );
}

#[test]
fn the_aggregate_is_the_mean_of_the_units_that_are_there() {
    let nodes = |network: &Network<Tensors>| {
        network.nodes(
            &units(&[1.0, 5.0, 99.0]),
            &network.unit_shares(&units(&[1.0, 1.0, 0.0]))?,
            1,
        )
    };
    check(&[], nodes, &[1.0, 5.0, 99.0, 3.0]);
}

#[test]
fn equation_11_and_the_cut() {
    // At a sharpness of 15, node 0's products with its neighbours are ln 3 and 0, so r is 3/4 and 1/4.
    // They are kept with min(1, 2 r). Nodes 1 and 2 have no neighbour, and get zeros.
    let effects = tensor(&[1, 3, 1], &[1.0, 3.0_f32.ln() / 15.0, 0.0]);
    let edges = tensor(
        &[1, 3, 1, 3],
        &[0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    );
    let wanted = [0.0, 0.75, 0.125, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    check(
        &[("sharpness", tensor(&[1, 1, 1], &[0.0]))],
        |network| network.edge_weights(&effects, &edges),
        &wanted,
    );
}

#[test]
fn equations_15_and_16_convolve_twice_and_read_three_nodes() {
    let mut weights = [0.0; 8 * EDGE_KINDS * 8];
    for (node, kind, neighbour, weight) in [(0, 3, 1, 0.5), (1, 1, 2, 1.0), (2, 0, 0, 1.0)] {
        weights[(node * EDGE_KINDS + kind) * 8 + neighbour] = weight;
    }
    let parameters = [
        (
            "convolution.0.weight",
            tensor(&[6, 1], &[-1.0, 2.0, 0.0, 3.0, 0.0, 0.0]),
        ),
        ("convolution.1.weight", tensor(&[6, 1], &[1.0; 6])),
        (
            "global.weight",
            tensor(&[9, 1], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]),
        ),
        ("global.bias", tensor(&[1], &[0.5])),
    ];
    // Path, head and tail are 1, 2, 4; then 3·0.5·2, 2·4, ReLU(-1); then 0.5·8, 0, 3.
    let wanted =
        (1.0 + 2.0 * 3.0 + 3.0 * 4.0) + (4.0 * 2.0 + 5.0 * 8.0) + (7.0 * 4.0 + 9.0 * 3.0) + 0.5;
    let nodes = [1.0, 2.0, 4.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    let scores = |network: &Network<Tensors>| {
        let joined = network.convolved(
            &units(&nodes[..7]),
            &tensor(&[1, 8, 1], &nodes),
            &tensor(&[1, 48, 8], &weights),
        )?;
        network.global_scores(&joined, &units(&[1.0]))
    };
    check(&parameters, scores, &[wanted]);
}

#[test]
fn more_paths_lower_the_global_scores() {
    let scores = |network: &Network<Tensors>| {
        network.global_scores(&tensor(&[1, 1, 2, 9], &[0.0; 18]), &units(&[2.0]))
    };
    check(
        &[],
        scores,
        &[-2.0 * relweave_engine::sigmoid(-1.0) * 2.0_f32.ln(); 2],
    );
}

#[test]
fn equation_17_mixes_the_three_scores() {
    let combined = |network: &Network<Tensors>| {
        network.combine(
            &units(&[2.0]),
            &units(&[5.0]),
            &units(&[10.0, 30.0, 999.0]),
            &units(&[1.0, 1.0, 0.0]),
        )
    };
    check(&[], combined, &[2.0 + 0.8 * 5.0 + 0.01 * 20.0]);
}
