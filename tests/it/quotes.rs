//! A write that removes a text takes its quotes along, with no job run.

use crate::library::{BIRTH, Graph, NAMES, named, prefixed};
use crate::program::Folder;
use oxigraph::model::{GraphName, Literal, NamedNode, Quad};
use oxigraph::sparql::SparqlEvaluator;
use relweave_plugin::terms::schema;
use relweave_plugin::{Change, Job, Progress, Stage};
use std::fs;
use std::path::Path;

const SECRET: &str = "Ida Voss was born in Bergen.";

fn ex(name: &str) -> NamedNode {
    NamedNode::new(format!("http://example.org/{name}")).unwrap()
}

fn private() -> String {
    format!("{NAMES} ex:private {{ ex:note schema:text {SECRET:?} }}")
}

fn private_text() -> Quad {
    Quad::new(
        ex("note"),
        schema::TEXT[0],
        Literal::from(SECRET),
        ex("private"),
    )
}

fn has_secret(graph: &Graph) -> bool {
    graph.check_provenance();
    let mut quads = graph.0.store().iter();
    quads.any(|quad| quad.unwrap().to_string().contains(SECRET))
}

fn selecting(documents: &str) -> Job {
    Job {
        documents: Some(prefixed(documents)),
        ..named("selecting")
    }
}

/// After a run that finds the birth.
fn quoting(trig: &str, job: Job) -> Graph {
    let graph = Graph::new(trig);
    graph.run(job);
    assert!(graph.has(BIRTH), "{trig}");
    graph
}

#[test]
fn every_kind_of_update_takes_the_quotes() {
    for update in [
        &format!("DELETE DATA {{ GRAPH ex:private {{ ex:note schema:text {SECRET:?} }} }}"),
        "DELETE WHERE { GRAPH ex:private { ?s ?p ?o } }",
        "WITH ex:private DELETE { ?s ?p ?o } INSERT { ?s ?p 'Ida Voss paints.' } WHERE { ?s ?p ?o }",
        "DROP GRAPH ex:private",
        "CLEAR GRAPH ex:private",
        "CLEAR NAMED",
        "COPY DEFAULT TO ex:private",
        "MOVE ex:private TO DEFAULT ; CLEAR DEFAULT",
    ] {
        let graph = quoting(&private(), Job::default());
        graph.update(update);
        assert!(!has_secret(&graph) && !graph.has(BIRTH), "{update}");
    }
}

#[test]
fn a_text_keeps_its_quotes_while_its_job_can_read_it() {
    let graph = quoting(&private(), Job::default());
    graph.update("MOVE ex:private TO ex:other ; ADD DEFAULT TO ex:other");
    graph.update("DELETE { GRAPH ?g { ?s ?p ?o } } INSERT { GRAPH ?g { ?s ?p ?o } } WHERE { GRAPH ?g { ?s schema:text ?o ; ?p ?o } }");
    graph.verdict(BIRTH, "Accepted");
    graph.run(Job {
        from_graphs: vec![ex("other")],
        ..named("other")
    });
    let jobs =
        || graph.rows("SELECT (COUNT(*) AS ?n) { GRAPH rw:provenance { ?run rw:job ?job } }");
    assert!(jobs().contains("2"));
    graph.update("MOVE ex:other TO ex:private");
    assert!(jobs().contains("1"));
    graph.update("DROP GRAPH ex:private");
    assert!(!has_secret(&graph) && graph.has(BIRTH));
}

#[test]
fn the_library_s_writes_take_the_quotes() {
    let changes: [fn(&mut Change); 5] = [
        |change| change.remove(&private_text()),
        |change| change.clear_graph(&ex("private")).unwrap(),
        |change| change.remove_named_graph(&ex("private")).unwrap(),
        |change| (**change).remove(&private_text()),
        |change| {
            let update =
                SparqlEvaluator::new().parse_update("DROP GRAPH <http://example.org/private>");
            update.unwrap().on_transaction(change).execute().unwrap();
        },
    ];
    for change in changes {
        let graph = quoting(&private(), Job::default());
        graph
            .0
            .write(|transaction| {
                change(transaction);
                Ok(())
            })
            .unwrap();
        assert!(!has_secret(&graph));
    }
}

