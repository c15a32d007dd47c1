//! Mentions are whole words in order, and depend neither on the sieve nor on the order of labels.
//!
//! The input is labels, one a line, then an empty line and a text. A label that ends in `*` is linked
//! from the document, one that ends in `!` is its topic, and one that starts with `=` is another name
//! for the entity before it.
#![no_main]

use relweave_engine::link::Sieve;
use relweave_fuzz::{Graph, assert_tight};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((labels, text)) = input.split_once("\n\n") else {
        return;
    };
    let mut graph = Graph::parse(labels);
    let mentions = graph.link(text);
    assert!(mentions.is_sorted_by(|a, b| a < b), "{mentions:?}");
    for mention in &mentions {
        assert_tight(text, mention.span);
        let is_letter = |c: char| c.is_ascii_alphanumeric();
        let (before, after) = text.split_at(mention.span.start);
        assert!(!(before.ends_with(is_letter) && after.starts_with(is_letter)));
    }
    // Only an entity that the document links to is looked for inside another's name.
    let unlinked = mentions
        .iter()
        .filter(|mention| !graph.links.contains(&mention.entity));
    assert!(unlinked.is_sorted_by(|a, b| a.span.end <= b.span.start));

    graph.labels.reverse();
    assert_eq!(graph.link(text), mentions, "the order of labels matters");

    let sieve = Sieve::new(&[text]);
    graph.labels.retain(|(_, label)| sieve.passes(label));
    assert_eq!(graph.link(text), mentions, "the sieve drops a needed label");
});
