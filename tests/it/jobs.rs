//! Jobs and verdicts from SPARQL.

use crate::library::{BIRTH, BORN, CORPUS, Graph, born, prefixed};
use crate::program::{Folder, refuses};
use oxigraph::model::{GraphName, Literal, NamedNode, Quad};
use relweave_plugin::Change;
use relweave_plugin::limits::DOCUMENT_BYTES;
use relweave_plugin::terms::schema;
use relweave_plugin::{Error, Job};

fn state(graph: &Graph) -> String {
    let rows = graph.rows("SELECT ?status ?error { GRAPH rw:jobs { ex:job rw:status ?status OPTIONAL { ex:job rw:error ?error } } }");
    Vec::from_iter(rows).join("|")
}

fn say(graph: &Graph, triples: &str) {
    graph.update(&format!("INSERT DATA {{ GRAPH rw:jobs {{ {triples} }} }}"));
}

#[test]
fn a_job_runs_again_and_is_undone_while_another_keeps_its_support() {
    let graph = Graph::new(&born());
    say(
        &graph,
        "ex:job a rw:Job ; rw:minConfidence 0.5 . ex:second a rw:Job",
    );
    assert!(state(&graph) == "rw:Done" && graph.has(BIRTH));
    say(&graph, "ex:job rw:request rw:Undo");
    assert!(graph.has(BIRTH));
    say(&graph, "ex:second rw:request rw:Undo");
    assert!(
        graph
            .rows("SELECT * { GRAPH rw:provenance { ?s ?p ?o } }")
            .is_empty()
    );
    say(&graph, "ex:job rw:request rw:Run");
    assert!(graph.has(BIRTH));
}

#[test]
fn a_deleted_job_keeps_its_facts_and_can_still_be_undone() {
    let graph = Graph::new(&born());
    say(&graph, "ex:job a rw:Job");
    graph.update("CLEAR GRAPH rw:jobs");
    assert!(graph.has(BIRTH));
    say(&graph, "ex:job a rw:Job ; rw:request rw:Undo");
    assert!(graph.facts().is_empty());
}

#[test]
fn memos_go_with_their_jobs() {
    let folder = Folder::loaded(CORPUS);
    let files_after = |update: &str| {
        folder.ok(&["update", "-l", "db", "-u", &prefixed(update)]);
        let memos = folder.0.path().join("db/relweave-memos").read_dir();
        let entries = memos
            .unwrap()
            .flat_map(|job| job.unwrap().path().read_dir().unwrap());
        let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name()));
        names.sort();
        names
    };
    let start = "INSERT DATA { GRAPH rw:jobs { ex:other a rw:Job . ex:job a rw:Job ;
        rw:pairs 'SELECT * { ?head rdfs:label [] . ?tail rdfs:label [] }' } }";
    assert_eq!(files_after(start), ["scores", "scores", "windows"]);
    let unask = "DELETE WHERE { GRAPH rw:jobs { ex:job rw:pairs ?pairs } }";
    assert_eq!(files_after(unask), ["scores", "scores"]);
    let delete = "DELETE WHERE { GRAPH rw:jobs { ex:job ?p ?o } }";
    assert_eq!(files_after(delete), ["scores"]);
    let undo = "INSERT DATA { GRAPH rw:jobs { ex:other rw:request rw:Undo } }";
    assert!(files_after(undo).is_empty());
}

#[test]
fn a_bad_job_fails_with_its_cause() {
    for (options, cause) in [
        ("rw:minConfidence 0.5, 0.6", "2 values"),
        ("rw:pairs 'SELECT'", "malformed"),
        ("rw:model '../model'", "no model"),
        ("rw:minconfidence 0.5", "not an option"),
        ("rw:minConfidence 'high'", "needs a number"),
        (
            "rw:documents 'SELECT * { ?document ?p ?o MINUS { SERVICE rw:extract { ?document ?q ?r } } }'",
            "selection of a job",
        ),
        ("rw:follow 'yes'", "true or false"),
    ] {
        let graph = Graph::new(&born());
        say(&graph, &format!("ex:job a rw:Job ; {options}"));
        assert!(
            state(&graph).starts_with("rw:Failed") && state(&graph).contains(cause),
            "{}",
            state(&graph)
        );
    }
    assert!(
        Graph::new("")
            .0
            .update(&prefixed(
                "INSERT DATA { GRAPH rw:jobs { ex:typo rw:request rw:Run } }"
            ))
            .is_err()
    );
}

#[test]
fn a_following_job_keeps_up_until_it_is_cancelled() {
    let graph = Graph::new(&born());
    say(&graph, "ex:job a rw:Job ; rw:follow true");
    graph.update("DELETE WHERE { ex:note ?p ?o }");
    assert!(graph.facts().is_empty());
    say(&graph, "ex:job rw:request rw:Cancel");
    graph.update(&format!("INSERT DATA {{ ex:note schema:text {BORN:?} }}"));
    assert!(state(&graph) == "rw:Cancelled" && graph.facts().is_empty());
}

