use crate::library::{BORN, NAMES, prefixed};
use crate::program::Folder;
use std::fs;

const COLUMNS: [&str; 4] = ["--name-column", "name", "--id-column", "id"];

fn notes() -> Folder {
    let folder = Folder::new();
    for name in ["a", "b", "deep/c", "deep/d"] {
        folder.put(&format!("notes/{name}.txt"), name);
    }
    folder.put("notes/names.csv", "id,name\n1,Ida");
    folder.put("notes/terms.ttl", "[] <urn:p> <urn:o> .");
    folder
}

#[test]
fn a_moved_and_changed_folder_ends_as_a_first_load_does() {
    let folder = notes();
    folder.load(&[&["notes"], &COLUMNS[..]].concat());
    fs::rename(folder.path("notes"), folder.path("memos")).unwrap();
    folder.write("memos/a.txt", "corrected");
    fs::remove_file(folder.path("memos/deep/c.txt")).unwrap();
    let load = |more: &[&str]| folder.load(&[&["memos"], &COLUMNS[..], more].concat());
    let log = load(&[]);
    assert!(
        log.contains("5 files had moved") && log.contains("--sync removes it"),
        "{log}"
    );
    let mut wanted = vec![
        "memos/a.txt text corrected",
        "memos/b.txt text b",
        "memos/deep/c.txt text deep/c",
        "memos/deep/d.txt text deep/d",
        "memos/names.csv#1 label Ida",
    ];
    assert_eq!(folder.values(), wanted);
    let gone = [
        "query",
        "-l",
        "db",
        "-q",
        "SELECT ?t { VALUES ?d { UNDEF } ?d ?p ?t }",
        "--set",
        "d=memos/deep/c.txt",
    ];
    assert!(folder.ok(&gone).contains("deep/c"));

    load(&["--sync"]);
    wanted.remove(2);
    assert_eq!(folder.values(), wanted);
    let synced = folder.dump();
    fs::remove_dir_all(folder.path("db")).unwrap();
    load(&[]);
    assert_eq!(folder.dump(), synced);
}

#[test]
fn sync_keeps_what_was_only_skipped_or_came_from_elsewhere() {
    let folder = notes();
    folder.put("notes/own.ttl", "<story> <https://schema.org/text> 'own' .");
    folder.put("notes2/e.txt", "e");
    folder.load(&[&["notes", "notes2"], &COLUMNS[..]].concat());
    let before = folder.values();
    folder.write("notes/a.txt", b"\xff broken");
    fs::remove_file(folder.path("notes/own.ttl")).unwrap();
    fs::remove_dir_all(folder.path("notes2")).unwrap();
    assert!(folder.load(&["notes", "--sync"]).contains("skipped 2"));
    assert_eq!(folder.values(), before);
    folder.refuses(&["notes2", "--sync"], &["no file or folder"]);
}

#[test]
fn a_folder_that_only_has_the_same_names_is_another_unless_the_user_says_so() {
    let folder = Folder::new();
    folder.put("may/report.txt", "May");
    folder.load(&["may"]);
    fs::remove_dir_all(folder.path("may")).unwrap();
    folder.put("june/report.txt", "June");
    assert!(folder.load(&["june", "--sync"]).contains("--moved-from"));
    assert_eq!(folder.values().len(), 2);
    folder.load(&["june", "--moved-from", "may"]);
    assert_eq!(folder.values(), ["june/report.txt text June"]);
}

#[test]
fn a_folder_is_loaded_and_synced_through_a_server() {
    let folder = Folder::loaded(&prefixed(NAMES));
    let server = folder.serve(&[]);
    server.update("INSERT DATA { GRAPH rw:jobs { <urn:live> a rw:Job ; rw:follow true } }");
    let load = || {
        folder.ok(&[
            "load",
            "--endpoint",
            &server.url,
            "-f",
            "notes",
            "--sync",
            "--graph",
            "urn:notes",
        ])
    };
    let has = |pattern: &str| {
        server
            .query(&format!("ASK {{ {pattern} }}"))
            .1
            .contains("true")
    };
    folder.put("notes/life.txt", BORN);
    folder.put("notes/odd.txt", "\" } ; DROP ALL ; \\u0022 \\");
    load();
    server.wait_until("GRAPH rw:facts { ex:Ida wdt:P19 ex:Bergen }");
    fs::remove_file(folder.path("notes/life.txt")).unwrap();
    load();
    assert!(!has("GRAPH rw:facts { ex:Ida wdt:P19 ex:Bergen }") && has("ex:Ida rdfs:label ?name"));
    assert!(has(
        "GRAPH <urn:notes> { ?odd schema:text ?text } FILTER(STRLEN(?text) = 25)"
    ));
}

#[test]
fn enrich_takes_a_folder_and_does_not_overwrite_a_file_in_it() {
    let folder = Folder::new();
    folder.put("in/names.trig", prefixed(NAMES));
    folder.put("in/life.html", format!("<p>{BORN}</p>"));
    assert!(folder.ok(&["enrich", "-f", "in"]).contains("wdt:P19"));
    let mut overwriting = folder.command(&["enrich", "-f", "in", "-o", "in/names.trig"]);
    crate::program::refuses(&mut overwriting, &["overwrite"]);
}
