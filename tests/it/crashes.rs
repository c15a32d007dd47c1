//! Processes that are killed. `RELWEAVE_TEST_KILLS` sets how often a server is, during a job.

use crate::library::Graph;
use crate::program::{Folder, Server, UPDATE, painters, refuses};
use oxigraph::store::Store;
use relweave_plugin::Relweave;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener};
use std::process::Command;
use std::time::{Duration, Instant};

const DONE: &str = "GRAPH rw:jobs { ex:job rw:status rw:Done }";

fn open(folder: &Folder) -> Graph {
    Graph(Relweave::attach(
        Store::open(folder.0.path().join("db")).unwrap(),
    ))
}

#[test]
fn what_a_kill_left_is_swept_at_the_next_start() {
    let folder = Folder::loaded("<urn:a> <urn:b> 1 .");
    let path = |name: &str| folder.0.path().join("db").join(name);
    std::fs::create_dir(path("relweave-scratch-x")).unwrap();
    let names = ["bulk-123.sst", "relweave-scratch-x/1.sst", "bulk-mine.sst"];
    for name in names {
        std::fs::write(path(name), "text").unwrap();
    }
    assert_eq!(folder.dump().len(), 1);
    assert_eq!(names.map(|name| path(name).exists()), [false, false, true]);
}

#[test]
fn kills_lose_no_update_and_leave_no_fact_without_provenance() {
    let kills: u64 = std::env::var("RELWEAVE_TEST_KILLS").map_or(6, |kills| kills.parse().unwrap());
    let clean = Folder::loaded(&painters(400));
    let folder = Folder::loaded(&painters(400));
    let started = Instant::now();
    clean.ok(&["enrich", "-l", "db", "--job", "http://example.org/job"]);
    let span = started.elapsed() / 2;
    let mut acknowledged = Vec::new();
    for kill in 0..kills {
        let server = folder.serve(&[]);
        // Each vocabulary replaces the last one's facts, so kills fall in additions and in removals.
        let vocabulary = ["schema", "wikidata"][kill as usize / 2 % 2];
        let start = format!(
            "DELETE WHERE {{ GRAPH rw:jobs {{ ex:job rw:vocabulary ?old }} }} ; INSERT DATA {{ GRAPH rw:jobs {{ ex:job a rw:Job ; rw:vocabulary '{vocabulary}' ; rw:request rw:Run }} }}"
        );
        assert_eq!(server.update(&start).0, 204);
        let url = server.url.clone();
        let writer = std::thread::spawn(move || {
            let write = |value: &u64| {
                Server::try_send(
                    &url,
                    "POST",
                    "/update",
                    &[UPDATE],
                    &format!("INSERT DATA {{ <urn:log> <urn:has> {value} }}"),
                )
            };
            (kill * 100_000..)
                .take_while(|value| write(value).is_some_and(|(status, _)| status == 204))
                .collect::<Vec<_>>()
        });
        let share = BuildHasherDefault::<DefaultHasher>::default().hash_one(kill) % 1000;
        std::thread::sleep(Duration::from_millis(20) + span * share as u32 / 500);
        drop(server);
        acknowledged.extend(writer.join().unwrap());
        let graph = open(&folder);
        graph.check_provenance();
        let logged = graph.rows("SELECT ?value { <urn:log> <urn:has> ?value }");
        assert!(
            acknowledged
                .iter()
                .all(|value| logged.contains(&value.to_string()))
        );
    }
    open(&folder).0.update("DELETE WHERE { GRAPH rw:jobs { ?job rw:vocabulary ?old } } ; INSERT DATA { GRAPH rw:jobs { <http://example.org/job> rw:request rw:Run } }").unwrap();
    // The request was made before this server started.
    folder.serve(&[]).wait_until(DONE);
    let provenance = "SELECT * { GRAPH rw:provenance { ?s ?p ?o } }";
    assert_eq!(open(&folder).facts(), open(&clean).facts());
    assert!(open(&folder).rows(provenance) == open(&clean).rows(provenance));
}

/// The system kills a process that writes past its limit on the size of a file.
#[test]
fn a_load_that_is_killed_leaves_neither_its_triples_nor_its_texts() {
    let hash = |number| BuildHasherDefault::<DefaultHasher>::default().hash_one(number);
    let long = String::from_iter((0..200_000).map(|number| format!("{:x} ", hash(number))));
    for is_correction in [false, true] {
        let folder = Folder::loaded("<urn:a> <urn:b> 1 .");
        if is_correction {
            folder.write("note.txt", "The first draft.");
            folder.ok(&["load", "-l", "db", "-f", "note.txt"]);
        }
        let before = folder.dump();
        folder.write("more.ttl", "<urn:a> <urn:b> 2 .");
        folder.write("note.txt", &long);
        let load = ["load", "-l", "db", "-f", "more.ttl", "note.txt"];
        let killed = Command::new("sh")
            .current_dir(&folder.0)
            .args(["-c", r#"ulimit -c 0; ulimit -f 1000; exec "$0" "$@""#])
            .arg(env!("CARGO_BIN_EXE_relweave"))
            .args(load)
            .status();
        assert_eq!(killed.unwrap().code(), None);
        assert_eq!(folder.dump(), before);
        folder.ok(&load);
        let after = folder.dump();
        assert!(after.len() == 3 && after.iter().all(|quad| !quad.contains("draft")));
    }
}

#[test]
fn an_update_whose_server_goes_away_says_that_its_outcome_is_unknown() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    // It answers the question for its jobs, and hangs up on the update.
    let server = std::thread::spawn(move || {
        let jobs = "HTTP/1.1 200 OK\r\ncontent-type: text/tab-separated-values\r\ncontent-length: 5\r\n\r\n?job\n";
        for answer in [jobs, ""] {
            let (mut client, _) = listener.accept().unwrap();
            assert!(client.read(&mut [0; 4096]).unwrap() > 0);
            client.write_all(answer.as_bytes()).unwrap();
            client.shutdown(Shutdown::Write).unwrap();
            _ = client.read_to_end(&mut Vec::new());
        }
    });
    let folder = Folder::new();
    let mut update = folder.command(&["update", "--endpoint", &address, "-u", "CLEAR ALL"]);
    refuses(&mut update, &["outcome is unknown"]);
    server.join().unwrap();
}
