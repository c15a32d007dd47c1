//! The other ways of running the built-in model give what the plain way gives.

use super::*;
use crate::model::files;
use crate::runtime::Batching;

const NAMES: [&str; 7] = [
    "Ida Voss",
    "Karl Lind",
    "Skarvik",
    "Norway",
    "The Long Thaw",
    "Holm University",
    "1950",
];
const TEXTS: [&str; 4] = [
    "Ida Voss (born 1950) is a film director. She was born in Skarvik, and studied at Holm University.",
    "Skarvik is a town in Norway.",
    "The Long Thaw is a film directed by Ida Voss. It stars her husband, Karl Lind. The film was shot in Skarvik over two cold winters.",
    "Karl Lind is an actor from Norway.",
];

fn scored_triples(engine: &Engine, request: &Request) -> Vec<crate::reason::ScoredTriple> {
    let document = |text: &str| {
        let mention = |(entity, name): (usize, &&str)| {
            text.find(name).map(|start| Mention {
                span: (start..start + name.len()).into(),
                entity: EntityId::new(entity),
            })
        };
        Document {
            text: text.into(),
            mentions: NAMES.iter().enumerate().filter_map(mention).collect(),
            topic: None,
        }
    };
    let corpus = Corpus {
        documents: TEXTS.map(document).into(),
        entities: vec![EntityKind::Named; NAMES.len()],
    };
    engine
        .read(&engine.window_index(&corpus, &()).unwrap(), request, &())
        .unwrap()
        .0
        .scored_triples
}

fn on_cpu() -> Engine {
    Engine::new(Model::built_in().unwrap(), Device::Cpu).unwrap()
}

#[test]
fn vectors_that_wait_in_a_file_give_the_same_statements() {
    let plain = scored_triples(&on_cpu(), &Request::default());
    assert!(plain.iter().any(|scored_triple| {
        scored_triple
            .evidence
            .iter()
            .any(|citation| citation.bridge.is_some())
    }));
    for budget in [0, 20_000] {
        assert_eq!(
            scored_triples(
                &on_cpu(),
                &Request {
                    vector_budget: Some(budget),
                    ..Request::default()
                }
            ),
            plain
        );
    }
}

#[test]
fn the_graph_for_a_gpu_agrees_with_int8_and_is_blind_to_padding() {
    let scores = |engine: &Engine| {
        let scored_triples = scored_triples(engine, &Request::default());
        scored_triples
            .iter()
            .map(|scored_triple| (scored_triple.triple, scored_triple.score))
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    let as_on_gpu = |in_batches| {
        let mut engine = on_cpu();
        let graphs = &mut Arc::get_mut(engine.network.as_mut().unwrap()).unwrap().1;
        (graphs.window, graphs.batching) = (
            Graph::new(&engine.model, files::WINDOW_FLOAT, false).unwrap(),
            Batching::new(in_batches),
        );
        smoke_test(&graphs.window, on_cpu().cutter().unwrap(), Kind::Shared).unwrap();
        scores(&engine)
    };
    let batched = as_on_gpu(true);
    for (other, tolerance) in [(as_on_gpu(false), 0.02), (scores(&on_cpu()), 0.6)] {
        let likely: Vec<_> = other.iter().filter(|(_, score)| **score > 0.0).collect();
        assert!(likely.len() > 8);
        assert!(
            likely
                .iter()
                .all(|(triple, score)| (batched[triple] - *score).abs() < tolerance),
            "{likely:?} {batched:?}"
        );
    }
}
