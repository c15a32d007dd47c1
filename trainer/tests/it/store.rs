use crate::{Desk, figure};
use std::collections::BTreeSet;
use std::process::Stdio;

const SUPPLIERS: &str = include_str!("../../../examples/suppliers.ttl");

fn desk_with(graph: &str) -> Desk {
    let desk = Desk::new();
    desk.write("graph.trig", graph);
    desk.run("relweave load --location db --file graph.trig");
    desk
}

fn without(part: &str) -> String {
    SUPPLIERS
        .lines()
        .filter(|line| !line.contains(part))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn a_store_that_cannot_teach_says_why() {
    let fit = "relweave-train fit --location db --output model";
    desk_with(&without("schema:text")).refuses(fit, "relweave-train rules");
    let desk = desk_with(SUPPLIERS);
    desk.refuses(
        &format!("{fit} --property http://example.org/basedIn"),
        "<http://example.org/basedIn> has 0. An example is",
    );
    desk.refuses(
        &format!("{fit} --property http://example.org/suplies"),
        "check the IRI",
    );
    desk.refuses(&format!("{fit} --minutes 0.01"), "give more --minutes");
    desk.refuses(
        "relweave-train fit --location nowhere --output model",
        "relweave load",
    );
    assert!(!desk.path("model").exists() && !desk.path("model.checkpoints").exists());
}

/// The suppliers, with only the first of their triples.
fn with_examples(count: usize) -> String {
    let mut examples = 0;
    let lines = SUPPLIERS.lines().filter(|line| {
        let is_example = line.contains("ex:supplies");
        examples += usize::from(is_example);
        !is_example || examples <= count
    });
    Vec::from_iter(lines).join("\n")
}

#[test]
fn a_few_examples_give_a_model_and_plain_advice() {
    let fit =
        "relweave-train fit --location db --encoder encoder --epoch-scale 0.01 --output model";
    desk_with(&with_examples(1)).refuses(fit, "already uses these examples");

    let desk = desk_with(&with_examples(10));
    std::fs::create_dir(desk.path("model.checkpoints")).unwrap();
    desk.write("model.checkpoints/run", &"0".repeat(64));
    let report = desk.run(fit);
    assert!(
        report.contains("<http://example.org/supplies> has 10"),
        "{report}"
    );
    let advice = report.split_once("warning: ").unwrap().1;
    assert!(advice.contains("than the one it began with"), "{advice}");
    assert!(desk.read("model/README.md").contains("several hundred"));
}

#[test]
fn the_starting_model_is_scored_by_the_description_and_others_stay_readable() {
    let desk = desk_with(&format!(
        "{} ex:supplies a <urn:relweave:Relation> ; rdfs:label 'supplies', 'sells goods to' .
        ex:rival a <urn:relweave:Relation> ; rdfs:label 'competes with' .",
        with_examples(15)
    ));
    let report = desk.run("relweave-train fit --location db --epoch-scale 0.2 --output model");
    let before = figure(&report, "held-out texts, by the starting model", "best F1");
    assert!(before > 0.0, "{report}");

    let list = desk.run("relweave relations --location db --model model");
    assert!(
        list.contains("supplies>\tsells goods to\tbuilt in"),
        "{list}"
    );
    let rivals = |model: &str| -> BTreeSet<String> {
        let facts = desk.run(&format!(
            "relweave enrich --location db --dry-run --property http://example.org/rival --min-confidence 0.5 {model}"
        ));
        let facts = facts.lines().filter(|line| line.starts_with("+ "));
        facts.map(String::from).collect()
    };
    let (old, new) = (rivals(""), rivals("--model model"));
    let (both, either) = ((&old & &new).len(), (&old | &new).len());
    assert!(2 * both > either, "{both} of {either}");
}

#[test]
fn what_a_job_wrote_is_no_label() {
    let triples: String = SUPPLIERS
        .lines()
        .filter(|line| line.contains("ex:supplies"))
        .collect();
    let desk = desk_with(&format!(
        "{}\nGRAPH <urn:relweave:facts> {{ {triples} }}",
        without("ex:supplies")
    ));
    desk.refuses(
        "relweave-train fit --location db --output model",
        "too few examples",
    );
}

#[test]
fn a_killed_run_leaves_no_model_and_then_finishes() {
    let desk = desk_with(&SUPPLIERS.replace(
        "ex:liesIn ex:Northmark .",
        "ex:liesIn ex:Northmark . ex:supplies rdfs:label \"<b>|</b>\" .",
    ));
    let fit = "relweave-train fit --location db --encoder encoder --output model";
    let mut run = desk
        .command(fit)
        .stderr(Stdio::null())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while !desk.path("model.checkpoints/run").exists() {
        assert!(run.try_wait().unwrap().is_none());
    }
    run.kill().unwrap();
    run.wait().unwrap();
    assert!(!desk.path("model").exists());
    desk.run(fit);
    assert!(!desk.path("model.checkpoints").exists());
    assert!(desk.read("model/README.md").contains("not calibrated"));
    assert!(
        desk.read("model/report.html")
            .contains("&lt;b&gt;|&lt;/b&gt;")
    );
}

/// The built-in model takes "studied at" for an education. This curator does not.
#[test]
fn verdicts_change_their_relation_and_no_other() {
    let mut graph =
        "PREFIX s: <https://schema.org/> PREFIX r: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>"
            .to_owned();
    let mut verdicts = String::new();
    let people = ["Ida", "Karl", "Rosa", "Omar", "Nina", "Paul"]
        .iter()
        .flat_map(|first| {
            ["Voss", "Lind", "Hale", "Roth", "Dahl"].map(|last| format!("{first} {last}"))
        });
    for (number, name) in people.enumerate() {
        let (verb, verdict) =
            [("graduated from", "Accepted"), ("studied at", "Rejected")][number % 2];
        graph += &format!(
            r#"<urn:d{number}> s:text "{name} (born 3 May 19{}) is a painter. {name} {verb} Skarvik University." .
            <urn:p{number}> s:name "{name}" . <urn:school> s:name "Skarvik University" ."#,
            40 + number
        );
        if number < 28 {
            verdicts += &format!(
                "[] r:subject <urn:p{number}> ; r:predicate <http://www.wikidata.org/prop/direct/P69> ; r:object <urn:school> ; <urn:relweave:verdict> <urn:relweave:{verdict}> ."
            );
        }
    }
    let desk = desk_with(&format!(
        "{graph} GRAPH <urn:relweave:review> {{ {verdicts} }}"
    ));
    let written = |model: &str| {
        let facts = desk.run(&format!("relweave enrich --location db --dry-run {model}"));
        [(28, "P69"), (29, "P69"), (29, "P569")].map(|(person, relation)| {
            facts.contains(&format!(
                "<urn:p{person}> <http://www.wikidata.org/prop/direct/{relation}>"
            ))
        })
    };
    assert_eq!(written(""), [true; 3]);
    let report = desk.run("relweave-train fit --location db --epoch-scale 0.4 --output model");
    assert_eq!(written("--model model"), [true, false, true], "{report}");
    assert!(
        figure(&report, "held-out texts", "F1")
            > figure(&report, "held-out texts, by the starting model", "F1")
    );
}

#[test]
fn the_starting_models_relations_stay_while_they_are_in_use() {
    let desk = desk_with(SUPPLIERS);
    let has_birthplace = |model: &str, options: &str| {
        desk.run(&format!(
            "relweave-train fit --location db --epoch-scale 0.01 --output {model} {options}"
        ));
        let manifest = desk.read(&format!("{model}/manifest.json"));
        let (own, dropped) = manifest
            .split_once("dropped_relations")
            .unwrap_or((&manifest, ""));
        assert_eq!(
            dropped.contains("P19"),
            options.contains("--drop-relations")
        );
        own.contains("P19")
    };
    desk.run("relweave-train fit --docred articles.json --encoder encoder --epoch-scale 0.05 --output tiny");
    assert!(has_birthplace("named", "--from tiny"));
    assert!(!has_birthplace("dropped", "--from tiny --drop-relations"));
    assert!(!has_birthplace("unused", ""));
    assert!(
        desk.read("unused/README.md")
            .contains("none of the starting model")
    );

    desk.write(
        "person.ttl",
        r#"<urn:text> <https://schema.org/text> "Ida Voss (born 3 May 1950) is a painter." .
        <urn:ida> <https://schema.org/name> "Ida Voss" ."#,
    );
    desk.run("relweave load --location db --file person.ttl");
    desk.run("relweave enrich --location db");
    assert!(has_birthplace("used", ""));
}

#[test]
fn a_joint_model_learns_from_a_store() {
    let desk = desk_with(SUPPLIERS);
    let report = desk.run(
        "relweave-train fit --location db --encoder encoder --joint --rate-scale 10 --epoch-scale 0.5 --output model",
    );
    assert!(report.contains("with a joint encoder"), "{report}");
    let facts = desk.run("relweave enrich --location db --model model --dry-run");
    assert!(facts.contains("<http://example.org/supplies>"), "{facts}");
}

#[test]
fn a_graph_that_is_not_read_leaves_no_property_in_the_model() {
    let desk = Desk::new();
    desk.write("open.ttl", SUPPLIERS);
    desk.write("closed.ttl", "<urn:a> <urn:bribes> <urn:b> .");
    for name in ["open", "closed"] {
        desk.run(&format!(
            "relweave load --location db --file {name}.ttl --graph urn:{name}"
        ));
    }
    desk.run("relweave-train rules --location db --from-graph urn:open --output model");
    let manifest = desk.read("model/manifest.json");
    assert!(manifest.contains("liesIn") && !manifest.contains("bribes"));
}
