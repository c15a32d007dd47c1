//! What earlier releases wrote goes on working, and what later ones write is refused.
//! `tests/fixtures/write.py` made the fixtures.

use crate::library::{CORPUS, Graph, prefixed};
use crate::program::{Folder, refuses};
use oxigraph::model::{Literal, NamedNode, Quad};
use oxigraph::store::Store;
use relweave_engine::model::{self, sha256};
use relweave_plugin::format::{FORMAT, check_quad, mark};
use relweave_plugin::terms::rw;
use relweave_plugin::{Job, Relweave};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const RELEASES: [&str; 1] = ["0.1"];
const RUN_AGAIN: &str =
    "INSERT DATA { GRAPH rw:jobs { ex:nightly rw:request rw:Run . ex:asked rw:request rw:Run } }";
/// The manual's step for going back to an older release.
const GO_BACK: &str =
    "DELETE WHERE { GRAPH rw:provenance { ?graph a rw:OutputGraph } GRAPH ?graph { ?s ?p ?o } } ;
  DROP SILENT GRAPH rw:facts ; DROP SILENT GRAPH rw:candidates ; DROP SILENT GRAPH rw:provenance ;
  DELETE WHERE { GRAPH rw:jobs { ?job rw:candidateCount ?count } } ;
  DELETE WHERE { GRAPH rw:jobs { ?job rw:retryCount ?count } }";

fn fixture(release: &str, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/{release}/{name}"))
}

fn recorded(release: &str, name: &str) -> String {
    fs::read_to_string(fixture(release, name)).unwrap()
}

/// At any depth.
fn files(folder: &Path) -> Vec<PathBuf> {
    let below = |path: PathBuf| {
        if path.is_dir() {
            files(&path)
        } else {
            vec![path]
        }
    };
    let entries = folder.read_dir().unwrap();
    entries
        .flat_map(|entry| below(entry.unwrap().path()))
        .collect()
}

/// The release's store as `db`, and its model as `model`. Opening a store changes its files.
fn copy_of(release: &str) -> Folder {
    let folder = Folder::new();
    for (from, to) in [("store", "db"), ("model", "model")] {
        let (from, to) = (fixture(release, from), folder.0.path().join(to));
        for file in files(&from) {
            let copy = to.join(file.strip_prefix(&from).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(file, copy).unwrap();
        }
    }
    folder
}

fn update(folder: &Folder, update: &str) {
    folder.ok(&["update", "-l", "db", "-u", &prefixed(update)]);
}

fn provenance(folder: &Folder) -> Vec<String> {
    let graph = format!("{} .", rw::PROVENANCE);
    let mut quads = folder.dump();
    quads.retain(|quad| quad.ends_with(&graph));
    quads
}

/// Confidences and effects differ a little between processors, and a support is named by its own.
fn supports(folder: &Folder) -> String {
    let query = "SELECT ?job ?s ?p ?o (COUNT(?support) AS ?supports) { GRAPH rw:provenance {
            ?support rw:supports [ rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o ] ; prov:wasGeneratedBy ?run
            OPTIONAL { ?run rw:job ?job }
        } } GROUP BY ?job ?s ?p ?o ORDER BY ?job ?s ?p ?o";
    folder.ok(&["query", "-l", "db", "-q", &prefixed(query)])
}

fn newer_mark() -> Quad {
    Quad {
        object: Literal::from(i64::from(FORMAT + 1)).into(),
        ..mark()
    }
}

fn newer_format() -> String {
    format!("store format {}", FORMAT + 1)
}

#[test]
fn an_old_store_opens_whole_and_gives_its_rows() {
    for release in RELEASES {
        let folder = copy_of(release);
        assert_eq!(
            sha256(folder.dump().join("\n").as_bytes()),
            recorded(release, "quads.sha256").trim()
        );
        for file in files(&fixture(release, "rows")) {
            let name = file.file_stem().unwrap().to_str().unwrap();
            let (rows, old) = (
                folder.ok(&["query", "-l", "db", "--stored", name]),
                fs::read_to_string(&file).unwrap(),
            );
            assert!(old.lines().count() > 1, "{name} has no rows");
            assert_eq!(
                rows.lines().collect::<BTreeSet<_>>(),
                old.lines().collect(),
                "{name}"
            );
        }
        let tree = folder.ok(&["explain", "-l", "db"]);
        assert!(tree.contains("She was born in Skarvik.") && tree.contains("rule: "));
    }
}

