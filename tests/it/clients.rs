//! The server under slow, idle and departed clients, and `--endpoint` before a busy server.

use crate::library::prefixed;
use crate::program::{Folder, Server, painters, refuses};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::sleep;
use std::time::{Duration, Instant};

const ENDLESS: &str =
    "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?p }";
const HEALTH: &str = "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n";
const DUMP: &str = "GET /store HTTP/1.1\r\nHost: localhost\r\n\r\n";
/// More bytes than the buffers of a socket hold.
const LARGE: usize = 12 << 20;
/// So that only a client's leaving can stop a query.
const NO_TIMEOUT: [&str; 2] = ["--timeout-s", "3600"];

/// A connection on which `text` has been sent.
fn send(server: &Server, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    stream
        .set_read_timeout(Some(Duration::from_secs(120)))
        .unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

fn head(operation: &str, length: usize) -> String {
    format!(
        "POST /{operation} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/sparql-{operation}\r\nContent-Length: {length}\r\n\r\n"
    )
}

fn post(server: &Server, operation: &str, sparql: &str) -> TcpStream {
    send(server, &(head(operation, sparql.len()) + sparql))
}

/// The head and body of one request or response.
fn message(stream: &TcpStream) -> String {
    let (mut reader, mut text) = (BufReader::new(stream), String::new());
    while !text.ends_with("\r\n\r\n") {
        assert!(reader.read_line(&mut text).unwrap() > 0, "it ended: {text}");
    }
    let length = text
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "));
    let length = length.map_or(0, |length| length.parse().unwrap());
    reader.take(length).read_to_string(&mut text).unwrap();
    text
}

#[track_caller]
fn assert_answers(server: &Server) {
    assert_eq!(server.query("ASK {}"), (200, "true".into()));
    assert_eq!(server.send("GET", "/health", &[], "").0, 200);
}

#[test]
fn slow_and_idle_clients_hold_up_nobody_and_are_closed_cleanly() {
    let folder = Folder::loaded(&format!("<urn:a> <urn:b> '{}' .", "x".repeat(LARGE)));
    let server = folder.serve(&[]);
    let [mut stalled, reading] = [DUMP; 2].map(|request| send(&server, request));
    stalled.peek(&mut [0]).unwrap();
    let whole = message(&reading);
    assert!(whole.len() > LARGE && whole.ends_with("xx\" .\n"));
    let many = |text: &str, count| Vec::from_iter((0..count).map(|_| send(&server, text)));
    let used = send(&server, HEALTH);
    assert!(message(&used).starts_with("HTTP/1.1 200"));
    let silent = many("", 40);
    let in_headers = many("GET /health HTTP/1.1\r\nHo", 40);
    let mut uploads = many(&head("update", 1000), 120);
    // This one takes longer than the idle time, but keeps going.
    let mut steady = send(&server, &head("update", 8 << 16));
    for round in 0..8 {
        assert_answers(&server);
        assert_eq!(server.update("INSERT DATA { ex:a ex:b 1 }").0, 204);
        steady.write_all(&[b' '; 1 << 16]).unwrap();
        if round < 4 {
            uploads
                .iter_mut()
                .for_each(|upload| upload.write_all(b" ").unwrap());
        }
        if round < 7 {
            sleep(Duration::from_secs(5));
        }
    }
    assert!(message(&steady).starts_with("HTTP/1.1 204"));
    for upload in &uploads {
        assert!(message(upload).starts_with("HTTP/1.1 408"));
    }
    for mut idle in silent.iter().chain(&in_headers).chain([&used]) {
        let mut unasked = String::new();
        idle.read_to_string(&mut unasked).unwrap();
        assert_eq!(unasked, "");
    }
    assert!(stalled.read_to_end(&mut Vec::new()).unwrap() < LARGE);
}

#[test]
fn idle_connections_make_room_for_new_ones() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    let started = Instant::now();
    let _idle = Vec::from_iter((0..530).map(|_| send(&server, "")));
    assert_answers(&server);
    assert!(
        started.elapsed() < Duration::from_secs(29),
        "they only timed out"
    );
}

#[test]
fn unfinished_uploads_have_limited_memory_and_hold_up_no_small_request() {
    let folder = Folder::new();
    let server = folder.serve(&["--max-body-mib", "2"]);
    let most = head("update", 2 << 20) + &" ".repeat((1 << 20) + 1);
    let mut uploads = Vec::from_iter((0..128).map(|_| send(&server, &most)));
    let large = " ".repeat(3 << 19);
    // A probe may take the memory of an upload that is still arriving, so each try adds another.
    assert!((0..50).any(|_| {
        uploads.push(send(&server, &most));
        server.update(&large).0 == 503
    }));
    assert_answers(&server);
    drop(uploads);
    assert!((0..50).any(|_| server.update(&large).0 == 204));
}

/// Waits until the number of requests that have a thread passes `test`.
fn wait_for_running(server: &Server, test: fn(usize) -> bool) {
    let running = || {
        let metrics = server.send("GET", "/metrics", &[], "").1;
        let mut lines = metrics.lines();
        let count = lines.find_map(|line| line.strip_prefix("relweave_requests_running "));
        sleep(Duration::from_millis(20));
        count.unwrap().parse().unwrap()
    };
    assert!((0..6000).any(|_| test(running())));
}

