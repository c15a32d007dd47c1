//! Tests of the whole network, on a tiny one with random weights.

use crate::data::docred::Records;
use crate::data::{Article, Sample, Sources, Splits, Variation, denial};
use crate::draft::Draft;
use crate::fit::objective::Objective;
use crate::network::{EncoderShape, Network, Shape};
use crate::parameters::{Parameters, WORDS};
use crate::pretrained::Pretrained;
use crate::tensors::{StackedTables, Tensors, values};
use crate::{assert_close, random};
use clap::Parser;
use relweave_engine::corpus::{DocumentId, EntityId};
use relweave_engine::encode::window_inputs;
use relweave_engine::model::files;
use relweave_engine::plan::{Atlas, Cutter, Pair};
use relweave_engine::reason::encoding::Encoding;
use relweave_engine::reason::graph::{PairGraph, global_inputs};
use relweave_engine::reason::route::{Route, local_inputs};
use relweave_engine::runtime::Graph;

#[path = "../tests/made_up/mod.rs"]
mod made_up;

pub const SHAPE: Shape = Shape {
    encoder: EncoderShape {
        vocab_size: 30522,
        hidden_size: 32,
        intermediate_size: 64,
        num_hidden_layers: 1,
        num_attention_heads: 2,
        max_position_embeddings: 64,
        layer_norm_eps: 1e-12,
    },
    width: 16,
    relations: 3,
};

struct Fixture {
    encoder: Pretrained,
    splits: Splits,
    parameters: Parameters,
    cutter: Cutter,
}

fn fixture() -> Fixture {
    #[derive(Parser)]
    struct Arguments {
        #[command(flatten)]
        sources: Sources,
    }
    let folder = tempfile::tempdir().unwrap();
    let (encoder, articles) = made_up::write(folder.path(), 20);
    let encoder = Pretrained::load(&encoder).unwrap();
    assert_eq!(encoder.shape, SHAPE.encoder);
    let splits = Arguments::parse_from(["", "--docred", &articles])
        .sources
        .read(0)
        .unwrap();
    let parameters = Parameters::new(0, encoder.weights.clone()).unwrap();
    Fixture {
        cutter: Cutter::new(encoder.tokenizer.clone(), encoder.framing).unwrap(),
        encoder,
        splits,
        parameters,
    }
}

/// One article, and the same again in two halves, so that pairs have several paths of both kinds.
fn sample(article: &Article) -> Sample {
    let mut sample = Sample::default();
    sample.add(article, &Variation::halved(article), true);
    sample.add(article, &Variation::halved(article), true);
    sample
}

#[test]
fn every_parameter_gets_a_gradient() {
    let Fixture {
        splits,
        parameters,
        cutter,
        ..
    } = fixture();
    // Scores near the threshold, so that pairs pass the gate.
    parameters.set("local.bias", vec![0.0; 3], &[3]).unwrap();
    let mut sample = sample(&splits.complete[0]);
    sample.sparse = true;
    let objective = Objective {
        parameters: &parameters,
        shape: SHAPE,
        cutter: &cutter,
        global: true,
    };
    let gradients = objective
        .run(&sample, random::stream(0, "noise"))
        .unwrap()
        .unwrap()
        .gradients;
    assert!(parameters.all().len() > 60);
    for (name, tensor) in parameters
        .all()
        .into_iter()
        .filter(|(name, _)| name != WORDS)
    {
        let gradient = values(
            gradients
                .get(&tensor)
                .unwrap_or_else(|| panic!("{name} has no gradient")),
        )
        .unwrap();
        assert!(
            gradient.iter().all(|x| x.is_finite()) && gradient.iter().any(|&x| x != 0.0),
            "{name}"
        );
    }
}

