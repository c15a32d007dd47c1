//! Bad input gets one clear message, and changes nothing.

use crate::library::{CORPUS, prefixed};
use crate::program::{Folder, refuses};
use std::fs;

#[test]
fn malformed_files_and_sparql() {
    let folder = Folder::loaded(CORPUS);
    let before = folder.dump();
    folder.write("good.ttl", "<urn:a> <urn:b> <urn:c> .");
    folder.write("bad.ttl", "<urn:a> <urn:b> <urn:d> .\n<urn:a> <urn:b> .");
    folder.write("latin.txt", b"fine\nTroms\xf8");
    folder.write("bad.rq", "SELECT ?head ?tail\nWHERE { ?head ?p }");
    folder.write("wrong.rq", "SELECT ?head { ?head ?p ?o }");
    for (arguments, words) in [
        (
            &["load", "-l", "db", "-f", "good.ttl", "bad.ttl"][..],
            &["bad.ttl", "line 2"][..],
        ),
        (
            &["load", "-l", "new", "-f", "latin.txt"],
            &["latin.txt", "line 2", "UTF-8"],
        ),
        (&["load", "-l", "db", "-f", "absent.ttl"], &["absent.ttl"]),
        (&["load", "-l", ".", "-f", "good.ttl"], &["not a store"]),
        (
            &["query", "-l", "db", "--query-file", "bad.rq"],
            &["bad.rq", "2:"],
        ),
        (&["query", "-l", "absent", "-q", "ASK {}"], &["no store"]),
        (
            &[
                "update",
                "-l",
                "db",
                "-u",
                "INSERT DATA { <urn:a> <urn:b> 1 } ; LOAD <urn:x>",
            ],
            &["fetches no address"],
        ),
        (
            &["enrich", "-l", "db", "--pairs", "bad.rq"],
            &["bad.rq", "2:"],
        ),
        (
            &["enrich", "-l", "db", "--pairs", "wrong.rq"],
            &["must bind ?tail"],
        ),
        (
            &["enrich", "-l", "db", "--min-confidence", "80"],
            &["0 to 1"],
        ),
        (
            &["enrich", "-l", "db", "--from-graph", "urn:absent"],
            &["urn:absent"],
        ),
        (
            &["enrich", "-f", "corpus.ttl", "-o", "corpus.ttl"],
            &["overwrite"],
        ),
        (
            &["explain", "-l", "db", "urn:a", "urn:b", "urn:c"],
            &["no fact"],
        ),
    ] {
        refuses(&mut folder.command(arguments), words);
    }
    assert_eq!(folder.dump(), before);
    assert!(!folder.0.path().join("new").exists());
}

#[test]
fn a_damaged_or_newer_model() {
    let folder = Folder::loaded(CORPUS);
    let model = folder.0.path().join("model");
    fs::create_dir(&model).unwrap();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/models/default"))
        .unwrap()
        .map(Result::unwrap)
    {
        fs::copy(file.path(), model.join(file.file_name())).unwrap();
    }
    let mut enrich = folder.command(&["enrich", "-l", "db", "--model", "model"]);
    folder.write("model/local.onnx", "cut short");
    refuses(&mut enrich, &["local.onnx", "damaged"]);
    folder.write("model/manifest.json", r#"{"format": 99}"#);
    refuses(&mut enrich, &["format 99", "Upgrade"]);
    fs::remove_file(model.join("manifest.json")).unwrap();
    refuses(&mut enrich, &["manifest.json"]);
}

#[test]
fn a_missing_runtime_or_gpu() {
    let folder = Folder::loaded(CORPUS);
    let enrich = || folder.command(&["enrich", "-l", "db"]);
    refuses(
        enrich()
            .env_remove("ORT_DYLIB_PATH")
            .env("HOME", folder.0.path())
            .env_remove("XDG_CACHE_HOME"),
        &["relweave setup"],
    );
    refuses(
        enrich().env("ORT_DYLIB_PATH", folder.0.path().join("corpus.ttl")),
        &["corpus.ttl", "ORT_DYLIB_PATH"],
    );
    refuses(
        enrich()
            .args(["--device", "cuda"])
            .env("CUDA_VISIBLE_DEVICES", ""),
        &["CUDA does not work", "--device cpu"],
    );
}

#[test]
fn a_locked_store() {
    let folder = Folder::loaded(CORPUS);
    let _holder = oxigraph::store::Store::open(folder.0.path().join("db")).unwrap();
    refuses(
        &mut folder.command(&["query", "-l", "db", "-q", "ASK {}"]),
        &["another process", "--endpoint"],
    );
}

#[test]
fn a_malformed_verdict_loads_nothing() {
    let folder = Folder::loaded(CORPUS);
    let before = folder.dump();
    folder.write(
        "more.trig",
        prefixed(
            "ex:a ex:b ex:c . rw:review { ex:no rdf:subject ex:Ingrid ; rw:verdict rw:Rejected }",
        ),
    );
    for command in [&["load", "-l", "db"][..], &["enrich"]] {
        let arguments = [command, &["-f", "corpus.ttl", "more.trig"]].concat();
        refuses(
            &mut folder.command(&arguments),
            &["verdict <http://example.org/no>"],
        );
    }
    assert_eq!(folder.dump(), before);
}

#[test]
fn an_undeclared_prefix_is_named_as_such() {
    let folder = Folder::loaded(CORPUS);
    let mut query = folder.command(&["query", "-l", "db", "--query", "ASK { ?s ?p unknown:name }"]);
    refuses(&mut query, &["1:", "add a PREFIX line"]);
    assert!(query.output().unwrap().stderr.len() < 200);
}

#[test]
fn a_folder_is_loaded_only_if_a_cluster_has_finished_it() {
    let folder = Folder::new();
    folder.write("part-00000.nq", "<urn:a> <urn:b> <urn:c> .");
    let load = ["load", "-l", "db", "-f", "."];
    refuses(&mut folder.command(&load), &["finished"]);
    folder.write("_SUCCESS", "");
    folder.ok(&load);
    assert_eq!(folder.dump(), ["<urn:a> <urn:b> <urn:c> ."]);
}