#[test]
fn heavy_queries_hold_up_no_small_one_and_stop_when_their_clients_leave() {
    // So many that the queries are left in the middle of their first scan.
    let triples = (0..200_000).map(|n| format!("<urn:a> <urn:b> {n} .\n"));
    let folder = Folder::loaded(&String::from_iter(triples));
    let server = folder.serve(&NO_TIMEOUT);
    let clients = Vec::from_iter((0..200).map(|_| post(&server, "query", ENDLESS)));
    wait_for_running(&server, |count| count >= 16);
    // Each heavy query first has its short try, and a slow machine may say "busy" until then.
    assert!((0..10).any(|_| server.query("ASK {}").0 == 200));
    assert_answers(&server);
    drop(clients);
    assert_answers(&server);
    wait_for_running(&server, |count| count == 0);
}

#[test]
fn waiting_updates_hold_up_no_query_and_stop_when_their_clients_leave() {
    let folder = Folder::loaded(&painters(100));
    let server = folder.serve(&NO_TIMEOUT);
    let update = prefixed(&format!("INSERT {{ ex:a ex:b 1 }} WHERE {{ {ENDLESS} }}"));
    let clients = Vec::from_iter((0..200).map(|_| post(&server, "update", &update)));
    sleep(Duration::from_secs(1));
    assert_answers(&server);
    drop(clients);
    assert_eq!(server.update("INSERT DATA { ex:a ex:b 2 }").0, 204);
    assert_eq!(server.query("SELECT ?n { ex:a ex:b ?n }").1, "n\r\n2\r\n");
}

#[test]
fn a_client_that_is_still_sending_learns_why_it_was_refused() {
    let folder = Folder::new();
    let server = folder.serve(&["--max-body-mib", "1"]);
    let (status, message) = server.update(&" ".repeat(32 << 20));
    assert!(
        status == 413 && message.contains("--max-body-mib"),
        "{message}"
    );
    let mut chunked = send(
        &server,
        &head("update", 0).replace("Content-Length: 0", "Transfer-Encoding: chunked"),
    );
    write!(chunked, "200000\r\n{}\r\n0\r\n\r\n", " ".repeat(2 << 20)).unwrap();
    assert!(self::message(&chunked).starts_with("HTTP/1.1 413"));
}

#[test]
fn a_stopping_server_finishes_what_it_can_and_cancels_the_rest() {
    let folder = Folder::loaded(&painters(100));
    let mut server = folder.serve(&NO_TIMEOUT);
    let update = "INSERT DATA { <urn:a> <urn:b> 1 }";
    let expecting = head("update", update.len()).replace("Host", "Expect: 100-continue\r\nHost");
    let endless = post(&server, "query", ENDLESS);
    let mut begun = send(&server, &expecting);
    assert!(message(&begun).starts_with("HTTP/1.1 100"));
    let mut idle = send(&server, HEALTH);
    message(&idle);
    server.terminate();
    assert_eq!(idle.read(&mut [0]).unwrap(), 0);
    begun.write_all(update.as_bytes()).unwrap();
    assert!(message(&begun).starts_with("HTTP/1.1 204"));
    let cancelled = message(&endless);
    assert!(
        cancelled.starts_with("HTTP/1.1 503") && cancelled.contains("stopping"),
        "{cancelled}"
    );
    assert!(server.child.wait().unwrap().success());
    assert!(
        folder
            .dump()
            .iter()
            .any(|quad| quad.starts_with("<urn:a> <urn:b>"))
    );
}

/// A server that gives these answers in turn, and then is gone.
fn mock(answers: &'static [(&str, &str)]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (head, body) in answers {
            let mut stream = listener.accept().unwrap().0;
            assert!(message(&stream).ends_with("ASK {}"));
            let length = body.len();
            write!(
                stream,
                "HTTP/1.1 {head}\r\nContent-Length: {length}\r\n\r\n{body}"
            )
            .unwrap();
        }
    });
    url
}

#[test]
fn the_commands_try_again_when_the_server_asks_for_it() {
    let folder = Folder::new();
    let busy = mock(&[
        ("503 Busy\r\nRetry-After: 1", "busy"),
        (
            "429 Busy\r\nRetry-After: Sun, 06 Nov 1994 08:49:37 GMT",
            "busy",
        ),
        (
            "200 OK\r\nContent-Type: application/sparql-results+json",
            r#"{"head":{},"boolean":true}"#,
        ),
    ]);
    let ask = |url| ["query", "-q", "ASK {}", "--endpoint", url];
    assert_eq!(folder.ok(&ask(&busy)).trim(), "true");
    let too_slow = mock(&[("503 Stopped", "narrow it")]);
    refuses(&mut folder.command(&ask(&too_slow)), &["narrow it"]);
    let away = mock(&[("503 Away\r\nRetry-After: 86400", "back tomorrow")]);
    refuses(&mut folder.command(&ask(&away)), &["back tomorrow"]);
}

#[test]
fn a_query_that_ran_out_of_time_is_not_to_be_tried_again() {
    let folder = Folder::loaded(&painters(100));
    let server = folder.serve(&["--timeout-s", "1"]);
    let answer = message(&post(&server, "query", ENDLESS));
    assert!(
        answer.starts_with("HTTP/1.1 503") && !answer.contains("retry-after"),
        "{answer}"
    );
}
