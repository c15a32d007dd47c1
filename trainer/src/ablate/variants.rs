//! Trains the variants of LGCR's global graph, each of which lacks or changes one part. Training a
//! whole model for each would take hours, so the encoder and the local scorer are frozen and only
//! the global graph is trained again, the same way for each.

use crate::data::{Article, Splits};
use crate::fit::{Checkpoints, Stage, Trainer};
use crate::learner::{Learner, Start};
use crate::network::Variant;
use crate::parameters::Weights;
use crate::random;
use crate::training::articles::samples::Sampler;
use crate::training::articles::schedule::{Augmentation, StageData, StagePlan};
use anyhow::Result;
use relweave_engine::{Device, Engine, Model};

const VARIANTS: [(Variant, &str); 6] = [
    (Variant::Full, "graph trained anew"),
    (Variant::WithoutEffects, "without causal effects"),
    (Variant::WithoutConvolution, "without the convolution"),
    (Variant::WithoutSampling, "without sampling"),
    (Variant::WithoutTreatment, "without the treatment term"),
    (Variant::WithDegrees, "with the degree normaliser"),
];

/// An engine for each variant, with its name.
pub fn train(model: &Model, splits: &Splits, epochs: f32) -> Result<Vec<(&'static str, Engine)>> {
    let mut engines = Vec::new();
    let start = Start::from_model(model.clone())?;
    let mut learner = Learner::new(
        &start,
        None,
        splits.relations.clone(),
        model.lexicon().clone(),
    )?;
    learner
        .encoder
        .weights
        .retain(|(name, _)| !is_global_weight(name));
    for (number, (variant, name)) in (1..).zip(VARIANTS) {
        learner.shape.variant = variant;
        // Without the convolution there is nothing to train.
        let idle = variant == Variant::WithoutConvolution;
        let title = format!("variant {number} of {}", VARIANTS.len());
        let model = retrained(&learner, splits, if idle { 0.0 } else { epochs }, title)?;
        engines.push((name, Engine::new(model, Device::Cpu)?));
    }
    Ok(engines)
}

fn is_global_weight(name: &str) -> bool {
    ["convolution.", "global.", "sharpness"]
        .iter()
        .any(|part| name.starts_with(part))
}

fn retrained(learner: &Learner, splits: &Splits, epochs: f32, title: String) -> Result<Model> {
    let folder = tempfile::tempdir()?;
    let trainer = Trainer {
        checkpoints: Checkpoints::open(folder.path(), "")?,
        seed: 0,
        device: candle_core::Device::Cpu,
    };
    let plan = StagePlan {
        data: StageData::Complete,
        epochs,
        rate: 1.5e-4,
        augmentation: Augmentation::Cut,
        teacher: false,
        kept: 0.0,
        self_training: true,
    };
    let articles: Vec<&Article> = splits.complete.iter().collect();
    let sampler = Sampler::new(learner, plan, splits, &articles);
    let stage = Stage {
        frozen: |name| !is_global_weight(name),
        ..Stage::whole(title, learner, plan.rate)
    };
    let steps = plan.steps(&articles, &mut random::stream(0, "order"));
    trainer.train(&stage, Weights::new(), &steps, |group, random| {
        sampler.example(group, random)
    })?;
    trainer.draft(learner, trainer.finished(0)?)?.model()
}
