use crate::library::{BORN, CORPUS, NAMES, born, prefixed};
use crate::program::{Folder, painters};
use std::collections::HashMap;
use std::io::Write;

fn table(folder: &Folder, query: &[&str]) -> Vec<HashMap<String, String>> {
    let csv = folder.ok(&[&["query", "-l", "db", "--results-format", "csv"], query].concat());
    csv::Reader::from_reader(csv.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

#[test]
fn the_main_job_explains_every_fact_and_touches_nothing_else() {
    let folder = Folder::loaded(CORPUS);
    let before = folder.dump();
    folder.ok(&["enrich", "-l", "db"]);
    let after = folder.dump();
    assert!(
        after
            .iter()
            .filter(|quad| !quad.contains("<urn:relweave:"))
            .eq(&before)
    );

    let key = |row: &HashMap<String, String>| ["s", "p", "o"].map(|column| row[column].clone());
    let [facts, evidence, derivations] =
        ["facts", "evidence", "derivations"].map(|name| table(&folder, &["--stored", name]));
    assert!(facts.len() >= 10 && !derivations.is_empty());
    assert!(facts.iter().all(|fact| {
        evidence
            .iter()
            .chain(&derivations)
            .any(|row| key(row) == key(fact))
    }));
    for row in &evidence {
        let query = format!(
            "SELECT (SUBSTR(?text, {0} + 1, {1} - {0}) AS ?quote) {{ <{2}> schema:text ?text }}",
            row["start"], row["end"], row["document"]
        );
        assert_eq!(table(&folder, &["-q", &query])[0]["quote"], row["quote"]);
    }
    let tree = folder.ok(&[
        "explain",
        "-l",
        "db",
        "http://example.org/Ingrid",
        "wdt:P569",
        "1961-03-14",
    ]);
    assert!(
        tree.starts_with("Ingrid Halvorsen ─date of birth→ 1961-03-14\n└─ confidence")
            && tree.contains("“Ingrid Halvorsen (born"),
        "{tree}"
    );

    folder.ok(&["enrich", "-l", "db"]);
    assert_eq!(folder.dump(), after);
    assert_eq!(folder.ok(&["enrich", "-l", "db", "--dry-run"]), "");
}

#[test]
fn the_stored_queries_answer_questions_of_provenance() {
    let folder = Folder::loaded(CORPUS);
    folder.ok(&["enrich", "-l", "db", "--job", "urn:mine"]);
    let count = |query: &[&str]| table(&folder, &[&["--stored"], query].concat()).len();
    let all = count(&["facts"]);
    assert_eq!(
        [
            count(&["by-job", "--set", "job=urn:mine"]),
            count(&["by-model"]),
            count(&["by-job", "--set", "job=urn:other"])
        ],
        [all, all, 0]
    );
    for part in [
        &["new-facts"][..],
        &["by-document", "--set", "document=http://example.org/review"],
    ] {
        assert!((1..all).contains(&count(part)), "{part:?}");
    }
    let rule = format!(
        "rule={}",
        table(&folder, &["--stored", "derivations"])[0]["rule"]
    );
    assert!((1..all).contains(&count(&["by-rule", "--set", &rule])));
    let why = table(
        &folder,
        &[
            "--stored",
            "why",
            "--set",
            "s=http://example.org/Ingrid",
            "--set",
            "p=wdt:P19",
            "--set",
            "o=http://example.org/Skarvik",
        ],
    );
    assert!(
        why.iter().all(|row| row["job"] == "urn:mine")
            && why
                .iter()
                .any(|row| row["quote"] == "She was born in Skarvik.")
    );
    let across = table(&folder, &["--stored", "cross-document"]);
    assert!(
        across
            .iter()
            .any(|row| row["s"].ends_with("Ingrid") && row["o"].ends_with("Norway")),
        "{across:?}"
    );
}

#[test]
fn threads_and_the_order_of_loading_change_nothing() {
    let (folder, corpus) = (Folder::new(), painters(12) + CORPUS);
    folder.write("a.ttl", &corpus);
    folder.write(
        "b.nq",
        Folder::loaded(&corpus)
            .dump()
            .into_iter()
            .rev()
            .collect::<Vec<_>>()
            .join("\n"),
    );
    let one = folder.ok(&["enrich", "-f", "a.ttl", "--threads", "1"]);
    assert!(one.contains("wdt:P19"));
    assert_eq!(one, folder.ok(&["enrich", "-f", "b.nq", "--threads", "3"]));
}

#[test]
fn files_as_people_save_them_give_the_same_facts() {
    let folder = Folder::new();
    let clean = prefixed(&born());
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(clean.as_bytes()).unwrap();
    folder.write("clean.ttl", &clean);
    folder.write(
        "WINDOWS.TTL",
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
    );
    folder.write(
        "wide.ttl",
        format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>(),
    );
    folder.write("packed.ttl.GZ", gzip.finish().unwrap());
    folder.write("names.ttl", prefixed(NAMES));
    folder.write(
        "a [note].MD",
        format!("\u{feff}{}\r\n", BORN.replace("born ", "born\r\n")),
    );
    let facts = |files: &[&str]| folder.ok(&[&["enrich", "--dry-run", "-f"], files].concat());
    let wanted = facts(&["clean.ttl"]);
    assert!(wanted.contains("P19"));
    for files in [
        &["WINDOWS.TTL"][..],
        &["wide.ttl"],
        &["packed.ttl.GZ"],
        &["names.ttl", "a [note].MD"],
    ] {
        assert_eq!(facts(files), wanted, "{files:?}");
    }
}

#[test]
fn a_corrected_text_file_takes_its_old_facts_along() {
    let folder = Folder::loaded(&prefixed(NAMES));
    folder.ok(&[
        "update",
        "-l",
        "db",
        "-u",
        "INSERT DATA { GRAPH rw:jobs { <urn:live> a rw:Job ; rw:follow true } }",
    ]);
    for (text, found) in [(BORN, true), ("Ida Voss paints.", false)] {
        folder.write("note.txt", text);
        folder.ok(&["load", "-l", "db", "-f", "note.txt"]);
        assert_eq!(
            folder.dump().iter().any(|quad| quad.contains("born in")),
            found
        );
    }
}

#[test]
fn what_a_job_remembers_changes_no_result() {
    let folder = Folder::loaded(CORPUS);
    folder.write(
        "pairs.rq",
        "SELECT * { ?head rdfs:label ?a . ?tail rdfs:label ?b }",
    );
    let enrich = ["enrich", "-l", "db", "--pairs", "pairs.rq"];
    folder.ok(&enrich);
    let edit = "DELETE WHERE { ex:gazetteer schema:text ?old } ; INSERT DATA { ex:gazetteer schema:text 'Skarvik is a town in Norway.' }";
    folder.ok(&["update", "-l", "db", "-u", &prefixed(edit)]);
    folder.ok(&enrich);
    let remembered = folder.dump();
    std::fs::remove_dir_all(folder.0.path().join("db/relweave-memos")).unwrap();
    folder.ok(&enrich);
    assert_eq!(folder.dump(), remembered);
}

#[test]
fn csv_quotes_an_iri_with_a_comma() {
    let folder = Folder::loaded("<http://example.org/Paris,_Texas> <urn:p> 1 .");
    let rows = table(&folder, &["-q", "SELECT ?s ?o { ?s ?p ?o }"]);
    assert_eq!(
        [&rows[0]["s"], &rows[0]["o"]],
        ["http://example.org/Paris,_Texas", "1"]
    );
}
