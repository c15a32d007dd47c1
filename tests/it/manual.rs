//! The manual is true: its commands run and print what it shows, its links lead somewhere, and its
//! vocabulary is the code's. The trainer's tests follow docs/retraining.md.

mod page;

use crate::library::CORPUS;
use crate::program::{Folder, refuses};
use oxigraph::io::{RdfFormat, RdfParser};
use oxigraph::model::vocab::{rdf, rdfs};
use oxigraph::model::{Graph, NamedNode, Triple};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(file: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(file)).unwrap()
}

fn follow(page: &str) -> page::Reader {
    let programs = Path::new(env!("CARGO_BIN_EXE_relweave")).parent().unwrap();
    page::Reader::follow(root(), page, programs)
}

#[test]
fn the_readme_runs() {
    assert!(follow("README.md").outputs.concat().contains("└─ rule: "));
}

#[test]
fn the_page_on_batches_runs() {
    let reader = follow("docs/enrich.md");
    for file in ["facts.ttl", "facts.trig"] {
        let written = read(reader.folder.path().join(file));
        assert!(written.contains("wdt:P19"), "{file}: {written}");
    }
}

#[test]
fn the_page_on_logging_runs() {
    follow("docs/logging.md");
}

#[test]
fn the_page_on_files_runs() {
    follow("docs/files.md");
}

#[test]
fn the_page_on_relations_runs() {
    assert!(follow("docs/relations.md").outputs[0].contains("studied at Skarvik University"));
}

#[test]
fn the_page_on_jobs_runs() {
    let reader = follow("docs/jobs.md");
    let folder = Folder::new();
    let store = reader.folder.path().join("db");
    let explain = ["explain", "-l", store.to_str().unwrap(), "Ingrid Halvorsen"];
    let rejected = [&explain[..], &["wdt:P27", "Nordland"]].concat();
    refuses(
        &mut folder.command(&rejected),
        &["was rejected", "rw:review"],
    );
}

#[test]
fn the_page_on_provenance_runs_and_lists_every_stored_query() {
    follow("docs/provenance.md");
    let page = read("docs/provenance.md");
    for file in fs::read_dir(root().join("queries")).unwrap() {
        let path = file.unwrap().path();
        let name = path.file_stem().unwrap().display();
        assert!(page.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn explain_takes_names_and_parts_of_a_fact() {
    let folder = Folder::loaded(CORPUS);
    folder.ok(&["enrich", "-l", "db"]);
    let explain = |fact: &[&str]| folder.ok(&[&["explain", "-l", "db"], fact].concat());
    let (ingrid, skarvik) = ("http://example.org/Ingrid", "http://example.org/Skarvik");
    let born = explain(&[ingrid, "wdt:P19", skarvik]);
    assert_eq!(
        explain(&["Ingrid Halvorsen", "place of birth", "Skarvik"]),
        born
    );
    assert_eq!(explain(&[ingrid, "wdt:P19"]), born);
    let all = explain(&["Ingrid Halvorsen"]);
    assert!(
        all.contains(&born) && all.contains("─date of birth→"),
        "{all}"
    );
    assert!(
        all.split("\n\n")
            .all(|tree| tree.starts_with("Ingrid Halvorsen ─"))
    );

    for (fact, words) in [
        (&["Ingrid Nobody"][..], "neither an IRI nor a name"),
        (&[ingrid, "wdt:P20"], "no fact"),
        (&[ingrid, "wdt:P19", "Bergen"], "the subject alone"),
    ] {
        let arguments = [&["explain", "-l", "db"], fact].concat();
        refuses(&mut folder.command(&arguments), &[words]);
    }
}

#[test]
fn a_slip_in_an_example_is_named() {
    let folder = Folder::loaded(CORPUS);
    let query = [
        "query",
        "-l",
        "db",
        "--stored",
        "why",
        "--set",
        "subject=urn:a",
    ];
    refuses(&mut folder.command(&query), &["--set takes o, p, s"]);

    let stray = [
        "update",
        "-l",
        "db",
        "-u",
        "INSERT DATA { <urn:job> a rw:Job }",
    ];
    let log = String::from_utf8(folder.command(&stray).output().unwrap().stderr).unwrap();
    assert!(
        log.starts_with("warning: a job") && log.contains("GRAPH rw:jobs"),
        "{log}"
    );
}

/// The local names in the `rw` table of terms.rs.
fn terms_in_code() -> BTreeSet<String> {
    let code = read("plugin/src/terms.rs");
    let (_, table) = code.split_once("\"urn:relweave:\",").unwrap();
    let (table, _) = table.split_once("\n);").unwrap();
    let names = table
        .lines()
        .filter_map(|line| line.split_once(" = \"")?.1.strip_suffix("\","));
    names
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}

#[test]
fn the_vocabulary_describes_exactly_the_terms_in_the_code() {
    let turtle = read("docs/vocabulary.ttl");
    let parser = RdfParser::from_format(RdfFormat::Turtle).for_slice(&turtle);
    let graph: Graph = parser.map(|quad| Triple::from(quad.unwrap())).collect();
    let terms = graph.iter().flat_map(|triple| {
        [
            triple.subject.to_string(),
            triple.predicate.to_string(),
            triple.object.to_string(),
        ]
    });
    let used: BTreeSet<String> = terms
        .filter_map(|term| {
            Some(
                term.strip_prefix("<urn:relweave:")?
                    .strip_suffix('>')?
                    .into(),
            )
        })
        .filter(|name: &String| !name.is_empty())
        .collect();
    let in_code = terms_in_code();
    let odd: Vec<_> = used.symmetric_difference(&in_code).collect();
    assert!(odd.is_empty(), "in only one of the two: {odd:?}");

    let page = read("docs/vocabulary.md") + &read("docs/jobs.md");
    let words: BTreeSet<&str> = page
        .split(|c: char| !c.is_alphanumeric() && c != ':')
        .collect();
    for name in in_code {
        let term = NamedNode::new(format!("urn:relweave:{name}")).unwrap();
        for property in [rdf::TYPE, rdfs::LABEL, rdfs::COMMENT] {
            let value = graph.object_for_subject_predicate(&term, property);
            assert!(value.is_some(), "{term} has no {property}");
        }
        assert!(words.contains(&*format!("rw:{name}")), "no page has {term}");
    }
}

fn markdown_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), entry.file_name().into_string().unwrap());
        let is_ours = !name.starts_with('.')
            && !["target", "dist", "node_modules", "shared"].contains(&&*name);
        if is_ours && entry.file_type().unwrap().is_dir() {
            files.extend(markdown_files(&path));
        } else if name.ends_with(".md") {
            files.push(path);
        }
    }
    files
}

/// Without its blocks of code.
fn prose(file: &Path) -> String {
    read(file).split("```").step_by(2).collect()
}

/// As GitHub makes them from headings.
fn anchors(file: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        let kept = words.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        kept.replace(' ', "-")
    };
    let text = prose(file);
    text.lines()
        .filter(|line| line.starts_with('#'))
        .map(anchor)
        .collect()
}

#[test]
fn every_relative_link_leads_somewhere() {
    let (mut count, mut broken) = (0, Vec::new());
    for file in markdown_files(root()) {
        let text: String = prose(&file).split('`').step_by(2).collect();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains(':')) {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match path {
                "" => file.clone(),
                path => file.parent().unwrap().join(path),
            };
            count += 1;
            if !target.exists() || !(anchor.is_empty() || anchors(&target).contains(&anchor.into()))
            {
                broken.push(format!("{}: {link}", file.display()));
            }
        }
    }
    assert!(count > 0 && broken.is_empty(), "{broken:#?}");
}
