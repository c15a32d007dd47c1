//! `SERVICE rw:extract`.

use crate::library::{BIRTH, CORPUS, Graph, born, prefixed};
use relweave_plugin::limits::INLINE_TEXT_BYTES;
use relweave_plugin::{Relweave, Settings};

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
    let long = format!(
        "SERVICE rw:extract {{ [] rw:text '{}' }}",
        "a".repeat(INLINE_TEXT_BYTES + 1)
    );
    for (pattern, words) in [
        (&*long, "up to 64 KiB"),
        ("SERVICE rw:extract { [] rw:text ?text }", "the text itself"),
        ("SERVICE rw:extract { [] rw:text 'Hei'@nb }", "English"),
        (
            "SERVICE rw:extract { [] rw:mention ?entity }",
            "needs an IRI",
        ),
        (
            "SERVICE rw:extract { [] rw:head ex:Ida ; rw:path ?path }",
            "needs both",
        ),
        (
            "SERVICE rw:extract { [] rw:path ?path ; rw:effect ?effect }",
            "beside <urn:relweave:path>",
        ),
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
            "?s ?p ?o MINUS { SERVICE <urn:elsewhere> { ?s ?p ?o } }",
            "no other service",
        ),
        (
            "{ SELECT ?head { ?head ?p ?o } ORDER BY STRUUID() LIMIT 1 } SERVICE rw:extract { [] rw:head ?head }",
            "cannot follow RAND()",
        ),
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

fn asking(graph: &Graph, columns: &str, patterns: &str) -> Vec<String> {
    let query = format!("SELECT {columns} {{ SERVICE rw:extract {{ [] {patterns} }} }}");
    graph.rows(&query).into_iter().collect()
}

#[test]
fn a_given_text_is_read_in_place_of_the_documents() {
    let graph = Graph::new(&format!(
        "{} ex:Oslo rdfs:label 'Oslo' . ex:Jon rdfs:label 'Jon Moe' .",
        born()
    ));
    let size = graph.0.store().len().unwrap();
    let text = "rw:text 'Jon Moe is a painter 🎨. He was born in Oslo.'";
    let rows = asking(
        &graph,
        "?head ?relation ?tail ?start ?end ?quote",
        &format!(
            "{text} ; rw:head ?head ; rw:relation ?relation ; rw:tail ?tail ; rw:start ?start ; rw:end ?end ; rw:quote ?quote"
        ),
    );
    assert!(
        rows.contains(&"ex:Jon wdt:P19 ex:Oslo 24 44 He was born in Oslo.".into()),
        "{rows:?}"
    );
    assert!(rows.iter().all(|row| !row.contains("ex:Ida")), "{rows:?}");
    assert_eq!(
        asking(
            &graph,
            "?entity ?start ?end",
            &format!("{text} ; rw:mention ?entity ; rw:start ?start ; rw:end ?end")
        ),
        ["ex:Jon 0 7", "ex:Oslo 39 43"]
    );
    assert_eq!(graph.0.store().len().unwrap(), size);
}

#[test]
fn paths_have_their_windows_and_bridges() {
    let graph = Graph::new(CORPUS);
    let paths = |pair: &str| {
        let patterns = format!(
            "{pair} ; rw:path ?path ; rw:document ?document ; rw:side ?side ; rw:bridge ?bridge"
        );
        asking(&graph, "?path ?document ?side ?bridge", &patterns)
    };
    assert_eq!(
        paths("rw:head ex:Ingrid ; rw:tail ex:Skarvik"),
        ["1 ex:biography"]
    );
    assert_eq!(
        paths("rw:head ex:Ingrid ; rw:tail ex:Norway"),
        [
            "1 ex:biography rw:head ex:Skarvik",
            "1 ex:gazetteer rw:tail ex:Skarvik"
        ]
    );
    assert!(paths("rw:head ex:Ingrid ; rw:tail ex:Nowhere").is_empty());
}

#[test]
fn relations_have_their_models_labels() {
    let graph = Graph::new("ex:cradleOf owl:inverseOf wdt:P19 .");
    let rows = asking(
        &graph,
        "?relation ?label",
        "rw:relation ?relation ; rdfs:label ?label",
    );
    for row in ["wdt:P19 place of birth", "schema:birthPlace", "ex:cradleOf"] {
        assert!(rows.contains(&row.into()), "{row}");
    }
}

#[test]
fn kept_documents_follow_verdicts_and_other_writes() {
    let settings = Settings {
        sole_writer: true,
        ..Settings::default()
    };
    let graph = Graph(Relweave::with_settings(
        Graph::new(&born()).0.store().clone(),
        settings,
    ));
    let mentions = || {
        asking(
            &graph,
            "?quote",
            "rw:document ex:note ; rw:mention [] ; rw:quote ?quote",
        )
    };
    let offered = || {
        asking(
            &graph,
            "?tail",
            "rw:head ex:Ida ; rw:relation wdt:P19 ; rw:tail ?tail",
        )
    };
    let rejection = "GRAPH rw:review { [] rdf:subject ex:Ida ; rdf:predicate wdt:P19 ; rdf:object ex:Bergen ; rw:verdict rw:Rejected }";
    assert_eq!(mentions(), ["Bergen", "Ida Voss"]);
    assert_eq!(offered(), ["ex:Bergen"]);
    graph.update(&format!("INSERT DATA {{ {rejection} }}"));
    assert_eq!(mentions(), ["Bergen", "Ida Voss"]);
    assert!(offered().is_empty());
    graph.update(&format!(
        "DELETE DATA {{ ex:Bergen rdfs:label 'Bergen' }} ; INSERT DATA {{ {rejection} }}"
    ));
    assert_eq!(mentions(), ["Ida Voss"]);
}