#[test]
fn texts_that_a_selection_finds_or_computes_go_with_their_source() {
    let joined = "BIND(CONCAT(?body, ' That is all.') AS ?text) }";
    for (trig, selection) in [
        ("[] schema:text $", "SELECT * { ?document schema:text ?text }".into()),
        ("ex:note ex:part [ ex:body $ ]", "SELECT * { ?document ex:part/ex:body ?text }".into()),
        ("ex:row ex:body $", "SELECT * { ?row ex:body ?text BIND(ex:made AS ?document) }".into()),
        ("ex:note a ex:Note ; ex:body $", format!("SELECT * {{ ?document ex:body ?body {joined}")),
        ("[] ex:body $", format!("SELECT * {{ ?document ex:body ?body {joined}")),
        ("ex:note ex:part [ ex:body $ ]", format!("SELECT * {{ ?document ex:part/ex:body ?body {joined}")),
        ("ex:row ex:body $", format!("SELECT * {{ ?row ex:body ?body BIND(ex:made AS ?document) {joined}")),
        (
            "ex:note ex:body $, 'That is all.'",
            "SELECT ?document (GROUP_CONCAT(?body) AS ?text) { ?document ex:body ?body FILTER(STRLEN(?body) > 3) } GROUP BY ?document LIMIT 9".into(),
        ),
    ] {
        let trig = format!("{NAMES} {} . ex:other ex:body 'Other.' .", trig.replace('$', &format!("{SECRET:?}")));
        let graph = quoting(&trig, selecting(&selection));
        graph.update("DELETE WHERE { ex:other ?p ?o }");
        run_on_nothing(&graph);
        assert!(graph.has(BIRTH), "{selection}");
        graph.update(&format!("CLEAR GRAPH rw:jobs ; DELETE WHERE {{ ?s ?p {SECRET:?} }}"));
        assert!(!has_secret(&graph), "{selection}");
    }
}

#[test]
fn a_computed_text_outlasts_its_selection_but_not_its_source() {
    let job = selecting(
        "SELECT * { ?document ex:state 'new' ; ex:body ?body BIND(CONCAT(?body, ' ') AS ?text) }",
    );
    let graph = quoting(
        &format!("{NAMES} ex:note a ex:Note ; ex:state 'new' ; ex:body {SECRET:?} ."),
        job.clone(),
    );
    graph.update("DELETE DATA { ex:note ex:state 'new' }");
    graph.run(job.clone());
    assert!(graph.has(BIRTH));
    // Past relweave, so that only the run can notice.
    let source = Quad::new(
        ex("note"),
        ex("body"),
        Literal::from(SECRET),
        GraphName::DefaultGraph,
    );
    graph.0.store().remove(&source).unwrap();
    assert!(!graph.run(job).withdrawn.is_empty() && !has_secret(&graph));
}

/// A run that looks at every text that has been quoted, and reads none.
fn run_on_nothing(graph: &Graph) {
    graph.run(Job {
        name: None,
        ..selecting("SELECT ?document { ?document a ex:Nothing }")
    });
}

#[test]
fn a_text_is_computed_again_with_its_parentheses() {
    for pattern in [
        "?document ex:state 'new' ; ex:body ?x",
        "?document ex:state 'new' ; ex:body|ex:lead ?x",
        "GRAPH ?g { ?document ex:state 'new' ; ex:body ?x ; ex:by ?by . ?by ex:age ?age }",
    ] {
        let trig = format!(
            "{NAMES} ex:private {{ ex:note ex:state 'new' ; ex:body '{SECRET} abcdefgh' ; ex:by [ ex:age 9 ] }}"
        );
        let selection = format!(
            "SELECT ?document ?text {{ {pattern} BIND(SUBSTR(?x, 1, STRLEN(?x) - (2 + 3)) AS ?text) }}"
        );
        let graph = quoting(&trig, selecting(&selection));
        run_on_nothing(&graph);
        assert!(graph.has(BIRTH), "{pattern}");
        graph.update("DELETE WHERE { GRAPH ?g { ?note ex:state ?state } }");
        run_on_nothing(&graph);
        assert!(graph.has(BIRTH), "{pattern}");
        graph.update("DELETE WHERE { GRAPH ?g { ?note ex:body ?body } }");
        assert!(!has_secret(&graph), "{pattern}");
    }
}

