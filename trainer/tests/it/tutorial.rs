//! The commands of docs/retraining.md run as they stand, and do what it says.

use crate::{Desk, printed, programs};
use assert_cmd::Command;

#[test]
fn the_tutorial_goes_from_a_graph_to_new_facts() {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("examples")).unwrap();
    desk.write(
        "examples/suppliers.ttl",
        include_str!("../../../examples/suppliers.ttl"),
    );
    let path = format!(
        "{}:{}",
        programs().display(),
        std::env::var("PATH").unwrap()
    );
    let run = |block: &str| {
        let script = block.split("```").next().unwrap();
        printed(
            Command::new("sh")
                .args(["-ec", script])
                .env("PATH", &path)
                .current_dir(desk.path(""))
                .assert()
                .success(),
        )
    };
    let outputs: Vec<String> = include_str!("../../../docs/retraining.md")
        .split("```sh")
        .skip(1)
        .map(run)
        .collect();
    let [fit, facts, corrected, rules, construct] = &outputs[..] else {
        panic!("the tutorial has other steps now")
    };

    assert!(crate::figure(fit, "held-out texts", "F1") >= 80.0, "{fit}");
    assert!(desk.read("supplies/report.html").contains("<polyline"));
    let new: Vec<&str> = facts
        .lines()
        .filter(|line| line.contains("Ironvale"))
        .collect();
    assert!(
        matches!(new[..], [fact] if fact.find("Ironvale") < fact.find("Marlstone")),
        "{facts}"
    );
    assert!(corrected.contains("by the starting model"), "{corrected}");
    assert!(
        rules.contains("region <- basedIn/liesIn") && rules.contains("Holmsund"),
        "{rules}"
    );
    assert!(
        construct
            .lines()
            .any(|line| line.contains("Hartwell") && line.contains("Northmark")),
        "{construct}"
    );
    assert!(
        desk.read("regions.rq")
            .contains("?e1 <http://example.org/supplies> ?e0")
    );
}
