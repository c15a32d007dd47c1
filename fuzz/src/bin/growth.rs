//! Finding values, sentences and names takes time in proportion to a text's length.
//!
//! The input is up to four parts with `~` between them. The second and the fourth are repeated.
#![no_main]

use cpu_time::ThreadTime;
use relweave_engine::link::sentences;
use relweave_fuzz::Graph;
use std::time::Duration;

const LABELS: &str = "Ida Voss!\nOrlen (city)\nOrlen (river)\nNSC*\nTolvan, Mira K.";

libfuzzer_sys::fuzz_target!(|input: &str| {
    let time = |bytes: usize| {
        let stretch =
            |(index, part): (usize, &str)| part.repeat(1 + index % 2 * bytes / part.len().max(1));
        let text: String = input.splitn(4, '~').enumerate().map(stretch).collect();
        let start = ThreadTime::now();
        sentences(&text, &Graph::parse(LABELS).link(&text));
        start.elapsed().max(Duration::from_millis(1))
    };
    // Four times the text may take eight times as long. Only a suspect is given the longer trials.
    let mut shorter = time(1 << 10);
    for bytes in [1 << 12, 1 << 14, 1 << 16] {
        let longer = time(bytes);
        if longer < 8 * shorter {
            return;
        }
        shorter = longer;
    }
    panic!("the time grows faster than the text, to {shorter:?}");
});