/// Without its filter, the selection has 25 million rows.
#[test]
fn a_selection_that_joins_by_a_filter_is_not_multiplied_out() {
    let others =
        (1..5000).map(|n| format!("ex:d{n} ex:key {n} . ex:b{n} ex:of {n} ; ex:t 'No.' ."));
    let trig = format!(
        "{NAMES} ex:d0 ex:key 0 . ex:b0 ex:of 0 ; ex:t {SECRET:?} . {}",
        String::from_iter(others)
    );
    let job = selecting(
        "SELECT * { ?document ex:key ?k . ?b ex:of ?j ; ex:t ?x FILTER(?k = 0 && ?j = 0) BIND(CONCAT(?x, ' ') AS ?text) }",
    );
    let graph = quoting(&trig, job);
    graph.update("DELETE WHERE { ex:b1 ?p ?o }");
    assert!(graph.has(BIRTH));
    graph.update("DELETE DATA { ex:d0 ex:key 0 } ; INSERT DATA { ex:d0 ex:key -1 }");
    assert!(graph.has(BIRTH));
    graph.update("DELETE WHERE { ex:b0 ex:t ?text }");
    assert!(!has_secret(&graph));
}

/// After the update, the selection has a trillion rows to go through.
#[test]
fn computing_a_text_again_ends_with_the_update_s_time() {
    let folder = Folder::loaded(&prefixed(&format!(
        "{NAMES} ex:note ex:body {SECRET:?} . ex:zero ex:n 0 ."
    )));
    let selection =
        "SELECT * { ?document ex:body ?body . ?a ex:n ?w . ?b ex:n ?x . ?c ex:n ?y . ?d ex:n ?z
        BIND(CONCAT(?body, STR(?w + ?x + ?y + ?z)) AS ?text) }";
    folder.write("documents.rq", prefixed(selection));
    folder.ok(&["enrich", "-l", "db", "--documents", "documents.rq"]);
    let server = folder.serve(&["--timeout-s", "2"]);
    let numbers = String::from_iter((1..=1000).map(|n| format!("ex:n{n} ex:n {n} . ")));
    let (status, message) = server.update(&format!(
        "DELETE DATA {{ ex:zero ex:n 0 }} ; INSERT DATA {{ {numbers} }}"
    ));
    assert!(
        status >= 400 && message.contains("--timeout-s"),
        "{status} {message}"
    );
    let unchanged = "ASK { ex:zero ex:n 0 GRAPH rw:provenance { [] oa:exact [] } }";
    assert_eq!(server.query(unchanged).1.trim(), "true");
    assert_eq!(server.update("INSERT DATA { ex:a ex:b ex:c }").0, 204);
}

#[test]
fn notices_name_nodes_and_quote_no_text() {
    let graph = Graph::new(&format!(
        "{} [] rdfs:label {SECRET:?} . ex:book rdfs:label {SECRET:?}@de .",
        private()
    ));
    let job = Job {
        pairs: Some(prefixed(
            "SELECT * { { BIND(ex:Ida AS ?head) } UNION { BIND(BNODE() AS ?head) } ex:note schema:text ?tail }",
        )),
        ..selecting(
            "SELECT ?document { { ?document schema:text [] } UNION { [] schema:text ?document } }",
        )
    };
    let summary = graph.run(job).to_string();
    for case in [
        "no text: 1, such as a literal",
        "such as <http://example.org/Ida> a literal",
        "such as <http://example.org/book>",
        "blank nodes: 2, such as _:",
    ] {
        assert!(summary.contains(case), "{summary}");
    }
    graph.update("DROP GRAPH ex:private ; DELETE WHERE { ?node rdfs:label ?name }");
    assert!(!has_secret(&graph));
}

