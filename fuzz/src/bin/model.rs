//! A model that opens has finite numbers, and is the same model after it is written and read again.
//!
//! The input is a manifest, then a line with `---`, then `rules.txt`. A `$` in the manifest stands for
//! the hash of an empty file, which all other files are.
#![no_main]

use relweave_engine::model::{Decision, files, sha256};
use relweave_engine::{Model, ModelError};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((manifest, rules)) = input.split_once("\n---\n") else {
        return;
    };
    let manifest = manifest.replace('$', &sha256(b""));
    let model = match open(&manifest, rules) {
        Ok(model) => model,
        Err(ModelError::Rule { line, .. }) => {
            return assert!((1..=rules.lines().count()).contains(&line));
        }
        Err(_) => return,
    };

    let Decision {
        gate, scale, shift, ..
    } = model.manifest().decision;
    assert!([gate, scale, shift].iter().all(|x| x.is_finite()));
    let mut table = model.rules().clone();
    let weights = table.rules.iter().map(|rule| &rule.weights);
    let weights = weights.chain(&table.biases).chain(&table.text).flatten();
    assert!(weights.map(|weight| weight.abs()).sum::<f32>().is_finite());

    let text = table.to_text(&model.manifest().relations);
    let again = open(&manifest, &text).expect("the written rules are refused");
    table.rules.sort_by_key(|rule| rule.head);
    assert_eq!((again.rules(), again.id()), (&table, model.id()));

    let written = serde_json::to_string(model.manifest()).expect("a manifest is JSON");
    let again = open(&written, rules).expect("the written manifest is refused");
    assert_eq!(again.manifest().relations, model.manifest().relations);
    assert_eq!(again.manifest().decision, model.manifest().decision);
});

fn open(manifest: &str, rules: &str) -> Result<Model, ModelError> {
    Model::from_files(|name| {
        let content = match name {
            files::MANIFEST => manifest,
            files::RULES => rules,
            _ => "",
        };
        Ok(content.as_bytes().into())
    })
}