#[test]
fn onnx_agrees_with_candle() {
    let Fixture {
        encoder,
        splits,
        parameters,
        cutter,
    } = fixture();
    let export = || {
        Draft::new(&parameters, SHAPE, &encoder, &splits)
            .unwrap()
            .model()
            .unwrap()
    };
    export();
    // Matrices that int8 holds exactly, so that only the graphs can differ.
    for (name, tensor) in parameters
        .all()
        .into_iter()
        .filter(|(_, tensor)| tensor.rank() == 2)
    {
        let signs = values(&tensor)
            .unwrap()
            .iter()
            .map(|value| 0.15_f32.copysign(*value))
            .collect();
        parameters.set(&name, signs, tensor.dims()).unwrap();
    }
    let (model, corpus) = (export(), sample(&splits.complete[0]).corpus);
    let graph = |file| Graph::new(&model, file, false).unwrap();
    let windows = corpus
        .documents
        .iter()
        .enumerate()
        .flat_map(|(index, document)| cutter.windows(DocumentId::new(index), document).unwrap());
    let atlas = Atlas::new(windows.collect(), &corpus.entities);
    let mut tables = Vec::new();
    for window in atlas.windows() {
        let ops = Tensors::new(&parameters, window_inputs(window), None, None).unwrap();
        let ours = Network {
            ops: &ops,
            shape: SHAPE,
        }
        .window()
        .unwrap();
        for (file, tolerance) in [(files::WINDOW_FLOAT, 1e-3), (files::WINDOW_INT8, 0.25)] {
            let [table, attention] = graph(file)
                .run(window_inputs(window), &Encoding::default())
                .unwrap();
            assert_close(&table.values, &values(&ours.table).unwrap(), tolerance);
            assert_close(
                &attention.values,
                &values(&ours.attention).unwrap(),
                tolerance,
            );
        }
        tables.push(ours.table);
    }
    let tables = StackedTables::new(&tables.iter().collect::<Vec<_>>()).unwrap();
    let rows = values(&tables.values).unwrap();
    let rows = tables.stacking.over(&rows);
    let (head, tail) = (EntityId::new(0), EntityId::new(2));
    let routes = Route::all(
        &atlas,
        &Pair {
            head,
            tail,
            paths: atlas.retrieve(head, tail),
        },
    );
    assert!(routes.len() > 1);

    let inputs = || local_inputs(&routes.iter().collect::<Vec<_>>());
    let ops = Tensors::new(&parameters, inputs(), Some(&tables), None).unwrap();
    let [scores] = graph(files::LOCAL).run(inputs(), &rows).unwrap();
    assert_close(
        &scores.values,
        &values(
            &Network {
                ops: &ops,
                shape: SHAPE,
            }
            .local()
            .unwrap(),
        )
        .unwrap(),
        1e-3,
    );

    let inputs = || {
        global_inputs(&[
            PairGraph::new(&routes, &rows),
            PairGraph::new(&routes, &rows),
        ])
    };
    let ops = Tensors::new(&parameters, inputs(), Some(&tables), None).unwrap();
    let ours = Network {
        ops: &ops,
        shape: SHAPE,
    }
    .global()
    .unwrap();
    let [combined, treated] = graph(files::GLOBAL).run(inputs(), &rows).unwrap();
    assert_close(&combined.values, &values(&ours.combined).unwrap(), 1e-3);
    assert_close(&treated.values, &values(&ours.treated).unwrap(), 1e-3);
}

#[test]
fn a_rewritten_article_keeps_its_mentions_and_loses_what_it_denies() {
    let article = &fixture().splits.complete[0];
    let names = |article: &Article| {
        article
            .mentions
            .iter()
            .map(|mention| article.text[mention.span.range()].to_owned())
            .collect::<Vec<_>>()
    };
    let rewritten: Vec<Article> = (0..40)
        .filter_map(|seed| denial::rewritten(article, &mut random::stream(seed, "denial")))
        .collect();
    assert!(
        rewritten
            .iter()
            .all(|other| names(other) == names(article) && other.text != article.text)
    );
    let denied = rewritten
        .iter()
        .filter(|other| other.text.contains(" never ") || other.text.contains("It is not true"));
    assert!(
        denied.clone().count() > 0
            && denied
                .into_iter()
                .all(|other| other.labels.len() < article.labels.len())
    );
}

#[test]
fn a_bad_article_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        r#"[{"title": "Odd", "sents": [["a"]], "vertexSet": [[{"sent_id": 0, "pos": [0, 5]}]]}]"#,
    )
    .unwrap();
    let error = Records::read(&[file.path().into()])
        .unwrap()
        .articles(&[], false)
        .err()
        .unwrap();
    assert!(
        format!("{error:#}")
            .ends_with("article 1 (\"Odd\"): a mention of entity 0 is outside its sentence")
    );
}
