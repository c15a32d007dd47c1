//! Sentences are in order and short, hold all of a text but its white space, and keep names whole.
//!
//! The input is a text, in which what stands between two `~` is a name.
#![no_main]

use relweave_engine::corpus::{ByteSpan, EntityId, Mention};
use relweave_engine::link::sentences;
use relweave_fuzz::assert_in_order;

/// A sentence of more bytes is cut, inside a name if it must be.
const LONGEST: usize = 500;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (mut text, mut names) = (String::new(), Vec::new());
    for (index, part) in input.split('~').enumerate() {
        if index % 2 == 1 && !part.trim().is_empty() {
            let start = text.len() + part.len() - part.trim_start().len();
            names.push(Mention {
                span: (start..start + part.trim().len()).into(),
                entity: EntityId::new(index),
            });
        }
        text += part;
    }

    let found = sentences(&text, &names);
    assert_in_order(&text, found.iter().copied());
    assert!(found.iter().all(|span| span.range().len() <= LONGEST));
    let kept = found.iter().map(|span| &text[span.range()]);
    assert!(kept.flat_map(visible).eq(visible(&text)));
    if text.len() <= LONGEST {
        for Mention { span: name, .. } in &names {
            let holds = |span: &ByteSpan| span.start <= name.start && name.end <= span.end;
            assert!(found.iter().any(holds), "{name:?} is split: {found:?}");
        }
    }
    names.reverse();
    assert_eq!(sentences(&text, &names), found);
});

fn visible(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| !c.is_whitespace())
}
