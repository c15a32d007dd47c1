use crate::library::{BIRTH, born, prefixed};
use crate::program::{Folder, UPDATE, painters, refuses};
use std::io::{Read, Write};

const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");
const TURTLE: (&str, &str) = ("content-type", "text/turtle");

#[test]
fn the_sparql_protocol() {
    let folder = Folder::loaded("<urn:a> <urn:b> 1 .");
    let server = folder.serve(&[]);
    let get = |path: &str, accept: &str| server.send("GET", path, &[("accept", accept)], "");
    assert_eq!(
        get("/query?query=ASK%7B%7D", "*/*").1,
        r#"{"head":{},"boolean":true}"#
    );
    assert!(
        get(
            "/sparql?query=ASK%7B%7D",
            "text/csv;q=0.1, application/sparql-results+xml"
        )
        .1
        .contains("<boolean>")
    );
    assert!(get("/sparql", "text/turtle").1.contains("SPARQL11Update"));
    assert_eq!(
        server
            .send(
                "POST",
                "/sparql",
                &[FORM],
                "update=INSERT+DATA+%7BGRAPH+%3Curn:g%3E+%7B%3Curn:a%3E+%3Curn:b%3E+2%7D%7D"
            )
            .0,
        204
    );
    assert_eq!(
        get(
            "/query?default-graph-uri=urn:g&query=SELECT+?o+%7B?s+?p+?o%7D",
            "text/csv"
        )
        .1,
        "o\r\n2\r\n"
    );
    for (path, accept, status) in [
        ("/query?query=ASK%7B%7D", "image/png", 406),
        ("/query?query=nonsense", "*/*", 400),
        ("/update?update=CLEAR+ALL", "*/*", 400),
        ("/absent", "*/*", 404),
        ("/health", "*/*", 200),
    ] {
        assert_eq!(get(path, accept).0, status, "{path}");
    }
    assert!(
        get("/metrics", "*/*")
            .1
            .contains(r#"relweave_requests_total{route="/query",status="406"} 1"#)
    );
}

#[test]
fn any_standard_way_to_ask_is_answered() {
    let folder = Folder::loaded("<urn:a> <urn:b> 1 .");
    let server = folder.serve(&[]);
    for (accept, start) in [
        (&["text/turtle; charset=utf-8"][..], "@prefix"),
        (
            &["application/n-triples;charset=UTF-8;q=0.9, text/*;q=0.5"],
            "<urn:a>",
        ),
        (
            &["application/ld+json; profile=\"urn:a,b urn:c;q=0\""],
            "[{",
        ),
        (&["text/html, image/gif, *; q=.2, */*; q=.2"], "@prefix"),
        (&["image/png", "Application/RDF+XML"], "<?xml"),
        (&["text/turtle;charset=utf-8;q=0, */*"], "<urn:a>"),
    ] {
        let headers = Vec::from_iter(accept.iter().map(|&value| ("accept", value)));
        let (status, body) = server.send("GET", "/store?default", &headers, "");
        assert!(
            status == 200 && body.starts_with(start),
            "{accept:?}: {body}"
        );
    }
    let long = format!("/query?query=ASK%7B{}%7D", "+".repeat(60_000));
    let cookie = "a".repeat(100_000);
    assert_eq!(server.send("GET", &long, &[("cookie", &cookie)], "").0, 200);
}

#[test]
fn an_update_works_on_the_graphs_that_it_names() {
    let folder = Folder::new();
    let server = folder.serve(&["--union-default-graph"]);
    server.update(
        "INSERT DATA { ex:a ex:n 0 GRAPH <urn:g> { ex:a ex:n 1 } GRAPH <urn:h> { ex:a ex:n 2 } }",
    );
    let using = |parameter: &str, update: &str| {
        server.send(
            "POST",
            &format!("/update?{parameter}=urn:h"),
            &[UPDATE],
            update,
        )
    };
    let numbers = |graph: &str| {
        let table = server
            .query(&format!("SELECT ?n {{ GRAPH <{graph}> {{ ?s ?p ?n }} }}"))
            .1;
        Vec::from_iter(table.lines().skip(1)).join(" ")
    };
    for parameter in ["using-graph-uri", "using-named-graph-uri"] {
        for update in [
            "WITH <urn:g> DELETE { ?s ?p 1 } WHERE { ?s ?p 2 }",
            "DROP GRAPH <urn:g> ; DELETE { ?s ?p ?o } USING <urn:g> WHERE { ?s ?p ?o }",
            "DELETE { GRAPH <urn:g> { ?s ?p 1 } } USING NAMED <urn:g> WHERE { ?s ?p ?o }",
        ] {
            let (status, message) = using(parameter, update);
            assert!(
                status == 400 && message.contains("using-graph-uri"),
                "{message}"
            );
        }
    }
    let moves =
        "MOVE <urn:g> TO <urn:moved> ; INSERT { GRAPH <urn:used> { ?s ?p ?o } } WHERE { ?s ?p ?o }";
    assert_eq!(using("using-graph-uri", moves).0, 204);
    assert_eq!(server.update("COPY DEFAULT TO <urn:copied>").0, 204);
    assert_eq!(
        ["urn:copied", "urn:moved", "urn:used"].map(numbers),
        ["0", "1", "2"]
    );
}

#[test]
fn the_graph_store_protocol_feeds_a_following_job() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    let graph = |method, body: &str| server.send(method, "/store?graph=urn:g", &[TURTLE], body).0;
    assert_eq!(
        server
            .update("INSERT DATA { GRAPH rw:jobs { ex:live a rw:Job ; rw:follow true } }")
            .0,
        204
    );
    assert_eq!(
        [
            graph("GET", ""),
            graph("PUT", &prefixed(&born())),
            graph("PUT", "broken"),
            graph("POST", "<urn:a> <urn:b> 1 .")
        ],
        [404, 201, 400, 204]
    );
    server.wait_until(&format!("GRAPH rw:facts {{ {BIRTH} }}"));
    assert!(
        server
            .send("GET", "/store?graph=urn:g", &[], "")
            .1
            .contains("Ida Voss")
    );
    assert_eq!([graph("DELETE", ""), graph("DELETE", "")], [204, 404]);
    server.wait_until("FILTER NOT EXISTS { GRAPH rw:facts { ?s ?p ?o } }");
}

