use crate::{Desk, figure};
use serde_json::{Value, json};

/// A person's page names a town, and the town's page its country. Half of the people only visited
/// theirs, and every pair also has a path through a page that merely lists the country.
fn write(desk: &Desk) {
    let page = |title: String, sentence: &str, items: [usize; 2]| {
        let words: Vec<&str> = sentence.split(' ').collect();
        let mention =
            |word: usize, item: usize| json!([{"pos": [0, 0, word, word + 1], "Q": item}]);
        json!({"id": 0, "title": title, "tokens": [[words]], "vertexSet": [mention(0, items[0]), mention(words.len() - 2, items[1])]}).to_string() + "\n"
    };
    let mut pages = String::new();
    let mut sets = [Vec::<Value>::new(), Vec::new()];
    for number in 0..80 {
        let [person, town, country] = [
            ["Ida", "Karl", "Rosa"],
            ["Lyon", "Porto", "Graz"],
            ["Peru", "Mali", "Laos"],
        ]
        .map(|names| names[number / 2 % 3]);
        let (verb, relation) = [("was born in", "P27"), ("once flew over", "n/a")][number % 2];
        let [head, bridge, tail] = [1, 2, 3].map(|place| 3 * number + place);
        pages += &page(
            format!("person {number}"),
            &format!("{person} {verb} {town} ."),
            [head, bridge],
        );
        pages += &page(
            format!("town {number}"),
            &format!("{town} is in {country} ."),
            [bridge, tail],
        );
        pages += &page(
            format!("list {number}"),
            &format!("{country} comes before {town} ."),
            [tail, bridge],
        );
        for (far, relation) in [("town", relation), ("list", "n/a")] {
            sets[usize::from(number >= 60)].push(json!([
                format!("Q{head}#Q{tail}"),
                format!("person {number}"),
                format!("{far} {number}"),
                relation
            ]));
        }
    }
    std::fs::create_dir(desk.path("codred")).unwrap();
    desk.write("codred/documents.jsonl", &pages);
    desk.write("codred/train_dataset.json", &json!(sets[0]).to_string());
    desk.write("codred/dev_dataset.json", &json!(sets[1]).to_string());
}

#[test]
fn both_kinds_of_model_learn_codred_and_are_scored_in_both_settings() {
    let desk = Desk::new();
    write(&desk);
    for (model, kind) in [("shared", ""), ("joint", "--joint")] {
        desk.run(&format!("relweave-train fit --codred codred --encoder encoder --rate-scale 20 --epoch-scale 6 --output {model} {kind}"));
        let report = desk.run(&format!(
            "relweave-train evaluate --codred codred --model {model}"
        ));
        assert!(report.contains(&format!("with a {model} encoder")));
        for setting in ["closed setting", "open setting"] {
            let figures = ["AUC", "best F1", "P@500", "P@1000"]
                .map(|column| figure(&report, setting, column));
            assert_eq!(figures, [100.0, 100.0, 2.0, 1.0], "{report}");
        }
    }

    desk.write(
        "graph.ttl",
        r#"<urn:a> <https://schema.org/text> "Karl was born in Graz." . <urn:b> <https://schema.org/text> "Graz is in Laos." .
        <urn:karl> <https://schema.org/name> "Karl" . <urn:graz> <https://schema.org/name> "Graz" . <urn:laos> <https://schema.org/name> "Laos" ."#,
    );
    desk.write(
        "pairs.rq",
        "SELECT * { VALUES (?head ?tail) { (<urn:karl> <urn:laos>) } }",
    );
    let written = desk.run("relweave enrich --file graph.ttl --pairs pairs.rq --model joint");
    for part in [
        "P27",
        "\"Karl was born in Graz.\"",
        "\"Graz is in Laos.\"",
        "bridge <urn:graz>",
    ] {
        assert!(written.contains(part), "{part} in {written}");
    }

    desk.write(
        "codred/dev_dataset.json",
        r#"[["Q1#Q3", "person 0", "nowhere", "P27"]]"#,
    );
    desk.refuses(
        "relweave-train evaluate --codred codred --model joint",
        "the document \"nowhere\"",
    );
}
