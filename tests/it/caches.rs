//! A run encodes only the windows whose pairs it has not scored before.

use crate::library::{Graph, prefixed};
use crate::program::painters;
use relweave_plugin::{Job, Progress, Relweave, Settings, Stage};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Default)]
struct Encoded(AtomicUsize);

impl Progress for Encoded {
    fn begin(&self, stage: Stage, windows: usize) {
        if stage == Stage::Encode {
            self.0.fetch_add(windows, Relaxed);
        }
    }
}

fn encoded(relweave: &Relweave) -> usize {
    let encoded = Encoded::default();
    relweave.enrich(&Job::default(), &encoded).unwrap();
    encoded.0.into_inner()
}

#[test]
fn scores_are_remembered_in_memory_and_between_processes() {
    let graph = Graph::new(&painters(6));
    let folder = tempfile::tempdir().unwrap();
    let attach = || {
        let settings = Settings {
            memo_folder: Some(folder.path().into()),
            ..Settings::default()
        };
        Relweave::with_settings(graph.0.store().clone(), settings)
    };
    assert_eq!([encoded(&graph.0), encoded(&graph.0)], [6, 0]);
    assert_eq!([encoded(&attach()), encoded(&attach())], [6, 0]);
    let apart = "INSERT DATA { ex:Jon rdfs:label 'Jon Moe' . ex:Oslo rdfs:label 'Oslo' .
        ex:note schema:text 'Jon Moe was born in Oslo.' }";
    graph.0.update(&prefixed(apart)).unwrap();
    assert_eq!([encoded(&graph.0), encoded(&attach())], [1, 1]);
}