#[test]
fn it_is_safe_by_default() {
    let folder = Folder::loaded("<urn:a> <urn:b> 1 .");
    refuses(
        &mut folder.command(&["serve", "--bind", "0.0.0.0:7878"]),
        &["needs a token"],
    );
    let server = folder.serve(&["--max-body-mib", "1"]);
    let raw = |request: &str| {
        let mut stream =
            std::net::TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let mut status = [0; 12];
        stream.read_exact(&mut status).unwrap();
        String::from_utf8_lossy(&status[9..]).into_owned()
    };
    for header in [
        "Origin: http://other.example",
        "Origin: null",
        "Sec-Fetch-Site: cross-site",
    ] {
        let rest = "Content-Type: application/sparql-update\r\nContent-Length: 9\r\n\r\nCLEAR ALL";
        assert_eq!(
            raw(&format!(
                "POST /update HTTP/1.1\r\nHost: localhost\r\n{header}\r\n{rest}"
            )),
            "403"
        );
    }
    for (host, status) in [
        ("other.example", "403"),
        ("0.0.0.0", "403"),
        ("[::1]", "200"),
    ] {
        let request = format!("GET /store HTTP/1.1\r\nHost: {host}\r\n\r\n");
        assert_eq!(raw(&request), status, "{host}");
    }
    assert_eq!(
        raw(
            "POST /store HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/turtle\r\nContent-Length: 999999999\r\n\r\n"
        ),
        "413"
    );
    assert_eq!(
        server.update(&format!("LOAD <{}/store>", server.url)).0,
        400
    );
    assert_eq!(
        server
            .query(&format!(
                "ASK {{ SERVICE <{}/query> {{ ?s ?p ?o }} }}",
                server.url
            ))
            .0,
        400
    );
    assert_eq!(
        server
            .query(&format!("ASK {}{}", "{".repeat(5000), "}".repeat(5000)))
            .0,
        413
    );
    assert_eq!(server.query("ASK { <urn:a> <urn:b> 1 }").1.trim(), "true");
}

#[test]
fn a_browser_is_told_not_to_run_keep_or_share_data() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    let request = oxhttp::model::Request::get(format!("{}/store", server.url));
    let response = oxhttp::Client::new().request(request.body(()).unwrap());
    let headers = response.unwrap().headers().clone();
    assert_eq!(headers["content-security-policy"], "default-src 'none'");
    assert_eq!(headers["cache-control"], "no-store");
    assert_eq!(headers["cross-origin-resource-policy"], "same-origin");
}

const PRODUCT: &str = "?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?n ?o";

#[test]
fn sparql_is_stopped_by_its_time_and_by_its_memory() {
    let count = format!("SELECT (COUNT(*) AS ?count) {{ {PRODUCT} }}");
    let sort = format!("SELECT * {{ {PRODUCT} }} ORDER BY RAND()");
    let folder = Folder::loaded(&painters(500));
    for (options, query, status, words) in [
        (["--timeout-s", "1"], count, 503, "after 1 s"),
        (["--max-query-mib", "32"], sort, 413, "32 MiB"),
    ] {
        let server = folder.serve(&options);
        let update = format!("INSERT {{ ex:a ex:b 1 }} WHERE {{ {query} }}");
        for answer in [server.query(&query), server.update(&update)] {
            assert!(answer.0 == status && answer.1.contains(words), "{answer:?}");
        }
        assert_eq!(server.query("ASK { ex:a ex:b 1 }").1.trim(), "false");
    }
}

