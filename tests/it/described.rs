//! Relations that the user describes. The sentences are plain, so that no test rests on a close score.

use crate::library::{Graph, named};
use oxigraph::model::NamedNode;
use relweave_plugin::{Job, Notice, Understood};
use std::collections::BTreeSet;

const TRAINED_AT: &str =
    "ex:trainedAt a rw:Relation ; rdfs:label 'trained at' ; skos:altLabel 'studied at' ;
    rdfs:comment 'the subject was educated at the object' .";
const NOTES: &str = "
    ex:Runa rdfs:label 'Runa Eskeland' . ex:Skarvik rdfs:label 'Skarvik University' .
    ex:Signe rdfs:label 'Signe Aakre' . ex:Holm rdfs:label 'Holm College' .
    ex:Joar rdfs:label 'Joar Tveit' . ex:Bergen rdfs:label 'Bergen' .
    ex:one schema:text 'Runa Eskeland studied at Skarvik University.' .
    ex:two schema:text 'Signe Aakre studied at Holm College.' .
    ex:three schema:text 'Joar Tveit was born in Bergen.' .";
const FIRST: &str = "ex:Runa ex:trainedAt ex:Skarvik";
const SECOND: &str = "ex:Signe ex:trainedAt ex:Holm";

fn notes(more: &str) -> Graph {
    Graph::new(&format!("{TRAINED_AT} {NOTES} {more}"))
}

/// A job for which all that is likely at all is a fact.
fn bold() -> Job {
    Job {
        min_confidence: Some(0.2),
        ..Job::default()
    }
}

/// The confidence that the model gives a triple.
fn confidence(graph: &Graph, fact: &str) -> f32 {
    let [head, relation, tail] = fact.split(' ').collect::<Vec<_>>()[..] else {
        panic!("not a triple")
    };
    let mut rows = graph.rows(&format!(
        "SELECT ?confidence {{ SERVICE rw:extract {{
           [] rw:head {head} ; rw:relation {relation} ; rw:tail {tail} ; rw:minConfidence 0 ; rw:confidence ?confidence }} }}"
    ));
    rows.pop_last().map_or(0.0, |row| row.parse().unwrap())
}

fn examples(graph: &Graph) -> Understood {
    graph
        .0
        .relations(&Job::default())
        .unwrap()
        .pop()
        .unwrap()
        .understood
}

#[test]
fn a_description_gives_facts_with_evidence_beside_the_built_in_ones() {
    let graph = notes("");
    assert_eq!(graph.run(bold()).notices.to_string(), "");
    assert!(graph.has(FIRST) && graph.has(SECOND), "{:?}", graph.facts());
    assert!(graph.has("ex:Joar wdt:P19 ex:Bergen") && !graph.has("ex:Joar ex:trainedAt ex:Bergen"));
    let evidence = graph.rows(include_str!("../../queries/evidence.rq"));
    let is_cited =
        |row: &String| row.contains("ex:trainedAt") && row.contains("Runa Eskeland studied at");
    assert!(evidence.iter().any(is_cited), "{evidence:?}");
    assert!(!graph.run(bold()).has_changes());

    let in_a_text = graph.rows(
        "SELECT ?head ?tail { SERVICE rw:extract { [] rw:text 'Joar Tveit studied at Holm College.' ;
           rw:head ?head ; rw:relation ex:trainedAt ; rw:tail ?tail ; rw:minConfidence 0.2 } }",
    );
    assert!(in_a_text.contains("ex:Joar ex:Holm"), "{in_a_text:?}");
}

#[test]
fn triples_and_verdicts_move_the_confidence_of_like_sentences() {
    let graph = notes("ex:Runa ex:trainedAt ex:Holm .");
    let described = |examples, counterexamples| Understood::Described {
        examples,
        counterexamples,
    };
    assert_eq!(examples(&graph), described(0, 0));
    let alone = confidence(&graph, SECOND);

    graph.update(&format!("INSERT DATA {{ {FIRST} }}"));
    assert_eq!(examples(&graph), described(1, 0));
    let with_triple = confidence(&graph, SECOND);
    assert!(with_triple > alone, "{with_triple} {alone}");

    graph.verdict(FIRST, "Rejected");
    assert_eq!(examples(&graph), described(0, 1));
    assert!(confidence(&graph, SECOND) < alone);
    assert_eq!(confidence(&graph, FIRST), 0.0);

    graph.update(&format!(
        "CLEAR GRAPH rw:review ; DELETE DATA {{ {FIRST} }}"
    ));
    graph.verdict(FIRST, "Accepted");
    assert_eq!(confidence(&graph, SECOND), with_triple);
}

