use crate::{Desk, figure};

const FIT: &str = "relweave-train fit --docred articles.json --encoder encoder --rate-scale 10";

fn assert_reads_two_documents(desk: &Desk, model: &str) {
    desk.write(
        "graph.ttl",
        r#"<urn:a> <https://schema.org/text> "Karl was born in Graz." . <urn:b> <https://schema.org/text> "Graz is in Peru." .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        <urn:karl> rdfs:label "Karl" . <urn:graz> rdfs:label "Graz" . <urn:peru> rdfs:label "Peru" ."#,
    );
    let facts = desk.run(&format!(
        "relweave enrich --file graph.ttl --model {model} --dry-run"
    ));
    for fact in [
        "<urn:karl> <WDT/P19> <urn:graz>",
        "<urn:graz> <WDT/P17> <urn:peru>",
        "<urn:karl> <WDT/P27> <urn:peru>",
    ] {
        assert!(
            facts.contains(&fact.replace("WDT", "http://www.wikidata.org/prop/direct")),
            "{facts}"
        );
    }
}

#[test]
fn a_tiny_model_is_trained_resumed_and_used() {
    let desk = Desk::new();
    let fit = format!("{FIT} --epoch-scale 3 --checkpoints state --output");
    desk.run(&format!("{fit} model"));
    let report = desk.run("relweave-train evaluate --docred articles.json --model model");
    assert_eq!(figure(&report, "within an article", "F1"), 100.0);
    assert_reads_two_documents(&desk, "model");

    assert!(!desk.run(&format!("{fit} resumed")).contains("stage 1"));
    for file in ["manifest.json", "rules.txt"] {
        assert_eq!(
            desk.read(&format!("model/{file}")),
            desk.read(&format!("resumed/{file}"))
        );
    }
    desk.refuses(&format!("{fit} model"), "is in use");
    desk.refuses(&format!("{fit} other --seed 1"), "other data or settings");

    let tables = desk.run("relweave-train ablate --docred articles.json --model model");
    assert_eq!(
        figure(&tables, "without causal effects", "within, best F1"),
        100.0
    );
}

#[test]
fn a_teacher_labels_the_sparse_articles() {
    let log = Desk::new().run(&format!(
        "{FIT} --epoch-scale 0.5 --sparse articles.json --teacher encoder --output model"
    ));
    assert!(
        log.contains("the teacher on complete labels: on dev"),
        "{log}"
    );
    assert_eq!(figure(&log, "within an article", "F1"), 100.0);
}

#[test]
fn a_diverging_run_says_what_to_do_and_leaves_no_model() {
    let desk = Desk::new();
    desk.write(
        "encoder/config.json",
        &desk.read("encoder/config.json").replace("1e-12", "-1e9"),
    );
    desk.refuses(&format!("{FIT} --output model"), "--rate-scale");
    assert!(!desk.path("model").exists());
}

#[test]
fn the_words_of_the_texts_enter_the_folder_only_on_request() {
    let desk = Desk::new();
    let articles = desk.read("articles.json").replace("born", "quoxled");
    desk.write("articles.json", &articles);
    for (model, option, listed) in [("plain", "", false), ("own", "--learn-words", true)] {
        desk.run(&format!(
            "{FIT} --epoch-scale 0.05 --output {model} {option}"
        ));
        let words = desk.read(&format!("{model}/ordinary-words.txt"));
        assert_eq!(words.contains("quoxled"), listed);
    }
}

#[test]
fn a_mistyped_path_is_not_taken_for_the_name_of_an_encoder() {
    Desk::new().refuses(
        "relweave-train fit --docred articles.json --encoder ./encodr --output model",
        "there is no such folder",
    );
}
