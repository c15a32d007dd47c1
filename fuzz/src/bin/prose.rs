//! Each character of a text's prose maps back to whole characters of the text, in order.
//!
//! The input is a text, which may be HTML.
#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../../plugin/src/prose/mod.rs"]
mod prose;

use prose::{Prose, page_text};

libfuzzer_sys::fuzz_target!(|source: &str| {
    let (prose, mut last) = (Prose::of(source), 0);
    for (at, c) in prose.text.char_indices() {
        let span = prose.to_source((at..at + c.len_utf8()).into());
        assert!(source.get(span.range()).is_some() && span.start >= last);
        last = span.start;
    }
    for (at, c) in source.char_indices() {
        let span = prose.to_prose((at..at + c.len_utf8()).into());
        assert!(prose.text.get(span.range()).is_some());
    }
    assert!(!page_text(source).contains(|c: char| c.is_control() && c != '\n'));
});
