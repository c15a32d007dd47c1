//! A store on a small disk that fills up. The disk is a tmpfs in a mount namespace of its own, so
//! these tests say that they were skipped where a user may not make one.

use crate::library::{born, prefixed};
use crate::program::{Folder, refuses};
use oxigraph::model::vocab::rdf;
use oxigraph::model::{GraphName, Quad};
use oxigraph::store::Store;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

const DISK_BYTES: usize = 16 << 20;

/// A folder whose `db` is on the small disk.
struct SmallDisk {
    folder: Folder,
    /// The disk lasts as long as this process does.
    holder: Child,
}

impl SmallDisk {
    fn with_a_store() -> Option<Self> {
        let folder = Folder::new();
        let point = folder.0.path().join("disk");
        fs::create_dir(&point).unwrap();
        let script =
            format!("mount -t tmpfs -o size={DISK_BYTES} tmpfs $0 && mkdir $0/db && echo && cat");
        let holder = Command::new("unshare")
            .args(["--map-root-user", "--mount", "sh", "-c", &script])
            .arg(&point)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        let disk = holder.ok().map(|holder| Self { folder, holder });
        let disk = disk.and_then(|mut disk| {
            BufReader::new(disk.holder.stdout.take()?)
                .lines()
                .next()?
                .ok()?;
            Some(disk)
        });
        let Some(disk) = disk else {
            eprintln!("skipped: no tmpfs can be mounted here");
            return None;
        };
        let store = format!("/proc/{}/root{}/db", disk.holder.id(), point.display());
        std::os::unix::fs::symlink(store, disk.folder.0.path().join("db")).unwrap();
        disk.folder.write("corpus.ttl", prefixed(&born()));
        disk.folder.ok(&["load", "-l", "db", "-f", "corpus.ttl"]);
        Some(disk)
    }

    fn leave_free(&self, bytes: u64) {
        let mut filler = File::create(self.folder.0.path().join("db/../filler")).unwrap();
        filler.write_all(&vec![0; DISK_BYTES]).unwrap_err();
        filler
            .set_len(filler.metadata().unwrap().len() - bytes)
            .unwrap();
    }

    fn empty(&self) {
        fs::remove_file(self.folder.0.path().join("db/../filler")).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        _ = self.holder.kill();
        _ = self.holder.wait();
    }
}

#[test]
fn a_store_on_a_full_disk_is_queried_dumped_and_backed_up() {
    let Some(disk) = SmallDisk::with_a_store() else {
        return;
    };
    let folder = &disk.folder;
    folder.ok(&["enrich", "-l", "db"]);
    let mut quads = folder.dump();
    // This one is only in RocksDB's log.
    let last = Quad::new(rdf::NIL, rdf::REST, rdf::NIL, GraphName::DefaultGraph);
    let store = Store::open(folder.0.path().join("db")).unwrap();
    store.insert(&last).unwrap();
    drop(store);
    quads.push(format!("{last} ."));
    quads.sort();
    disk.leave_free(0);

    assert_eq!(folder.dump(), quads);
    let asked =
        prefixed("SELECT ?quote { SERVICE rw:extract { [] rw:head ex:Ida ; rw:quote ?quote } }");
    assert!(
        folder
            .ok(&["query", "-l", "db", "-q", &asked])
            .contains("born in Bergen")
    );
    assert!(
        folder
            .ok(&["explain", "-l", "db", "Ida Voss"])
            .contains("born in Bergen")
    );
    let copy = Folder::new();
    let destination = copy.0.path().join("db");
    folder.ok(&["backup", "-l", "db", "-d", destination.to_str().unwrap()]);
    assert_eq!(copy.dump(), quads);
    let mut update = folder.command(&["update", "-l", "db", "-u", "CLEAR ALL"]);
    refuses(&mut update, &["No space left"]);
    disk.empty();
    assert_eq!(folder.dump(), quads);
}

#[test]
fn a_server_starts_on_a_full_disk_and_refuses_only_writes() {
    let Some(disk) = SmallDisk::with_a_store() else {
        return;
    };
    let quads = disk.folder.dump();
    disk.leave_free(0);
    let mut server = disk.folder.serve(&[]);
    let extract = "SELECT ?quote { SERVICE rw:extract { [] rw:head ex:Ida ; rw:quote ?quote } }";
    assert!(server.query(extract).1.contains("born in Bergen"));
    let form = [("content-type", "application/x-www-form-urlencoded")];
    for (status, message) in [
        server.update("CLEAR ALL"),
        server.send("POST", "/sparql", &form, "%75pdate=CLEAR+ALL"),
        server.send("POST", "/sparql?update=CLEAR+ALL", &form, ""),
        server.send("DELETE", "/store?default", &[], ""),
    ] {
        assert!(
            status == 507 && message.contains("No space left"),
            "{message}"
        );
    }
    let (status, message) = server.send("GET", "/health", &[], "");
    assert!(status == 503 && message.contains("restart"), "{message}");
    let copy = Folder::new();
    copy.ok(&["backup", "--endpoint", &server.url, "-d", "db"]);
    assert_eq!(copy.dump(), quads);

    // No other process may write while the server reads.
    disk.empty();
    let mut update = disk
        .folder
        .command(&["update", "-l", "db", "-u", "CLEAR ALL"]);
    refuses(&mut update, &["another process"]);
    server.terminate();
    assert!(server.child.wait().unwrap().success());
    assert_eq!(disk.folder.dump(), quads);
}

#[test]
fn an_update_that_fails_has_changed_nothing_or_says_that_this_is_unknown() {
    let mut said_unknown = Vec::new();
    for free in [0, 8 << 10] {
        let Some(disk) = SmallDisk::with_a_store() else {
            return;
        };
        let server = disk.folder.serve(&[]);
        disk.leave_free(free);
        // It takes more than the last page of RocksDB's log, and less than 8 KiB.
        let text = "a".repeat(5000);
        let (status, message) = server.update(&format!("INSERT DATA {{ ex:a ex:b '{text}' }}"));
        assert!(
            status >= 500 && message.contains("No space left"),
            "{message}"
        );
        let is_unknown = message.contains("outcome is unknown");
        said_unknown.push(is_unknown);
        let is_there = server.query("ASK { ex:a ex:b ?text }").1.trim() == "true";
        assert!(is_unknown || !is_there);

        let copy = Folder::new();
        copy.ok(&["backup", "--endpoint", &server.url, "-d", "db"]);
        assert_eq!(copy.dump().len(), 3 + usize::from(is_there));
        drop(server);
        disk.empty();
        assert!(is_unknown || disk.folder.dump().len() == 3);
    }
    assert_eq!(said_unknown, [false, true]);
}
