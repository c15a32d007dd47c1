//! Models are trained, exported and used through the two binaries.
#![cfg(test)]

mod articles;
mod codred;
mod made_up;
mod store;
mod tutorial;

use assert_cmd::Command;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Both binaries are here.
fn programs() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_relweave-train"))
        .parent()
        .unwrap()
}

/// A folder to run commands in. It has a tiny `encoder`, and `articles.json`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        made_up::write(folder.path(), 48);
        Self(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> std::process::Command {
        let mut words = line.split_whitespace();
        let mut command = std::process::Command::new(programs().join(words.next().unwrap()));
        command.current_dir(self.0.path()).args(words);
        command
    }

    /// All that the command prints.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        printed(Command::from(self.command(line)).assert().success())
    }

    #[track_caller]
    fn refuses(&self, line: &str, words: &str) {
        let message = printed(Command::from(self.command(line)).assert().failure());
        assert!(message.contains(words), "{message}");
    }
}

fn printed(assert: assert_cmd::assert::Assert) -> String {
    let output = assert.get_output();
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

/// A figure from a report's table.
#[track_caller]
fn figure(report: &str, row: &str, column: &str) -> f32 {
    let cells = |line: &'_ str| {
        line.split('|')
            .map(|cell| cell.trim().to_owned())
            .collect::<Vec<_>>()
    };
    let lines: Vec<Vec<String>> = report.lines().map(cells).collect();
    let at = lines
        .iter()
        .position(|line| line.get(1).is_some_and(|name| name == row))
        .unwrap_or_else(|| panic!("{report}"));
    let index = lines[..at]
        .iter()
        .rev()
        .find_map(|line| line.iter().position(|cell| cell == column))
        .unwrap();
    lines[at][index].parse().unwrap()
}

#[test]
fn completions_know_the_commands_and_their_options() {
    let script = Desk::new().run("relweave-train completions bash");
    for word in ["relweave-train", "evaluate", "--keep-relations"] {
        assert!(script.contains(word), "{word}");
    }
}
