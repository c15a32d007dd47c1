//! After any edits, runs and verdicts, a last run of each job leaves what one run on the final graph does.

use crate::library::{CORPUS, Graph, prefixed};
use oxigraph::model::NamedNode;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use relweave_plugin::terms::rw;
use relweave_plugin::{Job, Vocabulary};

/// An edit adds one of these, or takes it away if it is there.
const PARTS: [&str; 11] = [
    "ex:Skarvik rdfs:label 'Skarvik'",
    "ex:Tomas rdfs:label 'Tomas Brekke'",
    "ex:Other rdfs:label 'Bergen'",
    "ex:Bergen wdt:P17 ex:Norway",
    "ex:Nordland wdt:P131 ex:Norway",
    "ex:Alias owl:sameAs ex:Ingrid",
    "ex:bornIn owl:equivalentProperty wdt:P19",
    "ex:biography schema:about ex:Ingrid",
    "ex:letter schema:text 'Tomas Brekke was born in Bergen.'",
    "GRAPH rw:review { ex:no rdf:subject ex:Skarvik ; rdf:predicate dbo:country ; rdf:object ex:Norway ; rw:verdict rw:Rejected }",
    "GRAPH rw:review { ex:yes rdf:subject ex:Ingrid ; rdf:predicate wdt:P19 ; rdf:object ex:Skarvik ; rw:verdict rw:Accepted }",
];
const DOCUMENTS: [&str; 3] = ["ex:biography", "ex:gazetteer", "ex:profile"];
const TEXTS: [Option<&str>; 3] = [
    None,
    Some("Skarvik is a town in Norway. Ingrid Halvorsen died there in 2020."),
    Some("Ingrid Halvorsen was born in Bergen."),
];

#[derive(Clone, Debug)]
enum Step {
    Toggle(usize),
    Rewrite(usize, usize),
    Run(usize),
}

fn jobs() -> [Job; 3] {
    let named = |name: &str| Job {
        name: Some(NamedNode::new(format!("urn:{name}")).unwrap()),
        ..Job::default()
    };
    [
        Job {
            complete: true,
            ..named("all")
        },
        Job {
            documents: Some(prefixed(
                "SELECT * { VALUES ?document { ex:biography ex:gazetteer } }",
            )),
            vocabulary: Vocabulary::Schema,
            ..named("some")
        },
        Job {
            pairs: Some(prefixed(
                "SELECT * { VALUES ?head { ex:Ingrid ex:Tomas } VALUES ?tail { ex:Norway ex:Bergen } }",
            )),
            min_confidence: Some(0.1),
            ..named("pairs")
        },
    ]
}

fn take(graph: &Graph, step: &Step) {
    match *step {
        Step::Toggle(part) => {
            let verb = if graph
                .rows(&format!("SELECT * {{ {} }}", PARTS[part]))
                .is_empty()
            {
                "INSERT"
            } else {
                "DELETE"
            };
            graph.update(&format!("{verb} DATA {{ {} }}", PARTS[part]));
        }
        Step::Rewrite(document, text) => {
            let new = TEXTS[text]
                .map(|text| format!("{} schema:text {text:?}", DOCUMENTS[document]))
                .unwrap_or_default();
            graph.update(&format!(
                "DELETE WHERE {{ {} schema:text ?text }} ; INSERT DATA {{ {new} }}",
                DOCUMENTS[document]
            ));
        }
        Step::Run(job) => _ = graph.run(jobs()[job].clone()),
    }
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 40, ..Config::default() })]
    #[test]
    fn history_leaves_no_trace(
        steps in prop::collection::vec(prop_oneof![
            3 => (0..PARTS.len()).prop_map(Step::Toggle),
            1 => (0..DOCUMENTS.len(), 0..TEXTS.len()).prop_map(|(document, text)| Step::Rewrite(document, text)),
            2 => (0..3usize).prop_map(Step::Run),
        ], 4..16),
        order in Just([0, 1, 2]).prop_shuffle(),
    ) {
        let (lived, fresh) = (Graph::new(CORPUS), Graph::new(""));
        (0..3).map(Step::Run).chain(steps).chain(order.map(Step::Run)).for_each(|step| take(&lived, &step));
        let written = [rw::FACTS, rw::PROVENANCE, rw::JOBS].map(Into::into);
        fresh.0.store().extend(lived.0.store().iter().map(Result::unwrap).filter(|quad| !written.contains(&quad.graph_name))).unwrap();
        (0..3).for_each(|job| take(&fresh, &Step::Run(job)));
        prop_assert_eq!(lived.facts(), fresh.facts());
        let provenance = "SELECT * { GRAPH rw:provenance { ?s ?p ?o } }";
        prop_assert_eq!(lived.rows(provenance), fresh.rows(provenance));
    }
}
