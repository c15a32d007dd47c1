use crate::program::{Folder, refuses};

#[test]
fn completions_know_commands_options_and_values() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = folder.ok(&["completions", shell]);
        for word in ["enrich", "min-confidence", "cross-document"] {
            assert!(script.contains(word), "{shell} lacks {word}");
        }
    }
    refuses(&mut folder.command(&["completions", "cmd"]), &["bash"]);
}
