//! Follows a page of the manual as a reader would, in a folder that has `examples/` and `queries/`.
//! The trainer's tests use this file too.
//!
//! | block | what is done with it |
//! | --- | --- |
//! | `sh` | Each command is run. An indented line goes on with the command above. |
//! | `sparql` | It is run on the store `db`. |
//! | `sparql` or `turtle` that opens with `# FILE` | It is saved under that name. |
//! | `text` | It must be what the block before it printed. `…` stands for any words or, alone, lines. |

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// These build, install or need a cluster.
const SKIPPED: [&str; 5] = ["make ", "cargo ", "tar ", "relweave setup", "spark-submit "];
const USUAL_ADDRESS: &str = "localhost:7878";

pub struct Reader {
    pub folder: tempfile::TempDir,
    /// All that each `sh` and `sparql` block printed.
    pub outputs: Vec<String>,
    /// A command may print a warning only if this quotes its opening words.
    page: String,
    programs: PathBuf,
    server: Option<(Child, String)>,
}

impl Drop for Reader {
    fn drop(&mut self) {
        if let Some((server, _)) = &mut self.server {
            _ = server.kill();
            _ = server.wait();
        }
    }
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &copy),
            false => drop(fs::copy(entry.path(), copy).unwrap()),
        }
    }
}

impl Reader {
    /// `page` is a path in the repository at `root`, and `programs` the folder of the binaries.
    pub fn follow(root: &Path, page: &str, programs: &Path) -> Self {
        let text = fs::read_to_string(root.join(page)).unwrap();
        let mut reader = Self {
            folder: tempfile::tempdir().unwrap(),
            outputs: Vec::new(),
            page: text.clone(),
            programs: programs.into(),
            server: None,
        };
        for name in ["examples", "queries"] {
            copy_folder(&root.join(name), &reader.folder.path().join(name));
        }
        for block in text.split("```").skip(1).step_by(2) {
            let (language, body) = block.split_once('\n').unwrap();
            reader.take(language, body);
        }
        assert!(
            reader.outputs.iter().any(|output| !output.is_empty()),
            "{page} runs nothing"
        );
        reader
    }

    fn take(&mut self, language: &str, body: &str) {
        let file = body.lines().next().and_then(|line| line.strip_prefix("# "));
        match (language, file) {
            ("sh", _) => {
                let output = commands(body).iter().map(|line| self.run(line)).collect();
                self.outputs.push(output);
            }
            ("sparql" | "turtle", Some(file)) => self.save(file, body),
            ("sparql", None) => {
                self.save("shown.rq", body);
                let is_update = body.contains("INSERT") || body.contains("DELETE");
                let verb = if is_update { "update" } else { "query" };
                let output = self.run(&format!("relweave {verb} --location db < shown.rq"));
                self.outputs.push(output);
            }
            ("text", _) => {
                let output = self.outputs.last().unwrap();
                assert!(shows(body, output), "shown:\n{body}\nprinted:\n{output}");
            }
            _ => panic!("a block that cannot be checked: {language}\n{body}"),
        }
    }

    fn save(&self, file: &str, text: &str) {
        fs::write(self.folder.path().join(file), text).unwrap();
    }

    fn shell(&self, line: &str) -> Command {
        let path = std::env::var("PATH").unwrap();
        let mut command = Command::new("sh");
        command
            .args(["-ec", line])
            .env("PATH", format!("{}:{path}", self.programs.display()))
            .env_remove("RELWEAVE_TOKEN")
            .env_remove("RUST_LOG")
            .current_dir(&self.folder)
            .stdin(Stdio::null());
        command
    }

