use super::{Checkpoints, Stage, Trainer};
use crate::data::{Sample, Variation};
use crate::parameters::Weights;
use crate::tensors::values;
use crate::tests::Fixture;
use anyhow::{Result, ensure};
use candle_core::Device;
use relweave_engine::model::Kind;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

const STEPS: usize = 6;

/// Trains with a checkpoint after every step, and fails at a step that is not `allowed`.
fn train(
    fixture: &Fixture,
    folder: &Path,
    allowed: Range<usize>,
) -> Result<BTreeMap<String, Vec<f32>>> {
    let mut trainer = Trainer {
        checkpoints: Checkpoints::open(folder, "")?,
        seed: 0,
        device: Device::Cpu,
    };
    trainer.checkpoints.interval = Duration::ZERO;
    let stage = Stage::whole(String::new(), &fixture.learner, 1e-3);
    let steps: Vec<_> = (0..STEPS)
        .map(|step| vec![2 * step, 2 * step + 1])
        .collect();
    trainer.train(&stage, Weights::new(), &steps, |&index, random| {
        ensure!(allowed.contains(&(index / 2)), "stopped");
        let article = &fixture.articles[index];
        let mut sample = Sample::default();
        sample.add(article, &Variation::random(article, random), true);
        sample.example(&fixture.learner.cutter)
    })?;
    let weights = trainer.finished(0)?.into_iter();
    weights
        .map(|(name, tensor)| Ok((name, values(&tensor)?)))
        .collect()
}

#[test]
fn a_stage_that_was_stopped_resumes_to_the_same_weights() {
    let fixture = Fixture::new(Kind::Shared);
    let [straight, broken] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let wanted = train(&fixture, straight.path(), 0..STEPS).unwrap();
    assert!(wanted.len() > 25);

    for allowed in [0..1, 1..4] {
        let error = train(&fixture, broken.path(), allowed).unwrap_err();
        assert_eq!(error.to_string(), "stopped");
    }
    // A kill during a write leaves this behind.
    std::fs::write(broken.path().join("draft"), "half a checkpoint").unwrap();
    assert!(train(&fixture, broken.path(), 4..STEPS).unwrap() == wanted);
}
