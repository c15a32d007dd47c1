//! The commands of docs/retraining.md run as they stand, and do what it says.

#[path = "../../../tests/it/manual/page.rs"]
mod page;

use std::path::Path;

#[test]
fn the_tutorial_goes_from_a_graph_to_new_facts() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let reader = page::Reader::follow(root, "docs/retraining.md", crate::programs());
    let read = |name| std::fs::read_to_string(reader.folder.path().join(name)).unwrap();
    let [fit, facts, corrected, rules, construct] = &reader.outputs[..] else {
        panic!("the tutorial has other steps now")
    };

    assert!(crate::figure(fit, "held-out texts", "F1") >= 80.0, "{fit}");
    assert!(read("supplies/report.html").contains("<polyline"));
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
    assert!(read("regions.rq").contains("?e1 <http://example.org/supplies> ?e0"));
}