#[test]
fn looking_ahead_at_a_new_document_ends_as_a_whole_run_does() {
    let graph = Graph::new(&crate::program::painters(120));
    say(&graph, "ex:job a rw:Job ; rw:follow true");
    let before = graph.facts().len();
    graph.update(&format!("INSERT DATA {{ {} }}", born()));
    let added = graph.rows("SELECT ?added { GRAPH rw:jobs { ex:job rw:addedCount ?added } }");
    assert!(
        graph.has(BIRTH)
            && added
                .into_iter()
                .eq([(graph.facts().len() - before).to_string()])
    );
    let provenance = || graph.rows("SELECT * { GRAPH rw:provenance { ?s ?p ?o } }");
    let followed = provenance();
    say(&graph, "ex:job rw:request rw:Undo, rw:Run");
    assert!(followed == provenance());
}

#[test]
fn a_following_job_outlasts_its_graph_and_a_run_follows_an_undo() {
    let graph = Graph::new(&format!("ex:g {{ {} }}", born()));
    say(&graph, "ex:job a rw:Job ; rw:fromGraph ex:g");
    graph.update("DROP GRAPH ex:g");
    say(&graph, "ex:job rw:follow true");
    assert!(state(&graph) == "rw:Done" && graph.facts().is_empty());
    graph.update(&format!("INSERT DATA {{ GRAPH ex:g {{ {} }} }}", born()));
    say(&graph, "ex:job rw:request rw:Undo, rw:Run");
    assert!(graph.has(BIRTH));
}

#[test]
fn a_loaded_fault_is_reported_and_blocks_nothing() {
    let graph = Graph::new(
        "rw:jobs { ex:stray rw:request rw:Run } rw:review { [] rw:verdict rw:Rejected }",
    );
    assert_eq!(graph.0.catch_up().unwrap().len(), 2);
    graph.verdict(BIRTH, "Accepted");
    assert!(graph.has(BIRTH));
}

#[test]
fn a_document_that_leaves_the_selection_keeps_its_facts_until_it_changes() {
    for change in [
        "DELETE WHERE { ex:note schema:text ?text }",
        "DELETE WHERE { ex:Bergen rdfs:label ?name }",
    ] {
        let graph = Graph::new(&format!("{} ex:note a ex:New .", born()));
        say(
            &graph,
            "ex:job a rw:Job ; rw:documents 'SELECT * { ?document a <http://example.org/New> }'",
        );
        graph.update("DELETE DATA { ex:note a ex:New } ; INSERT DATA { ex:Painter rdfs:label 'painter Voss' }");
        say(&graph, "ex:job rw:request rw:Run");
        assert!(graph.has(BIRTH));
        graph.update(change);
        say(
            &graph,
            "ex:other a rw:Job ; rw:documents 'SELECT * { ?document a <urn:none> }'",
        );
        assert!(!graph.has(BIRTH), "{change}");
    }
}

#[test]
fn a_rejected_fact_leaves_in_every_form_and_does_not_return() {
    let terms = "ex:cradleOf owl:inverseOf wdt:P19 . wdt:P19 rdfs:subPropertyOf ex:near . ex:Ida owl:sameAs ex:Voss .";
    for rejected in [
        BIRTH,
        "ex:Voss dbo:birthPlace ex:Bergen",
        "ex:Bergen ex:cradleOf ex:Ida",
    ] {
        let graph = Graph::enriched(&format!("{} {terms}", born()));
        let is_gone = || {
            !graph.facts().iter().any(|fact| {
                ["P19", "cradleOf", "near"]
                    .iter()
                    .any(|property| fact.contains(property))
            })
        };
        graph.verdict(BIRTH, "Accepted");
        graph.verdict(rejected, "Rejected");
        assert!(is_gone(), "{rejected}");
        graph.run(Default::default());
        assert!(is_gone() && graph.rows("SELECT * { SERVICE rw:extract { [] rw:head ex:Ida ; rw:relation wdt:P19 ; rw:tail ?tail } }").is_empty());
    }
}

#[test]
fn a_rejected_premise_takes_its_chains_along() {
    let graph = Graph::enriched(CORPUS);
    let chains = || {
        graph
            .rows(include_str!("../../queries/derivations.rq"))
            .into_iter()
            .filter(|row| row.ends_with("ex:Skarvik wdt:P17 ex:Norway"))
            .count()
    };
    assert!(chains() > 0);
    graph.verdict("ex:Skarvik wdt:P17 ex:Norway", "Rejected");
    assert_eq!(chains(), 0);
}

#[test]
fn an_accepted_fact_outlives_its_text_but_not_its_verdict() {
    let graph = Graph::enriched(&born());
    graph.verdict(BIRTH, "Accepted");
    graph.update("DELETE WHERE { ex:note ?p ?o }");
    graph.run(Default::default());
    assert!(graph.facts().into_iter().eq([BIRTH]));
    graph.update("CLEAR GRAPH rw:review");
    assert!(graph.facts().is_empty());
    assert!(graph.0.update("INSERT DATA { GRAPH rw:review { [] rdf:subject <urn:a> ; rw:verdict rw:Rejected } }").is_err());
}

