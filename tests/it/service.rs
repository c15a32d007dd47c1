//! `SERVICE rw:extract`.

use crate::library::{BIRTH, CORPUS, Graph, NAMES, born, prefixed};
use crate::program::Folder;
use crate::variant::Variant;
use oxigraph::io::RdfFormat;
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

#[test]
fn only_sure_facts_are_given_unless_a_confidence_is_asked_for() {
    let birth = "rw:head ex:Ida ; rw:relation wdt:P19 ; rw:tail ?tail ; rw:confidence ?confidence";
    let from_half = format!("{birth} ; rw:minConfidence 0.5");
    let sure_from = |threshold| {
        let model = Variant::sure_from(Some(threshold)).model();
        Graph::with_models(&born(), &[("variant", model)])
    };
    let doubtful = sure_from(1.0);
    assert!(asking(&doubtful, "?tail", birth).is_empty());
    assert_eq!(asking(&doubtful, "?tail", &from_half), ["ex:Bergen"]);
    let sure = sure_from(0.5);
    assert_eq!(asking(&sure, "?tail", birth), ["ex:Bergen"]);
}

#[test]
fn a_functional_property_has_the_same_value_whichever_pair_is_asked() {
    let two = format!(
        "{} ex:Oslo rdfs:label 'Oslo' . ex:other schema:text 'Ida Voss was born in Oslo.' .",
        born()
    );
    let confirmed = |graph: &Graph, relation: &str| {
        let is_confirmed = |town: &&str| {
            let ends = match relation {
                "ex:cradleOf" => format!("rw:head {town} ; rw:tail ex:Ida"),
                _ => format!("rw:head ex:Ida ; rw:tail {town}"),
            };
            let claim = format!("{ends} ; rw:relation {relation} ; rw:confidence ?confidence");
            !asking(graph, "?confidence", &claim).is_empty()
        };
        Vec::from_iter(["ex:Bergen", "ex:Oslo"].into_iter().filter(is_confirmed))
    };
    assert_eq!(confirmed(&Graph::new(&two), "wdt:P19").len(), 2);
    let graph = Graph::enriched(&format!(
        "{two} ex:cradleOf a owl:InverseFunctionalProperty ; owl:inverseOf wdt:P19 ."
    ));
    for relation in ["wdt:P19", "ex:cradleOf"] {
        let [town] = confirmed(&graph, relation)[..] else {
            panic!("{relation} should have one value")
        };
        assert!(graph.has(&format!("ex:Ida wdt:P19 {town}")));
    }
}

/// `ex:open` says where Ida was born. All else is in `ex:secret`.
fn with_a_secret() -> Graph {
    let trig = format!(
        "ex:open {{ {} ex:Oslo rdfs:label 'Oslo' . ex:trip schema:text 'Ida Voss was born in Kelvik.' }}
         ex:secret {{ ex:diary schema:text 'Ida Voss died in Oslo.' . ex:Kelvik rdfs:label 'Kelvik' .
           ex:cradleOf owl:inverseOf wdt:P19 . }}",
        born()
    );
    let settings = Settings {
        sole_writer: true,
        ..Settings::default()
    };
    Graph(Relweave::with_settings(
        Graph::new(&trig).0.store().clone(),
        settings,
    ))
}

#[test]
fn texts_names_and_mappings_come_from_the_dataset() {
    let graph = with_a_secret();
    for (column, patterns, secret) in [
        (
            "?quote",
            "rw:head ex:Ida ; rw:tail ex:Oslo ; rw:quote ?quote",
            "Ida Voss died in Oslo.",
        ),
        (
            "?quote",
            "rw:head ex:Ida ; rw:tail ex:Oslo ; rw:path 1 ; rw:quote ?quote",
            "Ida Voss died in Oslo.",
        ),
        (
            "?entity",
            "rw:document ex:diary ; rw:mention ?entity",
            "ex:Oslo",
        ),
        (
            "?entity",
            "rw:document ex:trip ; rw:mention ?entity",
            "ex:Kelvik",
        ),
        (
            "?tail",
            "rw:text 'Ida Voss was born in Kelvik.' ; rw:head ex:Ida ; rw:tail ?tail",
            "ex:Kelvik",
        ),
        (
            "?relation",
            "rw:relation ?relation ; rdfs:label ?label",
            "ex:cradleOf",
        ),
    ] {
        // In turn, so that what is kept for one dataset could answer the next.
        for (dataset, is_told) in [
            ("", true),
            ("FROM ex:open", false),
            ("FROM ex:open FROM NAMED ex:secret", true),
            ("FROM NAMED ex:open", false),
            ("FROM ex:absent", false),
            ("FROM rw:facts", false),
        ] {
            let query =
                format!("SELECT {column} {dataset} {{ SERVICE rw:extract {{ [] {patterns} }} }}");
            assert_eq!(graph.rows(&query).contains(secret), is_told, "{query}");
        }
    }
}

#[test]
fn so_do_premises() {
    let open = format!(
        "ex:open {{ {NAMES} ex:Zembla rdfs:label 'Zembla' .
           ex:note schema:text 'Ida Voss was born in Bergen. She wrote about Zembla.' }}"
    );
    let both = Graph::new(&format!(
        "{open} ex:secret {{ ex:Bergen wdt:P17 ex:Zembla }}"
    ));
    let answers = |graph: &Graph, dataset: &str| {
        graph.rows(&format!(
            "SELECT * {dataset} {{ SERVICE rw:extract {{ [] rw:head ex:Ida ; rw:tail ex:Zembla ;
               rw:relation ?relation ; rw:confidence ?confidence ; rw:rule ?rule ; rw:minConfidence 0.001 }} }}"
        ))
    };
    let without = answers(&Graph::new(&open), "");
    assert_ne!(answers(&both, ""), without);
    assert_eq!(answers(&both, "FROM ex:open"), without);
}

#[test]
fn so_they_do_in_an_update_and_by_the_protocol() {
    let pattern = "{ SERVICE rw:extract { [] rw:head ex:Ida ; rw:quote ?quote } }";
    let insert = "INSERT { GRAPH ex:copy { ex:Ida ex:quote ?quote } }";
    let is_open = |quotes: &str| quotes.contains("Bergen") && !quotes.contains("Oslo");
    for start in [
        format!("{insert} USING ex:open"),
        format!("WITH ex:open {insert}"),
    ] {
        let graph = with_a_secret();
        graph.update(&format!("{start} WHERE {pattern}"));
        let quotes = graph.rows("SELECT ?quote { GRAPH ex:copy { ?s ?p ?quote } }");
        assert!(is_open(&format!("{quotes:?}")), "{start}");
    }
    let folder = Folder::new();
    let quads = with_a_secret()
        .0
        .store()
        .dump_to_writer(RdfFormat::NQuads, Vec::new());
    folder.write("all.nq", quads.unwrap());
    folder.ok(&["load", "-l", "db", "-f", "all.nq"]);
    let server = folder.serve(&[]);
    for parameter in ["default-graph-uri", "named-graph-uri"] {
        let (_, quotes) = server.send(
            "POST",
            &format!("/query?{parameter}=http://example.org/open"),
            &[("content-type", "application/sparql-query")],
            &prefixed(&format!("SELECT ?quote FROM ex:secret {pattern}")),
        );
        assert!(is_open(&quotes), "{quotes}");
    }
}