#[test]
fn domain_and_range_apply() {
    let graph = notes("ex:trainedAt rdfs:domain schema:Person . ex:Runa a schema:Organization .");
    graph.run(bold());
    assert!(!graph.has(FIRST) && graph.has(SECOND));
}

#[test]
fn a_range_or_an_example_lets_the_object_be_a_number() {
    let trig = "ex:staff a rw:Relation ; rdfs:label 'employees' ;
          rdfs:comment 'the subject employs the object, a number of people' .
        ex:Holt rdfs:label 'Holt Mills' . ex:one schema:text 'Holt Mills has 140 employees.' .
        ex:Moen rdfs:label 'Moen Dairy' . ex:two schema:text 'Moen Dairy has 1,200 employees.' .";
    for (more, is_found) in [
        ("", false),
        ("ex:staff rdfs:range xsd:date .", false),
        ("ex:staff rdfs:range xsd:integer .", true),
        ("ex:Moen ex:staff 1200 .", true),
    ] {
        let graph = Graph::new(&format!("{trig} {more}"));
        let found = graph.rows(
            "SELECT ?count { SERVICE rw:extract { [] rw:head ex:Holt ; rw:relation ex:staff ; rw:tail ?count ; rw:minConfidence 0.2 } }",
        );
        assert_eq!(found.contains("140"), is_found, "{more}");
    }
}

#[test]
fn one_that_is_also_mapped_is_written_from_both_and_once() {
    let description =
        "ex:bornIn a rw:Relation ; rdfs:label 'was born in' ; rdfs:subPropertyOf ex:knows .";
    let graph = Graph::new(&format!("{NOTES} {description}"));
    let born = ["ex:Joar ex:bornIn ex:Bergen", "ex:Joar wdt:P19 ex:Bergen"];
    graph.run(bold());
    assert!(
        born.iter().all(|fact| graph.has(fact)),
        "{:?}",
        graph.facts()
    );
    assert!(!graph.has("ex:Joar ex:knows ex:Bergen"));

    graph.update("INSERT DATA { ex:bornIn owl:equivalentProperty wdt:P19 }");
    graph.run(bold());
    let supports = "SELECT ?support { GRAPH rw:provenance { ?support rw:supports [ rdf:subject ex:Joar ; rdf:predicate ex:bornIn ; rdf:object ex:Bergen ] } }";
    assert_eq!(graph.rows(supports).len(), 2);
    let rows = graph.rows(include_str!("../../queries/facts.rq"));
    let is_birth = |row: &&String| {
        ["ex:Joar", "ex:bornIn", "ex:Bergen"]
            .iter()
            .all(|term| row.contains(term))
    };
    assert_eq!(rows.iter().filter(is_birth).count(), 1);

    graph.verdict(born[1], "Rejected");
    graph.run(bold());
    assert!(!born.iter().any(|fact| graph.has(fact)));
}

#[test]
fn a_following_job_keeps_up_with_the_description() {
    let graph = Graph::new(NOTES);
    graph.update(
        "INSERT DATA { GRAPH rw:jobs { ex:job a rw:Job ; rw:follow true ; rw:minConfidence 0.2 } }",
    );
    let before = graph.facts();
    graph.update(&format!("INSERT DATA {{ {TRAINED_AT} }}"));
    assert!(graph.has(FIRST));
    graph.update("DELETE WHERE { ex:trainedAt rdfs:label ?label ; skos:altLabel ?other }");
    assert_eq!(graph.facts(), before);
    assert_eq!(
        graph
            .run(named("other"))
            .notices
            .count(Notice::UnlabelledRelation),
        1
    );
}

#[test]
fn a_new_model_withdraws_the_facts_of_a_description_that_has_gone() {
    let mut newer = crate::variant::Variant::sure_from(None);
    newer.manifest.decision.threshold = 0.5;
    let graph = Graph::with_models(
        &format!("{TRAINED_AT} {NOTES}"),
        &[("newer", newer.model())],
    );
    let with = |model: &str| Job {
        model: Some(model.into()),
        ..bold()
    };
    let job = graph.run(with("default")).job;
    graph.update("DELETE WHERE { ex:trainedAt ?property ?value }");
    assert_eq!(graph.run(with("newer")).job, job);
    assert!(!graph.has(FIRST));
}

#[test]
fn a_job_that_lists_it_writes_nothing_else() {
    let graph = notes("");
    graph.run(Job {
        properties: vec![NamedNode::new_unchecked("http://example.org/trainedAt")],
        ..bold()
    });
    let properties = graph.rows("SELECT ?p { GRAPH rw:facts { ?s ?p ?o } }");
    assert_eq!(properties, BTreeSet::from(["ex:trainedAt".into()]));
}