#[test]
fn an_oversized_text_is_skipped_and_the_others_are_read() {
    let graph = Graph::new(&born());
    say(&graph, "ex:job a rw:Job ; rw:follow true");
    let text = Literal::from("a".repeat(DOCUMENT_BYTES + 1));
    let long = NamedNode::new("http://example.org/long").unwrap();
    let quad = Quad::new(long, schema::TEXT[0], text, GraphName::DefaultGraph);
    let insert = |transaction: &mut Change| {
        transaction.insert(&quad);
        Ok(())
    };
    graph.0.write(insert).unwrap();
    let summary = graph.0.run_jobs().unwrap().remove(0).result.unwrap();
    let line = "over the size limit: 1, such as <http://example.org/long>";
    assert!(summary.to_string().contains(line), "{summary}");
    assert!(state(&graph) == "rw:Done" && graph.has(BIRTH));
    let tails =
        graph.rows("SELECT ?tail { SERVICE rw:extract { [] rw:head ex:Ida ; rw:tail ?tail } }");
    assert!(tails.contains("ex:Bergen"));
    let mentions = "ASK { SERVICE rw:extract { [] rw:document ex:long ; rw:mention ?entity } }";
    assert!(matches!(
        graph.0.query(&prefixed(mentions)),
        Err(Error::TooLarge(_))
    ));
}

#[test]
fn a_selected_literal_is_skipped_and_the_documents_are_read() {
    let graph = Graph::new(&format!("{} ex:shelf ex:has ex:note, 'lost' .", born()));
    let summary = graph.run(Job {
        documents: Some(prefixed("SELECT ?document { ex:shelf ex:has ?document }")),
        ..Job::default()
    });
    assert!(graph.has(BIRTH) && summary.to_string().contains("such as a literal"));
}

#[test]
fn a_following_job_recovers_when_its_options_are_corrected() {
    let graph = Graph::new(&born());
    say(
        &graph,
        "ex:job a rw:Job ; rw:follow true ; rw:minConfidence 50",
    );
    assert!(state(&graph).starts_with("rw:Failed"));
    graph.update("DELETE WHERE { GRAPH rw:jobs { ex:job rw:minConfidence ?wrong } }");
    assert!(state(&graph) == "rw:Done" && graph.has(BIRTH));
}

#[test]
fn a_failed_job_is_tried_again_only_while_it_follows() {
    let graph = Graph::new("");
    say(&graph, "ex:job a rw:Job ; rw:pairs 'SELECT'");
    let runs_after_a_write = || {
        graph.update("INSERT DATA { ex:a ex:b ex:c }");
        let runs = graph.rows("SELECT ?runs { GRAPH rw:jobs { ex:job rw:runCount ?runs } }");
        runs.into_iter().collect::<String>()
    };
    assert_eq!(runs_after_a_write(), "1");
    say(&graph, "ex:job rw:follow true");
    assert_eq!(runs_after_a_write(), "3");
    say(&graph, "ex:job rw:request rw:Cancel");
    assert_eq!(runs_after_a_write(), "3");
}

#[test]
fn a_job_that_stays_broken_fails_only_the_updates_that_concern_it() {
    for is_remote in [false, true] {
        let folder = Folder::loaded(&prefixed(&born()));
        let server = is_remote.then(|| folder.serve(&[]));
        let store = match &server {
            Some(server) => ["--endpoint", &server.url],
            None => ["-l", "db"],
        };
        let insert = |data: &str| {
            let update = prefixed(&format!("INSERT DATA {{ {data} }}"));
            folder.command(&["update", store[0], store[1], "-u", &update])
        };
        for about_the_job in [
            "a rw:Job ; rw:follow true ; rw:minConfidence 50",
            "rw:request rw:Run",
            "rw:noRules true",
        ] {
            let data = format!("GRAPH rw:jobs {{ ex:job {about_the_job} }}");
            refuses(&mut insert(&data), &["failed", "from 0 to 1"]);
            let output = insert("ex:a ex:b ex:c").output().unwrap();
            let log = String::from_utf8(output.stderr).unwrap();
            assert!(
                output.status.success() && log.contains("still fails"),
                "{log}"
            );
        }
    }
}

#[test]
fn a_following_job_recovers_at_the_next_load_once_the_runtime_is_back() {
    let folder = Folder::loaded(&prefixed(&born()));
    let follow = prefixed("INSERT DATA { GRAPH rw:jobs { ex:job a rw:Job ; rw:follow true } }");
    let mut update = folder.command(&["update", "-l", "db", "-u", &follow]);
    refuses(
        update.env("ORT_DYLIB_PATH", "absent.so"),
        &["was applied", "failed"],
    );
    folder.ok(&["load", "-l", "db", "-f", "corpus.ttl"]);
    assert!(
        folder
            .ok(&["query", "-l", "db", "--stored", "facts"])
            .contains("P19>")
    );
}
