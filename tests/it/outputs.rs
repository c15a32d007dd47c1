//! What a job writes, and where: `--property` and `--to-graph`.

use crate::library::{BIRTH, CORPUS, Graph, born, named, prefixed};
use crate::program::{Folder, refuses};
use crate::variant::Variant;
use oxigraph::model::{NamedNode, Quad};
use relweave_plugin::{Job, Notice};

const OUT: &str = "http://example.org/out";

fn ex(name: &str) -> NamedNode {
    NamedNode::new(format!("http://example.org/{name}")).unwrap()
}

/// A job that has the name of its graph.
fn to(graph: &str) -> Job {
    Job {
        to_graph: Some(ex(graph)),
        ..named(graph)
    }
}

fn graphs_of_birth(graph: &Graph) -> String {
    let graphs = graph.rows(&format!("SELECT ?g {{ GRAPH ?g {{ {BIRTH} }} }}"));
    Vec::from_iter(graphs).join(" ")
}

fn undo(graph: &Graph, job: &str) {
    graph.update(&format!(
        "INSERT DATA {{ GRAPH rw:jobs {{ <urn:{job}> rw:request rw:Undo }} }}"
    ));
}

#[test]
fn only_the_listed_properties_are_written_in_any_vocabulary() {
    let terms = "ex:cradleOf owl:inverseOf wdt:P19 . ex:bornIn owl:equivalentProperty wdt:P19 .";
    let graph = Graph::new(&format!("{CORPUS} {terms}"));
    let written = |properties: &str| {
        graph.update(&format!(
            "DELETE WHERE {{ GRAPH rw:jobs {{ ex:job rw:property ?old }} }} ;
             INSERT DATA {{ GRAPH rw:jobs {{ ex:job a rw:Job ; rw:property {properties} ; rw:request rw:Run }} }}"
        ));
        let used = "SELECT ?p { VALUES ?g { rw:facts rw:candidates } GRAPH ?g { ?s ?p ?o } }";
        Vec::from_iter(graph.rows(used)).join(" ")
    };
    assert_eq!(written("wdt:P19, wdt:P571"), "wdt:P19 wdt:P571");
    assert_eq!(
        written("ex:cradleOf, schema:birthPlace"),
        "ex:cradleOf schema:birthPlace"
    );
    assert!(graph.has("ex:Skarvik ex:cradleOf ex:Ingrid"));
}

#[test]
fn a_property_that_the_model_lacks_is_named() {
    let graph = Graph::new(&format!(
        "{} ex:bornIn owl:equivalentProperty wdt:P19 .",
        born()
    ));
    let job = |properties: &[&str]| Job {
        properties: properties.iter().map(|name| ex(name)).collect(),
        ..Job::default()
    };
    let refusal = graph.0.enrich(&job(&["bornAt"]), &()).unwrap_err();
    assert!(refusal.to_string().contains("bornAt"), "{refusal}");
    let summary = graph.run(job(&["bornAt", "bornIn"]));
    assert_eq!(summary.notices.count(Notice::UnwritableProperty), 1);
    assert!(graph.facts().into_iter().eq(["ex:Ida ex:bornIn ex:Bergen"]));
    graph.update("DELETE WHERE { ex:bornIn ?p ?o }");
    graph.run(job(&["bornAt", "bornIn"]));
    assert!(graph.facts().is_empty());
}

#[test]
fn each_graph_has_the_facts_of_its_own_jobs() {
    let graph = Graph::new(&born());
    for (job, expected) in [
        (to("a"), "ex:a"),
        (named("plain"), "ex:a rw:facts"),
        (to("b"), "ex:a ex:b rw:facts"),
        (
            Job {
                to_graph: Some(ex("c")),
                ..to("b")
            },
            "ex:a ex:c rw:facts",
        ),
    ] {
        let (dry, real) = (graph.0.dry_run(&job, &()).unwrap(), graph.run(job.clone()));
        assert_eq!(graphs_of_birth(&graph), expected);
        assert!(real.added.len() == real.facts && real.known == 0);
        assert_eq!((dry.added, dry.withdrawn), (real.added, real.withdrawn));
        assert!(!graph.run(job).has_changes());
    }
    undo(&graph, "a");
    assert_eq!(graphs_of_birth(&graph), "ex:c rw:facts");
    graph.update("DELETE WHERE { ex:note schema:text ?text }");
    assert_eq!(graphs_of_birth(&graph), "");
}

#[test]
fn an_accepted_candidate_goes_to_its_job_s_graph() {
    let model = [("doubting", Variant::sure_from(Some(1.0)).model())];
    let graph = Graph::with_models(&born(), &model);
    graph.run(to("out"));
    assert_eq!(graphs_of_birth(&graph), "rw:candidates");
    graph.verdict(BIRTH, "Accepted");
    assert_eq!(graphs_of_birth(&graph), "ex:out");
    assert!(!graph.run(to("out")).has_changes());
    undo(&graph, "out");
    assert_eq!(graphs_of_birth(&graph), "rw:facts");
    graph.run(to("out"));
    assert_eq!(graphs_of_birth(&graph), "ex:out");
    graph.update("CLEAR GRAPH rw:review");
    assert_eq!(graphs_of_birth(&graph), "rw:candidates");
    graph.verdict(BIRTH, "Accepted");
    graph.verdict(BIRTH, "Rejected");
    assert_eq!(graphs_of_birth(&graph), "");
}