#[test]
fn csv_holds_no_formula() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    for (value, cell) in [
        ("'=HYPERLINK(A1)'", "'=HYPERLINK(A1)"),
        ("' @SUM(A1)'", "' @SUM(A1)"),
        ("'-1+program|topic'", "'-1+program|topic"),
        ("'- Ida Voss (a painter)'", "- Ida Voss (a painter)"),
        ("'== Life =='", "== Life =="),
        ("-0.5", "-0.5"),
    ] {
        let table = server.query(&format!("SELECT ({value} AS ?v) {{}}")).1;
        assert_eq!(table, format!("v\r\n{cell}\r\n"));
    }
}

#[test]
fn a_token_is_required_where_it_is_set() {
    let folder = Folder::new();
    folder.write("token", "secret\r\n");
    let server = folder.serve(&["--token-file", "token"]);
    for (given, status) in [
        ("", 401),
        ("Bearer wrong", 401),
        ("Bearer secret", 200),
        ("Basic bWU6c2VjcmV0", 200),
    ] {
        assert_eq!(
            server
                .send("GET", "/store", &[("authorization", given)], "")
                .0,
            status
        );
    }
}

#[test]
fn the_commands_reach_a_served_store_and_it_stops_cleanly() {
    let folder = Folder::loaded(&prefixed(&born()));
    let mut server = folder.serve(&[]);
    let remote =
        |arguments: &[&str]| folder.ok(&[arguments, &["--endpoint", &server.url]].concat());
    remote(&["enrich", "--min-confidence", "0.9999"]);
    remote(&["enrich"]);
    assert!(
        remote(&[
            "explain",
            "http://example.org/Ida",
            "wdt:P19",
            "http://example.org/Bergen"
        ])
        .contains("She was born in Bergen.")
    );
    let bad = "INSERT DATA { GRAPH rw:jobs { <urn:bad> a rw:Job ; rw:pairs 'no' } }";
    refuses(
        &mut folder.command(&["update", "--endpoint", &server.url, "-u", bad]),
        &["urn:bad", "malformed"],
    );
    remote(&["backup", "-d", "copy"]);
    assert_eq!(
        remote(&["query", "--stored", "facts"]),
        folder.ok(&["query", "-l", "copy", "--stored", "facts"])
    );
    std::process::Command::new("sh")
        .args(["-c", &format!("kill {}", server.child.id())])
        .status()
        .unwrap();
    assert!(server.child.wait().unwrap().success());
}

#[test]
fn sixteen_clients_lose_no_write_during_a_job() {
    let folder = Folder::loaded(&format!("{} ex:counter ex:value 0 .", painters(600)));
    let server = &folder.serve(&[]);
    server.update("INSERT DATA { GRAPH rw:jobs { ex:job a rw:Job } }");
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| {
                for _ in 0..4 {
                    let increment = "DELETE { ex:counter ex:value ?old } INSERT { ex:counter ex:value ?new } WHERE { ex:counter ex:value ?old BIND(?old + 1 AS ?new) }";
                    let inline = "INSERT { ex:p0 ex:saw ?year } WHERE { SERVICE rw:extract { [] rw:head ex:p0 ; rw:tail ?year } }";
                    assert_eq!(server.update(&format!("{inline} ; {increment}")).0, 204);
                    let count = "SELECT (COUNT(*) AS ?n) { GRAPH rw:facts { ?s ?p ?o } }";
                    assert_eq!(server.query(count).0, 200);
                }
            });
        }
    });
    server.wait_until("GRAPH rw:jobs { ex:job rw:status rw:Done }");
    assert_eq!(
        server.query("SELECT ?n { ex:counter ex:value ?n }").1,
        "n\r\n64\r\n"
    );
}

#[test]
fn a_running_job_shows_progress_and_can_be_cancelled() {
    let folder = Folder::loaded(&painters(20_000));
    let server = folder.serve(&["--threads", "1"]);
    server.update("INSERT DATA { GRAPH rw:jobs { ex:job a rw:Job } }");
    server.wait_until(
        "GRAPH rw:jobs { ex:job rw:status rw:Running ; rw:progress ?done FILTER(?done > 0) }",
    );
    server.update("INSERT DATA { GRAPH rw:jobs { ex:job rw:request rw:Cancel . ex:next a rw:Job ; rw:pairs 'no' } }");
    server.wait_until(
        "GRAPH rw:jobs { ex:job rw:status rw:Cancelled . ex:next rw:status rw:Failed }",
    );
    assert_eq!(
        server.query("ASK { GRAPH rw:facts { ?s ?p ?o } }").1.trim(),
        "false"
    );
}