    /// Standard output, then standard error.
    fn run(&mut self, line: &str) -> String {
        if SKIPPED.iter().any(|start| line.starts_with(start)) {
            return String::new();
        }
        if line.starts_with("relweave serve") {
            self.serve(line);
            return String::new();
        }
        let line = match &self.server {
            Some((_, address)) => line.replace(USUAL_ADDRESS, address),
            None if line.contains(USUAL_ADDRESS) => panic!("no server is running for {line}"),
            None => line.into(),
        };
        let output = self.shell(&line).output().unwrap();
        let [results, log] =
            [output.stdout, output.stderr].map(|all| String::from_utf8(all).unwrap());
        assert!(output.status.success(), "{line}\n{log}");
        for warning in log.split("warning: ").skip(1) {
            let opening = warning.split([':', '\n']).next().unwrap();
            assert!(
                self.page.contains(&format!("\"{opening}\"")),
                "{line}\n{log}"
            );
        }
        if line.starts_with("relweave query") || line.starts_with("relweave explain") {
            assert!(results.lines().count() > 1, "no rows from {line}");
        }
        results + &log
    }

    /// The server stays up for the rest of the page, on a free port.
    fn serve(&mut self, line: &str) {
        assert!(self.server.is_none(), "a page has one server");
        let probe = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = probe.local_addr().unwrap().to_string();
        drop(probe);
        let line = line.split('#').next().unwrap();
        let mut command = self.shell(&format!("exec {line} --bind {address}"));
        let (server, _) = self
            .server
            .insert((command.stderr(Stdio::piped()).spawn().unwrap(), address));
        let mut log = BufReader::new(server.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok);
        assert!(log.any(|line| line.starts_with("listening")), "{line}");
        std::thread::spawn(move || log.count());
    }
}

fn commands(script: &str) -> Vec<String> {
    let mut commands: Vec<String> = Vec::new();
    for line in script.lines().filter(|line| !line.is_empty()) {
        match commands.last_mut() {
            Some(command) if line.starts_with(' ') => *command += &format!("\n{line}"),
            _ => commands.push(line.into()),
        }
    }
    commands
}

/// Lines may come in another order, since near scores swap places between processors.
fn shows(shown: &str, printed: &str) -> bool {
    fn lines(text: &str) -> Vec<Vec<&str>> {
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        lines
            .map(|line| line.split_whitespace().collect())
            .collect()
    }
    let (gaps, shown): (Vec<_>, Vec<_>) = lines(shown).into_iter().partition(|line| line == &["…"]);
    let mut left = lines(printed);
    let all_found = shown.iter().all(|line| {
        let found = left.iter().position(|words| fits(line, words));
        found.map(|index| left.remove(index)).is_some()
    });
    all_found && (left.is_empty() || !gaps.is_empty())
}

fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        (["…", rest @ ..], _) => (0..=printed.len()).any(|skip| fits(rest, &printed[skip..])),
        ([word, shown @ ..], [other, printed @ ..]) => is_near(word, other) && fits(shown, printed),
        _ => shown.is_empty() && printed.is_empty(),
    }
}

/// A score may be off by 0.05, and a count by a tenth.
fn is_near(shown: &str, printed: &str) -> bool {
    let number = |word: &str| word.trim_end_matches(',').parse::<f64>().ok();
    match number(shown).zip(number(printed)) {
        Some((a, b)) if shown.contains('.') => (a - b).abs() <= 0.05,
        Some((a, b)) => (a - b).abs() <= a / 10.0,
        None => shown == printed,
    }
}

#[test]
fn shown_output_may_differ_in_its_numbers_and_gaps_alone() {
    let printed = "wdt:P19\t0.969\nwdt:P27\t0.935\n21 facts, in 0.5 s\n";
    assert!(shows("wdt:P27 0.92\nwdt:P19 0.97\n20 facts, …", printed));
    assert!(shows("wdt:P19 0.97\n…", printed));
    for wrong in [
        "wdt:P19 0.97",
        "wdt:P19 0.9\n…",
        "wdt:P20 0.969\n…",
        "12 facts, …\n…",
    ] {
        assert!(!shows(wrong, printed), "{wrong}");
    }
}