#[test]
fn an_old_store_s_jobs_run_again_and_replace_their_support() {
    for release in RELEASES {
        let (folder, fresh) = (copy_of(release), copy_of(release));
        update(&folder, RUN_AGAIN);
        fs::remove_dir_all(fresh.0.path().join("db/relweave-memos")).unwrap();
        update(&fresh, GO_BACK);
        update(&fresh, RUN_AGAIN);
        let rows = supports(&folder);
        assert_eq!(rows, supports(&fresh));
        assert!(rows.contains("nightly") && rows.contains("asked"), "{rows}");
        assert!(
            rows.lines().skip(1).all(|row| row.ends_with("\t1")),
            "{rows}"
        );

        let store = Store::open(folder.0.path().join("db")).unwrap();
        let graph = Graph(Relweave::attach(store));
        graph.check_provenance();
        assert!(
            graph.has("ex:Ingrid wdt:P26 ex:Tomas") && !graph.has("ex:Tomas wdt:P26 ex:Ingrid")
        );
        graph.update(&RUN_AGAIN.replace("rw:Run", "rw:Undo"));
        assert!(graph.facts().into_iter().eq(["ex:Tomas wdt:P27 ex:Norway"]));
    }
}

#[test]
fn an_old_store_keeps_its_format_until_a_job_writes() {
    let folder = copy_of(RELEASES[0]);
    let formats = || {
        let query = "SELECT ?format { GRAPH rw:provenance { ?graph rw:format ?format } }";
        folder.ok(&["query", "-l", "db", "-q", query])
    };
    update(
        &folder,
        "INSERT DATA { GRAPH rw:jobs { ex:nightly rw:request rw:Cancel } }",
    );
    assert_eq!(formats(), "?format\n1\n");
    folder.ok(&["enrich", "-l", "db", "--job", "urn:new"]);
    assert_eq!(formats(), format!("?format\n{FORMAT}\n"));

    assert!(include_str!("../../docs/install.md").contains(GO_BACK));
    update(&folder, GO_BACK);
    assert_eq!(formats(), "?format\n1\n");
    assert!(!folder.dump().concat().contains("relweave:candidate"));
}

#[test]
fn an_old_model_gives_its_facts() {
    let facts = |table: &str| -> BTreeMap<String, f32> {
        let rows = table.lines().skip(1).map(|row| {
            let (fact, confidence) = row.rsplit_once('\t').unwrap();
            (fact.into(), confidence.parse().unwrap())
        });
        rows.collect()
    };
    for release in RELEASES {
        let folder = Folder::loaded(&recorded(release, "model-input.ttl"));
        let model = fixture(release, "model");
        folder.ok(&["enrich", "-l", "db", "--model", model.to_str().unwrap()]);
        let (new, old) = (
            facts(&folder.ok(&["query", "-l", "db", "--stored", "facts"])),
            facts(&recorded(release, "model-facts.tsv")),
        );
        assert!(!old.is_empty() && new.keys().eq(old.keys()), "{new:?}");
        // int8 products round differently on different processors.
        let is_close = |(fact, confidence): (_, &f32)| (confidence - old[fact]).abs() < 0.03;
        assert!(new.iter().all(is_close), "{new:?}");
    }
}

#[test]
fn memos_of_another_layout_are_done_without() {
    let run_with = |memo: &dyn Fn(&Path)| {
        let folder = copy_of(RELEASES[0]);
        let memos = files(&folder.0.path().join("db/relweave-memos"));
        assert!(memos.len() > 2);
        memos.iter().for_each(|file| memo(file));
        update(&folder, RUN_AGAIN);
        provenance(&folder)
    };
    let without = run_with(&|file| fs::remove_file(file).unwrap());
    // A sound checksum before no fields, before a vast count, and before other fields.
    for body in [&[][..], &[0xff, 0xff, 0xff, 0xff, 0xff, 0x7f], &[1; 400]] {
        let hash = sha256(body);
        let checksum = (0..32).map(|at| u8::from_str_radix(&hash[2 * at..][..2], 16).unwrap());
        let bytes = [&checksum.collect::<Vec<_>>(), body].concat();
        // Windows are looked up by a hash of the version, so those of another are never opened.
        let replace = |file: &Path| {
            fs::remove_file(file).unwrap();
            let name = if file.ends_with("scores") {
                "scores"
            } else {
                &hash[..32]
            };
            fs::write(file.with_file_name(name), &bytes).unwrap();
        };
        assert!(run_with(&replace) == without);
    }
}

