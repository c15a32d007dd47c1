//! The log has a span for each job, stage and request, and nothing of a document, query or token.

use crate::library::prefixed;
use crate::program::{Folder, Server, UPDATE, refuses};
use serde_json::Value;
use std::fs::{self, File};
use std::net::TcpListener;
use std::thread::sleep;
use std::time::Duration;

/// Every text, name, query and token here has this word.
const SECRET: &str = "Zanzibar";
const TOKEN: (&str, &str) = ("authorization", "Bearer Zanzibar-token");
const CORPUS: &str = "ex:ida rdfs:label 'Ida Zanzibar' . ex:bergen rdfs:label 'Bergen' .
    ex:note schema:text 'Ida Zanzibar was born in Bergen.' .";
const STAGES: [&str; 8] = [
    "select", "read", "link", "plan", "encode", "reason", "rules", "write",
];

#[track_caller]
fn assert_no_secret(log: &str) {
    // The tokenizer would log lower-case pieces of a word.
    let lower = log.to_lowercase();
    assert!(!lower.contains("zan") && !lower.contains("bergen"), "{log}");
}

#[test]
fn a_command_logs_its_stages_only_when_asked() {
    let folder = Folder::loaded(&prefixed(CORPUS));
    let log = |options: &[&str], filter: &str| {
        let mut command = folder.command(&[&["enrich", "-l", "db"], options].concat());
        let output = command.env("RUST_LOG", filter).output().unwrap();
        assert!(output.status.success() && output.stdout.is_empty());
        String::from_utf8(output.stderr).unwrap()
    };
    let all = log(&[], "trace");
    assert_no_secret(&all);
    let verbose = log(&["--verbose"], "");
    for stage in STAGES {
        let is_logged = |line: &str| line.contains(" job{") && line.contains(&format!(":{stage}"));
        assert!(all.lines().any(is_logged), "{stage}: {all}");
        assert!(verbose.lines().any(is_logged), "{stage}: {verbose}");
    }
    let engine = log(&[], "relweave_engine=info");
    assert!(
        engine.contains(" encode{") && !engine.contains("job{"),
        "{engine}"
    );
    assert!(!log(&[], "").contains("INFO"));
}

#[test]
fn the_server_logs_json_lines_without_texts_queries_or_tokens() {
    // The job's request is malformed, which the server reports when it starts.
    let folder = Folder::loaded(&prefixed(CORPUS));
    let store = oxigraph::store::Store::open(folder.0.path().join("db")).unwrap();
    let request = "<urn:odd> <urn:relweave:request> \"Zanzibar\" <urn:relweave:jobs> .";
    store
        .load_from_slice(oxigraph::io::RdfFormat::NQuads, request)
        .unwrap();
    drop(store);

    let probe = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = probe.local_addr().unwrap().to_string();
    drop(probe);
    let path = folder.0.path().join("log");
    let child = folder
        .command(&[
            "serve",
            "-l",
            "db",
            "--bind",
            &address,
            "--log-format",
            "json",
        ])
        .envs([("RUST_LOG", "trace"), ("RELWEAVE_TOKEN", "Zanzibar-token")])
        .stderr(File::create(&path).unwrap())
        .spawn()
        .unwrap();
    let url = format!("http://{address}");
    let mut server = Server { child, url };
    let read_log = || fs::read_to_string(&path).unwrap();
    let wait_for = |words: &str| {
        let is_logged = |_| {
            sleep(Duration::from_millis(20));
            read_log().contains(words)
        };
        assert!((0..6000).any(is_logged), "{words}: {}", read_log());
    };
    wait_for("listening");

    let query = [TOKEN, ("content-type", "application/sparql-query")];
    let extract = prefixed(
        "SELECT * { SERVICE rw:extract { [] rw:head ?h ; rw:text 'Ida Zanzibar lives in Bergen.' } }",
    );
    let jobs = prefixed(
        "INSERT DATA { GRAPH rw:jobs { <urn:good> a rw:Job . <urn:bad> a rw:Job ; rw:documents 'SELECT Zanzibar' } }",
    );
    let statuses = [
        server.send("POST", "/query", &query, &extract),
        server.send("POST", "/query", &query, "ASK { 'Zanzibar' }"),
        server.send("GET", "/query?query=ASK%7B%7D%23Zanzibar", &[TOKEN], ""),
        server.send("GET", "/query", &[("authorization", "Bearer Zanzibar")], ""),
        server.send("GET", "/query", &[TOKEN, ("sec-fetch-site", SECRET)], ""),
        server.send("GET", "/Zanzibar", &[TOKEN], ""),
        server.send(SECRET, "/query", &[TOKEN], ""),
        server.send("POST", "/update", &[TOKEN, UPDATE], &jobs),
    ]
    .map(|(status, _)| u64::from(status));
    assert_eq!(statuses, [200, 400, 200, 401, 403, 404, 405, 204]);
    wait_for("a job is done");
    wait_for("a job failed");
    server.terminate();
    assert!(server.child.wait().unwrap().success());

    let log = read_log();
    assert_no_secret(&log);
    assert!(log.contains("is no request"), "{log}");
    let lines = Vec::from_iter(log.lines().map(|line| line.parse::<Value>().unwrap()));
    let closed = |name: &'static str| {
        let lines = lines.iter();
        lines.filter(move |line| line["message"] == "close" && line["span"]["name"] == name)
    };
    for (id, status) in (1..).zip(statuses) {
        let is_logged = |line: &Value| line["span"]["id"] == id && line["span"]["status"] == status;
        assert!(closed("request").any(is_logged), "{id}: {log}");
    }
    for stage in STAGES {
        let in_job = |line: &Value| line["spans"][0]["job"] == "<urn:good>";
        assert!(closed(stage).any(in_job), "{stage}: {log}");
    }
    assert!(
        closed("encode").any(|line| line["spans"][0]["id"] == 1),
        "{log}"
    );
}

#[test]
fn a_server_that_cannot_start_says_why_in_json() {
    let folder = Folder::new();
    let mut plain = folder.command(&["serve", "--bind", "no-port"]);
    refuses(&mut plain, &["HOST:PORT"]);
    let output = plain.args(["--log-format", "json"]).output().unwrap();
    let line: Value = serde_json::from_slice(&output.stderr).unwrap();
    assert!(!output.status.success() && line["level"] == "ERROR");
    assert!(line["message"].as_str().unwrap().contains("HOST:PORT"));
}