#[test]
fn a_computed_text_of_format_1_goes_with_its_source() {
    for record in ["", "; CLEAR GRAPH rw:jobs"] {
        let job =
            selecting("SELECT * { ?document ex:body ?body BIND(CONCAT(?body, ' ') AS ?text) }");
        let graph = quoting(
            &format!("{NAMES} ex:note a ex:Note ; ex:body {SECRET:?} ."),
            job,
        );
        graph.update(&format!(
            "DELETE WHERE {{ GRAPH rw:provenance {{ ?version rw:selection ?selection . ?selection ?p ?o }} }} {record}"
        ));
        graph.run(Job::default());
        assert!(graph.has(BIRTH));
        graph.update("DELETE WHERE { ex:note ex:body ?body }");
        assert!(!has_secret(&graph));
    }
}

#[test]
fn a_text_that_goes_while_the_model_runs_is_not_quoted() {
    struct Dropping<'a>(&'a Graph);
    impl Progress for Dropping<'_> {
        fn begin(&self, stage: Stage, _: usize) {
            if stage == Stage::Write {
                self.0.0.update(&prefixed("DROP GRAPH ex:private")).unwrap();
            }
        }
    }
    let graph = Graph::new(&private());
    let run = graph.0.enrich(&Job::default(), &Dropping(&graph));
    assert!(run.is_ok() && !has_secret(&graph));
}

/// That also shows that a write looks only at the texts which it removes.
#[test]
fn facts_that_were_loaded_without_their_texts_outlast_other_writes() {
    let folder = Folder::new();
    folder.write("corpus.trig", prefixed(&private()));
    folder.ok(&["enrich", "-f", "corpus.trig", "-o", "facts.nq"]);
    folder.ok(&["load", "-l", "db", "-f", "facts.nq"]);
    let before = folder.dump();
    for verb in ["INSERT", "DELETE"] {
        let update = format!("{verb} DATA {{ <urn:note> schema:text 'Another text.' }}");
        folder.ok(&["update", "-l", "db", "-u", &update]);
    }
    assert!(before.concat().contains(SECRET) && folder.dump() == before);
}

fn any_file_has(path: &Path, words: &str) -> bool {
    match path.read_dir() {
        Ok(mut entries) => entries.any(|entry| any_file_has(&entry.unwrap().path(), words)),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).contains(words),
    }
}

#[test]
fn a_reloaded_file_leaves_nothing_in_a_dump_or_a_cache() {
    let folder = Folder::loaded(&prefixed(NAMES));
    folder.write(
        "pairs.rq",
        "SELECT * { ?head rdfs:label [] . ?tail rdfs:label [] }",
    );
    folder.write("note.txt", SECRET);
    folder.ok(&["load", "-l", "db", "-f", "note.txt"]);
    folder.ok(&["enrich", "-l", "db", "--pairs", "pairs.rq"]);
    let quotes = || {
        folder
            .dump()
            .iter()
            .filter(|quad| quad.contains(SECRET))
            .count()
    };
    folder.ok(&["load", "-l", "db", "-f", "note.txt"]);
    assert_eq!(quotes(), 2);
    folder.write("note.txt", "Ida Voss paints.");
    folder.ok(&["load", "-l", "db", "-f", "note.txt"]);
    assert_eq!(quotes(), 0);
    assert!(!any_file_has(
        &folder.0.path().join("db/relweave-memos"),
        SECRET
    ));
}

#[test]
fn the_graph_store_protocol_takes_the_quotes() {
    for method in ["DELETE", "PUT"] {
        let folder = Folder::new();
        folder.write("corpus.trig", prefixed(&private()));
        folder.ok(&["load", "-l", "db", "-f", "corpus.trig"]);
        folder.ok(&["enrich", "-l", "db"]);
        let server = folder.serve(&[]);
        let finds = || {
            let asked = "SELECT ?quote { SERVICE rw:extract { [] rw:head ex:Ida ; rw:tail ?tail ; rw:quote ?quote } }";
            let dump = server.send("GET", "/store", &[("accept", "application/n-quads")], "");
            [dump, server.query(asked)].map(|(status, body)| (status, body.contains(SECRET)))
        };
        assert_eq!(finds(), [(200, true); 2]);
        let turtle = [("content-type", "text/turtle")];
        let (status, _) = server.send(
            method,
            "/store?graph=http://example.org/private",
            &turtle,
            "",
        );
        assert_eq!((status, finds()), (204, [(200, false); 2]));
    }
}