#[test]
fn a_newer_model_is_refused() {
    let folder = copy_of(RELEASES[0]);
    let (before, newer) = (folder.dump(), model::FORMAT + 1);
    folder.write("model/manifest.json", format!(r#"{{"format": {newer}}}"#));
    refuses(
        &mut folder.command(&["enrich", "-l", "db", "--model", "model"]),
        &[&format!("model has format {newer}"), "Upgrade relweave"],
    );
    assert!(folder.dump() == before);
}

#[test]
fn a_newer_store_is_refused_but_gives_up_its_data() {
    let folder = copy_of(RELEASES[0]);
    let store = Store::open(folder.0.path().join("db")).unwrap();
    store.insert(&newer_mark()).unwrap();
    drop(store);
    folder.write("more.ttl", "<urn:a> <urn:b> <urn:c> .");
    let before = folder.dump();
    let [job, verdict, question] = [
        RUN_AGAIN,
        "CLEAR GRAPH rw:review",
        "SELECT * { SERVICE rw:extract { [] rw:head ex:Ingrid ; rw:tail ?tail } }",
    ]
    .map(prefixed);
    for command in [
        &["enrich"][..],
        &["enrich", "--dry-run"],
        &["explain"],
        &["load", "-f", "more.ttl"],
        &["update", "-u", &job],
        &["update", "-u", &verdict],
        &["query", "-q", &question],
    ] {
        refuses(
            &mut folder.command(&[command, &["-l", "db"]].concat()),
            &[&newer_format(), "Upgrade relweave"],
        );
    }
    assert!(folder.dump() == before && before.contains(&format!("{} .", newer_mark())));
    folder.ok(&["backup", "-l", "db", "-d", "copy"]);
    let facts = folder.ok(&["query", "-l", "copy", "--stored", "facts"]);
    assert_eq!(facts, recorded(RELEASES[0], "rows/facts.tsv"));

    // The way back to an older release.
    update(&folder, GO_BACK);
    update(&folder, RUN_AGAIN);
    assert!(provenance(&folder).contains(&format!("{} .", mark())));
}

#[test]
fn newer_provenance_is_not_taken_in() {
    let folder = Folder::loaded(CORPUS);
    let (before, quad) = (folder.dump(), format!("{} .", newer_mark()));
    folder.write("newer.nq", &quad);
    refuses(
        &mut folder.command(&["enrich", "-f", "corpus.ttl", "newer.nq"]),
        &[&newer_format()],
    );
    refuses(
        &mut folder.command(&["load", "-l", "db", "-f", "newer.nq"]),
        &[&newer_format()],
    );
    let server = folder.serve(&[]);
    let headers = [("content-type", "application/n-quads")];
    let (status, message) = server.send("POST", "/store", &headers, &quad);
    assert!(
        status == 409 && message.contains(&newer_format()),
        "{message}"
    );
    drop(server);
    assert!(folder.dump() == before);

    let elsewhere = Quad {
        graph_name: NamedNode::new("urn:mine").unwrap().into(),
        ..newer_mark()
    };
    assert!(check_quad(&newer_mark()).is_err());
    assert!(check_quad(&mark()).is_ok() && check_quad(&elsewhere).is_ok());
}

#[test]
fn the_mark_travels_with_provenance_and_outputs_merge() {
    let folder = Folder::loaded(CORPUS);
    let marks = |quads: &[String]| -> Vec<String> {
        let is_mark = |quad: &&String| quad.contains(rw::FORMAT.as_str());
        quads.iter().filter(is_mark).cloned().collect()
    };
    let one = [format!("{} .", mark())];
    assert!(marks(&folder.dump()).is_empty());
    for (job, file) in [("urn:a", "a.nq"), ("urn:b", "b.nq")] {
        folder.ok(&["enrich", "-f", "corpus.ttl", "--job", job, "-o", file]);
        let output = fs::read_to_string(folder.0.path().join(file)).unwrap();
        assert!(output.lines().any(|quad| quad == one[0]));
    }
    folder.ok(&["load", "-l", "db", "-f", "a.nq", "b.nq"]);
    assert_eq!(marks(&folder.dump()), one);

    // An acceptance is provenance too, and the mark goes with the last of it.
    let graph = Graph::new("");
    let marked = || graph.0.store().contains(&mark()).unwrap();
    graph.run(Job::default());
    assert!(!marked());
    graph.verdict("ex:Ida wdt:P19 ex:Bergen", "Accepted");
    assert!(marked());
    graph.update("CLEAR GRAPH rw:review");
    assert!(!marked());
}