#[test]
fn a_job_s_graph_and_the_user_s_triples_never_mix() {
    let graph = Graph::new(&format!("{} ex:mine {{ ex:a ex:b ex:c }}", born()));
    let refusal = |job: Job| graph.0.enrich(&job, &()).unwrap_err().to_string();
    assert!(refusal(to("mine")).contains("triples of your own"));
    // It finds nothing, and has its graph all the same.
    graph.run(Job {
        min_confidence: Some(1.0),
        ..to("out")
    });
    let reading = Job {
        from_graphs: vec![ex("out")],
        ..Job::default()
    };
    assert!(refusal(reading).contains("no job reads it"));
    let insertion = "INSERT DATA { GRAPH ex:out { ex:a ex:b ex:c } }";
    for update in [
        insertion,
        "ADD ex:mine TO ex:out",
        "INSERT { GRAPH ?g { ex:a ex:b ex:c } } WHERE { BIND(ex:out AS ?g) }",
    ] {
        let refusal = graph.0.update(&prefixed(update)).unwrap_err();
        assert!(refusal.to_string().contains("another graph"), "{update}");
    }
    let untracked = graph.0.write(|change| {
        (**change).insert(&Quad::new(ex("a"), ex("b"), ex("c"), ex("out")));
        Ok(())
    });
    assert!(untracked.is_err());
    graph.update("CLEAR GRAPH rw:jobs");
    graph.update(insertion);
}

#[test]
fn a_job_s_graph_is_no_input_for_another() {
    let (alone, after) = (Graph::new(CORPUS), Graph::new(CORPUS));
    after.run(to("out"));
    let selecting = Job {
        documents: Some(
            "SELECT ?document { ?document schema:text [] FILTER NOT EXISTS { [] wdt:P19 [] } }"
                .into(),
        ),
        ..named("selecting")
    };
    for job in [named("plain"), selecting] {
        let [alone, after] = [&alone, &after].map(|graph| graph.run(job.clone()));
        assert!(alone.documents > 0);
        assert_eq!(
            (alone.documents, alone.known, alone.added),
            (after.documents, after.known, after.added)
        );
    }
    let new_facts = include_str!("../../queries/new-facts.rq");
    assert_eq!(alone.rows(new_facts), after.rows(new_facts));
}

#[test]
fn the_commands_write_load_and_explain_a_job_s_graph() {
    let folder = Folder::loaded(&prefixed(&born()));
    let options = ["--property", "wdt:P19", "--to-graph", OUT];
    let to_file = ["enrich", "-f", "corpus.ttl", "-o", "out.nq"];
    folder.ok(&[&to_file[..], &options].concat());
    for _ in 0..2 {
        folder.ok(&["load", "-l", "db", "-f", "out.nq"]);
    }
    let changes = folder.ok(&[&["enrich", "-l", "db", "--dry-run"], &options[..]].concat());
    assert_eq!(changes, "");
    let dump = folder.ok(&["dump", "-l", "db", "--graph", OUT, "--format", "nt"]);
    assert!(
        dump.lines().count() == 1 && dump.contains("/P19>"),
        "{dump}"
    );
    let facts = folder.ok(&["query", "-l", "db", "--stored", "facts"]);
    assert!(facts.contains("/P19>"));
    let tree = folder.ok(&["explain", "-l", "db"]);
    assert!(tree.contains(&format!("for the graph <{OUT}>")), "{tree}");

    let load_mine =
        |store| folder.command(&["load", "-l", store, "-f", "corpus.ttl", "--graph", OUT]);
    refuses(&mut load_mine("db"), &[OUT, "another graph"]);
    assert!(load_mine("other").output().unwrap().status.success());
    refuses(
        &mut folder.command(&["load", "-l", "other", "-f", "out.nq"]),
        &[OUT, "triples of your own"],
    );
    folder.write("link.nt", "<urn:a> <urn:b> <urn:c> .");
    for mine in ["corpus.ttl", "link.nt"] {
        for store in ["db", "new"] {
            let both = ["load", "-l", store, "-f", mine, "out.nq", "--graph", OUT];
            refuses(&mut folder.command(&both), &[OUT, "another graph"]);
        }
    }
    refuses(
        &mut folder.command(&["enrich", "-l", "db", "--to-graph", "rw:review"]),
        &["namespace"],
    );

    let server = folder.serve(&[]);
    let (path, turtle) = (
        format!("/store?graph={OUT}"),
        [("content-type", "text/turtle")],
    );
    let (status, _) = server.send("PUT", &path, &turtle, "<urn:a> <urn:b> <urn:c> .");
    assert_eq!(status, 400);
    folder.ok(&[
        "enrich",
        "--endpoint",
        &server.url,
        "--to-graph",
        "urn:second",
    ]);
    for graph in ["ex:out", "<urn:second>"] {
        let answer = server.query(&format!("ASK {{ GRAPH {graph} {{ {BIRTH} }} }}"));
        assert_eq!(answer.1.trim(), "true");
    }
}
