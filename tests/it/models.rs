//! Jobs with different models leave each other's facts alone.

use crate::library::{BIRTH, Graph, born, named, prefixed};
use crate::program::Folder;
use crate::variant::Variant;
use relweave_plugin::Job;

const OWN_BIRTH: &str = "ex:Ida ex:P19 ex:Bergen";

/// It has none of the built-in model's relations, but the same under other IRIs.
fn of_another_field() -> Variant {
    let mut variant = Variant::sure_from(None);
    for relation in &mut variant.manifest.relations {
        relation.iri = format!("http://example.org/{}", relation.name);
    }
    variant
}

fn with(model: &str) -> Job {
    Job {
        model: Some(model.into()),
        ..Job::default()
    }
}

#[test]
fn an_unnamed_run_whose_model_lacks_the_job_s_relations_is_a_job_of_its_own() {
    let mut retrained = of_another_field();
    retrained.manifest.decision.threshold = 0.5;
    let models = [
        ("field", of_another_field().model()),
        ("retrained", retrained.model()),
    ];
    for order in [["default", "field"], ["field", "default"]] {
        let graph = Graph::with_models(&born(), &models);
        let first = graph.run(with(order[0])).job;
        let foretold = graph.0.dry_run(&with(order[1]), &()).unwrap();
        let second = graph.run(with(order[1])).job;
        assert!(foretold.withdrawn.is_empty() && foretold.job == second);
        assert!(first != second && graph.has(BIRTH) && graph.has(OWN_BIRTH));
        for (model, job) in order.into_iter().zip([first, second]) {
            let again = graph.run(with(model));
            assert!(again.job == job && !again.has_changes());
        }
        assert_eq!(
            graph.run(with("field")).job,
            graph.run(with("retrained")).job
        );
        assert_eq!(
            graph
                .rows("SELECT ?run { GRAPH rw:provenance { ?run rw:job ?job } }")
                .len(),
            2
        );
    }
}

#[test]
fn so_it_is_through_the_queue_and_an_endpoint() {
    let folder = Folder::loaded(&prefixed(&born()));
    for (name, model) in [
        ("plain", Variant::sure_from(None)),
        ("field", of_another_field()),
    ] {
        model.save(&folder.0.path().join(name));
    }
    let server = folder.serve(&["--model", "plain", "--model", "field"]);
    let rows = |pattern: &str| {
        server
            .query(&format!("SELECT DISTINCT ?job {{ {pattern} }}"))
            .1
            .lines()
            .count()
            - 1
    };
    let jobs = || rows("GRAPH rw:provenance { ?run rw:job ?job }");
    let has = |fact: &str| rows(&format!("GRAPH rw:facts {{ {fact} }} BIND(1 AS ?job)")) == 1;
    let queue = |options: &str| {
        let update = format!("INSERT DATA {{ GRAPH rw:jobs {{ [] a rw:Job ; {options} }} }}");
        folder.ok(&["update", "--endpoint", &server.url, "-u", &update]);
    };
    for model in ["plain", "field", "plain"] {
        folder.ok(&["enrich", "--endpoint", &server.url, "--model", model]);
    }
    assert!(jobs() == 2 && has(BIRTH) && has(OWN_BIRTH));
    assert_eq!(rows("GRAPH rw:jobs { ?job a rw:Job }"), 2);

    queue("rw:model 'field' ; rw:request rw:Undo");
    assert!(jobs() == 1 && has(BIRTH) && !has(OWN_BIRTH));
    queue("rw:model 'field'");
    assert!(jobs() == 2 && has(BIRTH) && has(OWN_BIRTH));
    queue("rw:model 'plain' ; rw:request rw:Undo");
    assert!(jobs() == 1 && !has(BIRTH) && has(OWN_BIRTH));
}

#[test]
fn a_model_that_was_trained_to_drop_relations_withdraws_them() {
    let mut dropping = of_another_field();
    dropping.manifest.dropped_relations = Variant::sure_from(None).manifest.relations;
    let graph = Graph::with_models(&born(), &[("dropping", dropping.model())]);
    assert_eq!(
        graph.run(with("default")).job,
        graph.run(with("dropping")).job
    );
    assert!(graph.has(OWN_BIRTH) && !graph.has(BIRTH));
}

#[test]
fn a_named_job_gives_way_to_any_model() {
    let graph = Graph::with_models(&born(), &[("field", of_another_field().model())]);
    for model in ["default", "field"] {
        graph.run(Job {
            model: Some(model.into()),
            ..named("job")
        });
    }
    assert!(graph.has(OWN_BIRTH) && !graph.has(BIRTH));
}

#[test]
fn a_model_s_own_words_unlink_no_other_model_s_facts() {
    let mut wordy = Variant::sure_from(None);
    wordy.words += "\ntjeldvik\n";
    let trig = "ex:Tjeldvik rdfs:label 'Tjeldvik' . ex:Norway rdfs:label 'Norway' .
        ex:note schema:text 'Tjeldvik is a village in Norway.' .";
    let (graph, country) = (
        Graph::with_models(trig, &[("wordy", wordy.model())]),
        "ex:Tjeldvik wdt:P17 ex:Norway",
    );
    let elsewhere = |model: &str| Job {
        documents: Some(prefixed("SELECT * { ?document a ex:Nothing }")),
        ..with(model)
    };
    graph.run(named("wordy"));
    assert!(!graph.has(country));
    graph.run(with("default"));
    graph.run(elsewhere("wordy"));
    assert!(graph.has(country));
    graph.update("DELETE WHERE { ex:Tjeldvik rdfs:label ?name }");
    graph.run(elsewhere("default"));
    assert!(!graph.has(country));
}

#[test]
fn another_job_links_a_second_text_as_its_own_job_did() {
    let trig = format!(
        "{} ex:note nif:isString 'A long and empty remark about the town, which is called Bergen here.' .
        [] nif:referenceContext ex:note ; nif:beginIndex 56 ; nif:endIndex 62 ; its:taIdentRef ex:Bergen .",
        born()
    );
    let graph = Graph::enriched(&trig);
    assert!(graph.has(BIRTH));
    graph.run(Job {
        documents: Some(prefixed("SELECT * { ?document a ex:Nothing }")),
        ..Job::default()
    });
    assert!(graph.has(BIRTH));
}
