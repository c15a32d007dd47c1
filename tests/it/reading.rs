//! Holds the built-in model, under default options, to texts that were written for this test.

use crate::program::Folder;
use std::collections::BTreeSet;

const NAMES: &str = "Ailsa Drummond, Kofi Ansah, Teodora Marin, Ruben Lasker, Mei Tanabe, Dundee, Kumasi, Cluj, \
    Haifa, Sendai, Romania, Japan, Peru, Finland, Varnamo Pumps, Tessaly Foods, Lohtaja, \
    Ostrobothnia, Huarmey, Ancash, Kestrel Award";

/// The facts of some documents, each as `subject property object` with names and bare values.
fn facts(documents: &[&str]) -> BTreeSet<String> {
    let names = NAMES
        .split(", ")
        .map(|name| format!("<urn:{}> rdfs:label {name:?} .\n", name.replace(' ', "_")));
    let texts = (0..)
        .zip(documents)
        .map(|(number, text)| format!("<urn:text:{number}> schema:text {text:?} .\n"));
    let prefixes = "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix schema: <https://schema.org/> .\n";
    let folder = Folder::loaded(&format!(
        "{prefixes}{}",
        String::from_iter(names.chain(texts))
    ));
    folder.ok(&["enrich", "-l", "db"]);
    let query = r#"SELECT (CONCAT(STR(?s), " ", STRAFTER(STR(?p), "direct/"), " ", STR(?o)) AS ?fact)
        { GRAPH rw:facts { ?s ?p ?o } }"#;
    let rows = folder.ok(&[
        "query",
        "-l",
        "db",
        "--query",
        query,
        "--results-format",
        "csv",
    ]);
    let rows = rows.lines().skip(1);
    rows.map(|row| row.replace("urn:", "").replace('_', " "))
        .collect()
}

#[track_caller]
fn assert_reads(documents: &[&str], wanted: &[&str], unrelated: &[[&str; 2]]) {
    let facts = facts(documents);
    for fact in wanted {
        assert!(facts.contains(*fact), "{fact} is not among {facts:#?}");
    }
    for fact in &facts {
        let joins = |ends: &[&str; 2]| ends.iter().all(|end| fact.contains(end));
        assert!(!unrelated.iter().any(joins), "{fact}");
    }
}

#[test]
fn each_line_of_a_list_keeps_its_own_facts() {
    let people = [
        ("Ailsa Drummond", "Dundee", 1962),
        ("Kofi Ansah", "Kumasi", 1975),
        ("Teodora Marin", "Cluj", 1981),
        ("Ruben Lasker", "Haifa", 1958),
        ("Mei Tanabe", "Sendai", 1990),
    ];
    let wanted = people.map(|(name, town, year)| {
        [
            format!("{name} P19 {town}"),
            format!("{name} P569 {year}-06-09"),
        ]
    });
    for between in [". ", ".\n", "\n", "\r\n- "] {
        let lines =
            people.map(|(name, town, year)| format!("{name} was born in {town} on 9 June {year}"));
        assert_eq!(
            facts(&[&lines.join(between)]),
            BTreeSet::from_iter(wanted.concat()),
            "{between:?}"
        );
    }
}

#[test]
fn two_subjects_of_one_text_are_kept_apart() {
    assert_reads(
        &[
            "Varnamo Pumps was founded by Kofi Ansah in 1994. Its rival Tessaly Foods was founded in 2003 by Mei Tanabe.",
        ],
        &[
            "Varnamo Pumps P112 Kofi Ansah",
            "Tessaly Foods P112 Mei Tanabe",
        ],
        &[
            ["Varnamo Pumps", "Mei Tanabe"],
            ["Varnamo Pumps", "2003"],
            ["Tessaly Foods", "Kofi Ansah"],
            ["Tessaly Foods", "1994"],
        ],
    );
}

#[test]
fn two_documents_that_add_up_give_a_fact() {
    assert_reads(
        &[
            "Lohtaja is a village in Ostrobothnia.",
            "Ostrobothnia is a region of Finland.",
        ],
        &["Lohtaja P17 Finland"],
        &[],
    );
}

#[test]
fn two_documents_that_only_share_a_name_give_none() {
    assert_reads(
        &[
            "Huarmey is a town in Ancash. Its library received the Kestrel Award.",
            "Teodora Marin is a poet from Romania. She was born in Cluj, and won the Kestrel Award in 2011.",
        ],
        &["Huarmey P131 Ancash", "Teodora Marin P19 Cluj"],
        &[
            ["Huarmey", "Romania"],
            ["Ancash", "Romania"],
            ["Teodora Marin", "Ancash"],
            ["Teodora Marin", "Huarmey"],
        ],
    );
}

#[test]
fn what_is_only_near_a_fact_is_not_one() {
    assert_reads(
        &[
            "Ruben Lasker gave a lecture in Japan, where he met Ailsa Drummond.",
            "Tessaly Foods commented on the drought in Peru.",
            "Kofi Ansah never married Mei Tanabe.",
        ],
        &[],
        &[
            ["Ruben Lasker", "Japan"],
            ["Ailsa Drummond", "Japan"],
            ["Ruben Lasker", "Ailsa Drummond"],
            ["Tessaly Foods", "Peru"],
            ["Kofi Ansah", "Mei Tanabe"],
        ],
    );
}
