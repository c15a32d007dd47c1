//! A tiny model is trained, exported and used through the two binaries.
#![cfg(test)]

mod made_up;

use assert_cmd::Command;
use std::fs;
use std::path::Path;

const TRAIN: &str = env!("CARGO_BIN_EXE_relweave-train");

fn printed(assert: assert_cmd::assert::Assert) -> String {
    let output = assert.get_output();
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

#[test]
fn a_tiny_model_is_trained_resumed_and_used() {
    let folder = tempfile::tempdir().unwrap();
    let (encoder, articles) = made_up::write(folder.path(), 48);
    let run = |program: &Path, arguments: &[&str]| {
        Command::new(program)
            .current_dir(&folder)
            .args(arguments)
            .assert()
    };
    let fit = |output: &str, seed: &str| {
        let data = [
            "fit",
            "--docred",
            &articles,
            "--encoder",
            &encoder,
            "--rate-scale",
            "10",
            "--epoch-scale",
            "3",
            "--checkpoints",
            "state",
        ];
        run(
            TRAIN.as_ref(),
            &[&data[..], &["--output", output, "--seed", seed]].concat(),
        )
    };
    fit("model", "0").success();
    let report = printed(
        run(
            TRAIN.as_ref(),
            &["evaluate", "--docred", &articles, "--model", "model"],
        )
        .success(),
    );
    assert!(
        report.contains("| within an article | 144 | 100.0 | 100.0 | 100.0 |"),
        "{report}"
    );

    fs::remove_file(folder.path().join("state/stage-2.safetensors")).unwrap();
    assert!(!printed(fit("resumed", "0").success()).contains("stage 1"));
    for file in ["manifest.json", "rules.txt"] {
        let read = |model: &str| fs::read_to_string(folder.path().join(model).join(file)).unwrap();
        assert_eq!(read("model"), read("resumed"));
    }
    assert!(printed(fit("model", "0").failure()).contains("is in use"));
    assert!(printed(fit("other", "1").failure()).contains("other data or settings"));

    let graph = r#"
        <urn:a> <https://schema.org/text> "Rosa was born in Graz." . <urn:b> <https://schema.org/text> "Graz is in Peru." .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        <urn:rosa> rdfs:label "Rosa" . <urn:graz> rdfs:label "Graz" . <urn:peru> rdfs:label "Peru" ."#;
    fs::write(folder.path().join("graph.ttl"), graph).unwrap();
    let relweave = Path::new(TRAIN).with_file_name("relweave");
    let facts = printed(
        run(
            &relweave,
            &[
                "enrich",
                "--file",
                "graph.ttl",
                "--model",
                "model",
                "--dry-run",
            ],
        )
        .success(),
    );
    for fact in [
        "<urn:rosa> <WDT/P19> <urn:graz>",
        "<urn:graz> <WDT/P17> <urn:peru>",
        "<urn:rosa> <WDT/P27> <urn:peru>",
    ] {
        assert!(
            facts.contains(&fact.replace("WDT", "http://www.wikidata.org/prop/direct")),
            "{facts}"
        );
    }
}
