//! `SERVICE rw:extract`.

use crate::library::{BIRTH, CORPUS, Graph, born, prefixed};

const ASK: &str = "SERVICE rw:extract { [] rw:head ?head ; rw:tail ?tail ; rw:relation ?relation }";

#[test]
fn outer_bindings_come_from_any_join_and_nothing_is_written() {
    let graph = Graph::new(&format!(
        "{} ex:g {{ ex:Ida ex:visited ex:Bergen }}",
        born()
    ));
    let size = graph.0.store().len().unwrap();
    let values = "VALUES (?head ?tail) { (ex:Ida ex:Bergen) (ex:Ida ex:Nowhere) }";
    for pattern in [
        format!("{values} {ASK}"),
        format!("{ASK} {values}"),
        format!("GRAPH ex:g {{ ?head ex:visited ?tail OPTIONAL {{ {ASK} }} }}"),
        format!("?head rdfs:label 'Ida Voss' {{ {ASK} }} UNION {{ FILTER(false) }}"),
        format!("BIND(ex:Bergen AS ?tail) {ASK}"),
    ] {
        assert!(
            graph
                .rows(&format!("SELECT ?head ?relation ?tail {{ {pattern} }}"))
                .contains(BIRTH),
            "{pattern}"
        );
    }
    assert_eq!(graph.0.store().len().unwrap(), size);
}

#[test]
fn a_claim_is_checked_in_any_form_with_its_evidence() {
    let graph = Graph::new(&format!(
        "{} ex:cradleOf owl:inverseOf wdt:P19 . ex:Ida owl:sameAs ex:Voss .",
        born()
    ));
    let quotes = |claim: &str| {
        graph.rows(&format!("SELECT ?document ?quote {{ SERVICE rw:extract {{ [] {claim} ; rw:document ?document ; rw:quote ?quote }} }}"))
    };
    for claim in [
        "rw:head ex:Voss ; rw:relation schema:birthPlace ; rw:tail ex:Bergen",
        "rw:head ex:Bergen ; rw:relation ex:cradleOf ; rw:tail ex:Ida",
    ] {
        assert!(
            quotes(claim).contains("ex:note She was born in Bergen."),
            "{claim}"
        );
    }
    assert!(quotes("rw:head ex:Ida ; rw:relation wdt:P26 ; rw:tail ex:Bergen").is_empty());
}

#[test]
fn it_agrees_with_a_job_and_sees_its_own_update() {
    let graph = Graph::new(CORPUS);
    let inline = graph.rows(&format!("SELECT ?head ?relation ?tail {{ VALUES (?head ?tail) {{ (ex:Ingrid ex:Tomas) (ex:Skarvik ex:Norway) }} {ASK} }}"));
    graph.run(Default::default());
    assert!(!inline.is_empty() && inline.is_subset(&graph.facts()));
    let graph = Graph::new("");
    graph.update(&format!("INSERT DATA {{ {} }} ; INSERT {{ ?head ?relation ?tail }} WHERE {{ BIND(ex:Ida AS ?head) {ASK} }}", born()));
    assert!(graph.rows("SELECT ?s ?p ?o { ?s ?p ?o }").contains(BIRTH));
}

#[test]
fn mistakes_are_errors() {
    let graph = Graph::new(&born());
    for (pattern, words) in [
        (ASK, "needs rw:head or rw:tail"),
        (
            "SERVICE rw:extract { [] rw:head ex:Ida ; rw:tale ?tail }",
            "no property",
        ),
        (
            "SERVICE rw:extract { [] rw:head ex:Ida ; rw:minConfidence 'high' }",
            "needs a number",
        ),
        ("SERVICE <urn:elsewhere> { ?s ?p ?o }", "no other service"),
        (
            "FILTER EXISTS { SERVICE rw:extract { [] rw:head ex:Ida } }",
            "inside EXISTS",
        ),
    ] {
        let error = graph
            .0
            .query(&prefixed(&format!("ASK {{ {pattern} }}")))
            .err()
            .unwrap_or_else(|| panic!("{pattern}"));
        assert!(error.to_string().contains(words), "{error}");
    }
}
