//! What a model is not sure of waits in `rw:candidates`, and never passes for a fact.

use crate::library::{BIRTH, CORPUS, Graph, born, named, prefixed};
use crate::program::{Folder, refuses};
use crate::variant::Variant;
use relweave_plugin::Job;
use std::collections::BTreeSet;

const TRIPLE: &str = "<http://example.org/Ida> <http://www.wikidata.org/prop/direct/P19> <http://example.org/Bergen>";

/// Its model is sure of nothing.
fn doubting(trig: &str) -> Graph {
    Graph::with_models(trig, &[("doubting", Variant::sure_from(Some(1.0)).model())])
}

fn asserting() -> Job {
    Job {
        min_confidence: Some(0.5),
        ..named("asserting")
    }
}

/// Whether the birth is a fact, and whether it is a candidate.
fn standing(graph: &Graph) -> [bool; 2] {
    [graph.has(BIRTH), graph.candidates().contains(BIRTH)]
}

fn undo(graph: &Graph, job: &str) {
    graph.update(&format!(
        "INSERT DATA {{ GRAPH rw:jobs {{ <urn:{job}> rw:request rw:Undo }} }}"
    ));
}

const FACT: [bool; 2] = [true, false];
const CANDIDATE: [bool; 2] = [false, true];
const NEITHER: [bool; 2] = [false, false];

/// With the model `doubting`, and a store `db` of one sentence.
fn folder() -> Folder {
    let folder = Folder::loaded(&prefixed(&born()));
    Variant::sure_from(Some(1.0)).save(&folder.0.path().join("doubting"));
    folder
}

#[test]
fn the_sure_threshold_parts_facts_from_candidates() {
    let all = Graph::with_models(CORPUS, &[("plain", Variant::sure_from(None).model())]);
    assert_eq!(all.run(Job::default()).candidates, 0);
    let rows = all.rows(
        "SELECT ?confidence ?s ?p ?o { GRAPH rw:provenance { [] rw:confidence ?confidence ;
            rw:supports [ rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o ] } }",
    );
    let scored = Vec::from_iter(rows.iter().map(|row| {
        let (confidence, triple) = row.split_once(' ').unwrap();
        (confidence.parse::<f32>().unwrap(), triple.to_owned())
    }));
    // Stored confidences are rounded, so the threshold goes in the widest gap.
    let gaps = scored.windows(2).map(|pair| (pair[0].0, pair[1].0));
    let (low, high) = gaps
        .max_by(|a, b| (a.1 - a.0).total_cmp(&(b.1 - b.0)))
        .unwrap();
    let sure = (low + high) / 2.0;
    let side = |is_sure: bool| {
        let rows = scored.iter().filter(|row| (row.0 > sure) == is_sure);
        BTreeSet::from_iter(rows.map(|row| row.1.clone()))
    };

    let graph = Graph::with_models(CORPUS, &[("two", Variant::sure_from(Some(sure)).model())]);
    let summary = graph.run(Job::default());
    assert_eq!(
        [graph.facts(), graph.candidates()],
        [side(true), side(false)]
    );
    let counts = format!("{} {}", side(true).len(), side(false).len());
    assert_eq!(format!("{} {}", summary.facts, summary.candidates), counts);
    let recorded = "SELECT ?a ?b { GRAPH rw:jobs { [] rw:factCount ?a ; rw:candidateCount ?b } }";
    assert!(graph.rows(recorded).into_iter().eq([counts]));
    assert!(!graph.run(Job::default()).has_changes());

    graph.run(Job {
        min_confidence: Some(sure),
        ..Job::default()
    });
    assert_eq!([graph.facts(), graph.candidates()], [side(true), [].into()]);
}

#[test]
fn verdicts_move_a_candidate() {
    let graph = doubting(&born());
    graph.run(Job::default());
    assert_eq!(standing(&graph), CANDIDATE);
    graph.verdict(BIRTH, "Accepted");
    assert_eq!(standing(&graph), FACT);
    assert!(!graph.run(Job::default()).has_changes());
    for query in [
        include_str!("../../queries/evidence.rq"),
        include_str!("../../queries/why.rq"),
    ] {
        let rows = graph.rows(query);
        assert!(
            rows.iter()
                .any(|row| row.contains("She was born in Bergen."))
        );
    }
    graph.update("CLEAR GRAPH rw:review");
    assert_eq!(standing(&graph), CANDIDATE);
    graph.verdict(BIRTH, "Rejected");
    assert_eq!(standing(&graph), NEITHER);
    graph.run(Job::default());
    assert_eq!(standing(&graph), NEITHER);
}

#[test]
fn a_triple_is_a_candidate_only_while_nothing_asserts_it() {
    let graph = doubting(&born());
    for order in [
        [named("doubting"), asserting()],
        [asserting(), named("doubting")],
    ] {
        order.into_iter().for_each(|job| _ = graph.run(job));
        assert_eq!(standing(&graph), FACT);
        undo(&graph, "asserting");
        assert_eq!(standing(&graph), CANDIDATE);
        undo(&graph, "doubting");
        assert_eq!(standing(&graph), NEITHER);
    }
}

#[test]
fn a_dry_run_foretells_each_move() {
    let graph = doubting(&born());
    let unsure = named("asserting");
    let none = Job {
        min_confidence: Some(1.0),
        ..asserting()
    };
    for (job, expected) in [
        (&unsure, [false, false, true, false]),
        (&asserting(), [true, false, false, true]),
        (&unsure, [false, true, true, false]),
        (&none, [false, false, false, true]),
    ] {
        let before = standing(&graph);
        let dry = graph.0.dry_run(job, &()).unwrap();
        assert_eq!(standing(&graph), before);
        let [dry, real] = [dry, graph.run(job.clone())].map(|run| {
            [
                run.added,
                run.withdrawn,
                run.added_candidates,
                run.withdrawn_candidates,
            ]
        });
        assert_eq!(dry, real);
        let has_birth = real.map(|list| list.iter().any(|triple| triple.to_string() == TRIPLE));
        assert_eq!(has_birth, expected);
    }
}

