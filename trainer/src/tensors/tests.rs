use super::*;
use crate::network::{Ops, Unary};
use crate::parameters::{Init, Parameters, Spec};
use crate::{assert_close, random};
use anyhow::Result;
use candle_core::{Device, Tensor};
use relweave_engine::network::{Input, Port};

fn spec(name: &str, shape: &[usize]) -> Spec {
    Spec::new(name.into(), shape, Init::Uniform(1.0))
}

/// Compares the gradient of every parameter that `function` uses with finite differences.
#[track_caller]
fn check(function: impl Fn(&Tensors, &dyn Fn(&str, &[usize]) -> Tensor) -> Result<Tensor>) {
    let parameters = Parameters::new(1, [], &Device::Cpu).unwrap();
    let tape = Tape::new(random::stream(0, "noise"));
    let loss = || {
        let ops = Tensors::new(&parameters, Vec::new(), None, Some(&tape)).unwrap();
        let output = function(&ops, &|name, shape| {
            ops.parameter(&spec(name, shape)).unwrap()
        })
        .unwrap();
        let weights = (0..output.elem_count())
            .map(|index| (index as f32).sin())
            .collect();
        output
            .mul(&like(&output, weights).unwrap())
            .unwrap()
            .sum_all()
            .unwrap()
    };
    let gradients = tape.backward(&loss(), &parameters).unwrap();
    for (name, tensor) in parameters.all() {
        let original = values(&tensor).unwrap();
        let nudged = |index: usize, step: f32| {
            let mut changed = original.clone();
            changed[index] += step;
            parameters.set(&name, changed, tensor.dims()).unwrap();
            loss().to_scalar::<f32>().unwrap()
        };
        let numeric: Vec<f32> = (0..original.len())
            .map(|index| (nudged(index, 0.005) - nudged(index, -0.005)) / 0.01)
            .collect();
        nudged(0, 0.0);
        assert_close(&gradients[&name], &numeric, 0.01);
    }
}

#[test]
fn gradients_match_finite_differences() {
    check(|ops, x| {
        ops.linear(
            &x("x", &[2, 3, 5]),
            &spec("w", &[5, 4]),
            Some(&spec("b", &[4])),
        )
    });
    check(|ops, x| ops.matmul(&x("a", &[2, 3, 4]), &x("b", &[2, 4, 5])));
    check(|ops, x| {
        ops.layer_norm(
            &x("x", &[3, 20]),
            &spec("scale", &[20]),
            &spec("shift", &[20]),
            1e-5,
        )
    });
    check(|ops, x| ops.attention(&x("qkv", &[1, 5, 24]), 2, 4));
    check(|ops, x| ops.softmax(&x("x", &[3, 19])));
    check(|ops, x| ops.compose(&x("a", &[1, 3, 3, 4]), &x("b", &[1, 3, 3, 4])));
    check(|ops, x| ops.sum(&ops.mul(&x("a", &[3, 1, 4]), &x("b", &[1, 2, 1]))?, 1));
    check(|ops, x| ops.unary(Unary::Log, &ops.affine(&x("x", &[9]), 1.0, 2.0)?));
    for op in [
        Unary::Gelu,
        Unary::Tanh,
        Unary::Sigmoid,
        Unary::Relu,
        Unary::Exp,
    ] {
        check(|ops, x| ops.unary(op, &x("x", &[9])));
    }
}

#[test]
fn a_recipes_gradient_matches_finite_differences() {
    use relweave_engine::corpus::WindowId;
    use relweave_engine::network::table::{Row, RowSums, Term};
    let row = |window, index| Row {
        window: WindowId::new(window),
        index,
    };
    check(|_, x| {
        let terms = [
            vec![Term::Row(row(0, 1)), Term::Product(row(0, 0), row(1, 1))],
            vec![Term::Product(row(0, 0), row(0, 1))],
        ];
        let inputs = vec![(
            Port::Bridged,
            Input::RowSums(RowSums::new(&[2], terms.into_iter())),
        )];
        let tables = StackedTables::new(&[&x("first", &[1, 2, 3]), &x("second", &[1, 2, 3])])?;
        Tensors::new(
            &Parameters::new(0, [], &Device::Cpu)?,
            inputs,
            Some(&tables),
            None,
        )?
        .input(Port::Bridged, 2)
    });
}

#[test]
fn equations_12_to_14_keep_an_edge_with_its_probability_and_pass_a_gradient() {
    let parameters = Parameters::new(0, [], &Device::Cpu).unwrap();
    let noise = Tape::new(random::stream(0, "edges"));
    let ops = Tensors::new(&parameters, Vec::new(), None, Some(&noise)).unwrap();
    let keep = ops
        .parameter(&Spec::new("keep".into(), &[20_000], Init::Constant(0.3)))
        .unwrap();
    let sample = ops.select(&keep).unwrap();
    assert!(
        values(&sample)
            .unwrap()
            .iter()
            .all(|&kept| kept == 0.0 || kept == 1.0)
    );
    let mean = sample.mean_all().unwrap();
    assert_close(&[mean.to_scalar().unwrap()], &[0.3], 0.01);
    // The mean of the samples rises with the probability, at a slope of about 1.
    let slope = mean
        .backward()
        .unwrap()
        .get(&keep)
        .unwrap()
        .sum_all()
        .unwrap();
    assert_close(&[slope.to_scalar().unwrap()], &[1.0], 0.1);
}

#[test]
fn large_products_agree_with_candle_on_any_number_of_cores() {
    for (threads, [rows, inner, columns]) in
        [(1, [49, 301, 70]), (6, [203, 64, 129]), (6, [50, 257, 48])]
    {
        let run = |stock| {
            let mut parameters = Parameters::new(1, [], &Device::Cpu).unwrap();
            parameters.stock = stock;
            let tape = Tape::new(random::stream(0, "noise"));
            let ops = Tensors::new(&parameters, Vec::new(), None, Some(&tape)).unwrap();
            let [x, upstream] = [("x", inner), ("upstream", columns)]
                .map(|(name, width)| ops.parameter(&spec(name, &[rows, width])).unwrap());
            let y = ops
                .linear(
                    &x,
                    &spec("w", &[inner, columns]),
                    Some(&spec("b", &[columns])),
                )
                .unwrap();
            let gradients = tape
                .backward(&y.mul(&upstream).unwrap().sum_all().unwrap(), &parameters)
                .unwrap();
            gradients.into_values().flatten().collect::<Vec<f32>>()
        };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        assert_close(&pool.install(|| run(false)), &run(true), 0.1);
    }
}
