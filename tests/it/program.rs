//! The `relweave` binary in a folder of its own.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Output, Stdio};

pub struct Folder(pub tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With a store called `db`.
    pub fn loaded(turtle: &str) -> Self {
        let folder = Self::new();
        folder.write("corpus.ttl", turtle);
        folder.ok(&["load", "-l", "db", "-f", "corpus.ttl"]);
        folder
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_relweave"));
        command
            .current_dir(&self.0)
            .args(arguments)
            .env_remove("RELWEAVE_TOKEN")
            .env_remove("RUST_LOG")
            .stdin(Stdio::null());
        command
    }

    /// Standard output.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        let Output {
            status,
            stdout,
            stderr,
        } = self.command(arguments).output().unwrap();
        assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// Every quad of `db`, in order.
    pub fn dump(&self) -> Vec<String> {
        let mut quads: Vec<String> = self
            .ok(&["dump", "-l", "db"])
            .lines()
            .map(String::from)
            .collect();
        quads.sort();
        quads
    }

    /// Serves `db` on a free port of this machine.
    pub fn serve(&self, options: &[&str]) -> Server {
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .to_string();
        let mut child = self
            .command(&[&["serve", "-l", "db", "--bind", &address], options].concat())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let server = Server {
            child,
            url: format!("http://{address}"),
        };
        assert!(
            log.any(|line| line.starts_with("listening")),
            "the server did not start"
        );
        std::thread::spawn(move || log.count());
        server
    }
}

/// The command must fail with one message that has all of `words`, and print no result.
#[track_caller]
pub fn refuses(command: &mut Command, words: &[&str]) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code().is_some_and(|code| code > 0) && output.stdout.is_empty(),
        "{message}"
    );
    assert!(
        message.matches("error: ").count() >= 1 && !message.contains("panicked"),
        "{message}"
    );
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

/// Killed when it is dropped.
pub struct Server {
    pub child: Child,
    pub url: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Server {
    /// Sends SIGTERM.
    pub fn terminate(&self) {
        let kill = format!("kill {}", self.child.id());
        Command::new("sh").args(["-c", &kill]).status().unwrap();
    }

    /// The status and the body, or nothing if the server is gone.
    pub fn try_send(
        url: &str,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Option<(u16, String)> {
        let request = oxhttp::model::Request::builder()
            .method(method)
            .uri(format!("{url}{path}"));
        let request = headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, *value)
        });
        let response = oxhttp::Client::new()
            .request(request.body(body.to_owned()).unwrap())
            .ok()?;
        Some((
            response.status().as_u16(),
            response.into_body().to_string().ok()?,
        ))
    }

    pub fn send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> (u16, String) {
        Self::try_send(&self.url, method, path, headers, body).unwrap()
    }

    pub fn query(&self, query: &str) -> (u16, String) {
        self.send(
            "POST",
            "/query",
            &[
                ("content-type", "application/sparql-query"),
                ("accept", "text/csv"),
            ],
            &crate::library::prefixed(query),
        )
    }

    pub fn update(&self, update: &str) -> (u16, String) {
        self.send(
            "POST",
            "/update",
            &[UPDATE],
            &crate::library::prefixed(update),
        )
    }

    pub fn wait_until(&self, pattern: &str) {
        for _ in 0..6000 {
            if self.query(&format!("ASK {{ {pattern} }}")).1.trim() == "true" {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        panic!("never true: {pattern}");
    }
}

pub const UPDATE: (&str, &str) = ("content-type", "application/sparql-update");

/// This many documents, each about a painter of its own.
pub fn painters(count: usize) -> String {
    let painter = |n: usize| {
        let name = format!(
            "Ida Vo{}",
            n.to_string()
                .bytes()
                .map(|digit| char::from(digit - b'0' + b'a'))
                .collect::<String>()
        );
        format!(
            "ex:p{n} rdfs:label {name:?} . ex:d{n} schema:text \"{name} (3 May {} – 1999) was a painter, born in Bergen, Norway.\" .\n",
            1900 + n % 70
        )
    };
    crate::library::prefixed(&(0..count).map(painter).fold(
        "ex:Bergen rdfs:label 'Bergen' . ex:Norway rdfs:label 'Norway' .\n".to_owned(),
        |all, one| all + &one,
    ))
}