#[test]
fn a_functional_property_gets_one_candidate() {
    let graph = doubting(&format!(
        "{} ex:Oslo rdfs:label 'Oslo' . ex:letter schema:text 'Ida Voss was born in Oslo.' .",
        born()
    ));
    let births = || {
        graph.run(Job::default());
        graph.rows("SELECT ?o { GRAPH rw:candidates { ex:Ida wdt:P19 ?o } }")
    };
    assert_eq!(births().len(), 2);
    graph.update("INSERT DATA { wdt:P19 a owl:FunctionalProperty }");
    assert_eq!(births().len(), 1);
}

#[test]
fn rejecting_a_candidate_takes_what_needed_it() {
    let residence = "ex:Ida wdt:P551 ex:Bergen";
    let mut variant = Variant::sure_from(Some(0.5));
    variant.manifest.decision.threshold = 0.2;
    // Its own sentence leaves the birth at 0.38, and the rule takes that sentence as its premise.
    variant.rules = "-0.5 -9 -9 P19 <- always\n0 0 0 P19 <- text\nP551 <- P19\n".into();
    let graph = Graph::with_models(&born(), &[("chained", variant.model())]);
    graph.run(Job::default());
    // A conclusion is no surer than its premise, so it is a candidate too.
    assert!(standing(&graph) == CANDIDATE && graph.candidates().contains(residence));
    graph.verdict(BIRTH, "Rejected");
    assert!(standing(&graph) == NEITHER && !graph.candidates().contains(residence));
}

#[test]
fn a_fact_that_was_sure_by_its_chain_falls_back_to_a_candidate() {
    let mut variant = Variant::sure_from(Some(0.6));
    // Sentences alone give a birth 0.5.
    variant.rules = "0 -9 -9 P19 <- always\n0 0 0 P19 <- text\nP19 <- P20\n".into();
    (
        variant.manifest.decision.scale,
        variant.manifest.decision.shift,
    ) = (0.0, 0.0);
    let trig = format!(
        "{} ex:obituary schema:text 'Ida Voss died in Bergen.' .",
        born()
    );
    let graph = Graph::with_models(&trig, &[("chained", variant.model())]);
    graph.run(Job::default());
    assert_eq!(standing(&graph), FACT);
    graph.verdict("ex:Ida wdt:P20 ex:Bergen", "Rejected");
    let listed = format!("{BIRTH} 0.5");
    for _ in 0..2 {
        assert_eq!(standing(&graph), CANDIDATE);
        assert!(
            graph
                .rows(include_str!("../../queries/candidates.rq"))
                .contains(&listed)
        );
        graph.run(Job::default());
    }
}

#[test]
fn commands_show_a_candidate_only_as_one() {
    let folder = folder();
    let enrich = ["enrich", "-l", "db", "--model", "doubting"];
    let changes = folder.ok(&[&enrich[..], &["--dry-run"]].concat());
    assert!(changes.contains(TRIPLE) && changes.lines().all(|line| line.starts_with("+? ")));
    let log = String::from_utf8(folder.command(&enrich).output().unwrap().stderr).unwrap();
    assert!(
        log.contains(" to review: ") && log.contains("\n0 facts"),
        "{log}"
    );

    let stored = |name: &str| folder.ok(&["query", "-l", "db", "--stored", name]);
    assert!(stored("candidates").starts_with("?s\t?p\t?o\t?confidence\n"));
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/queries")).unwrap() {
        let path = file.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert_eq!(
            stored(name).contains("/P19>"),
            name == "candidates",
            "{name}"
        );
    }
    let union = |pattern: &str| {
        let query = format!("SELECT ?o {{ {pattern} }}");
        folder.ok(&["query", "-l", "db", "--union-default-graph", "-q", &query])
    };
    assert!(!union("?s wdt:P19 ?o").contains("Bergen"));
    assert!(union("[] rw:proposes/rdf:object/rdfs:label ?o").contains("Bergen"));

    assert_eq!(folder.ok(&["explain", "-l", "db"]), "");
    let tree = folder.ok(&["explain", "-l", "db", "Ida Voss", "wdt:P19"]);
    assert!(
        tree.starts_with("Ida Voss ─place of birth→ Bergen (a candidate, not a fact)\n")
            && tree.contains("She was born in Bergen."),
        "{tree}"
    );
}

#[test]
fn outputs_keep_candidates_apart_and_merge() {
    let folder = folder();
    let enrich = ["enrich", "-f", "corpus.ttl", "--model", "doubting", "-o"];
    for file in ["out.ttl", "out.nt", "out.rdf"] {
        refuses(
            &mut folder.command(&[&enrich[..], &[file]].concat()),
            &["candidates"],
        );
    }
    let graphs = |file: &str| {
        folder.ok(&["load", "-l", "db", "-f", file]);
        let quads = folder.dump();
        Vec::from_iter(
            quads
                .iter()
                .filter_map(|quad| Some(quad.strip_prefix(TRIPLE)?.to_owned())),
        )
    };
    folder.ok(&[&enrich[..], &["unsure.trig"]].concat());
    assert_eq!(graphs("unsure.trig"), [" <urn:relweave:candidates> ."]);
    folder.ok(&[&enrich[..], &["sure.nq", "--min-confidence", "0.5"]].concat());
    for file in ["sure.nq", "unsure.trig"] {
        assert_eq!(graphs(file), [" <urn:relweave:facts> ."]);
    }
}
