//! A *learner* is a network to be trained: its shape, its initial weights and its relations.

use crate::network::{Shape, Variant};
use crate::onnx;
use crate::parameters::{DESCRIBER, Parameters, WORDS, Weights};
use crate::pretrained::Pretrained;
use anyhow::{Context, Result};
use candle_core::{Device, Tensor};
use relweave_engine::Model;
use relweave_engine::describe::DescribedDecision;
use relweave_engine::link::Lexicon;
use relweave_engine::model::{Kind, Relation};
use relweave_engine::plan::{Cutter, Framing};

/// The *head* is all of the network after the encoder. Its vectors are half as wide as the
/// encoder's, and at most this wide.
const WIDEST: usize = 192;
/// The initial bias of a relation that is added to a trained model. It is higher than in a new
/// network, because a trained head stays stable with it.
const NEW_BIAS: f32 = -4.0;
/// The parameters with a column for each relation.
const BY_RELATION: [&str; 6] = [
    "local.path.weight",
    "local.head.weight",
    "local.tail.weight",
    "local.bias",
    "global.weight",
    "global.bias",
];

/// What training starts from: an encoder, or a whole model.
pub struct Start {
    /// When training starts from a model, this also holds the weights of the model's head.
    pub encoder: Pretrained,
    pub model: Option<Model>,
}

impl Start {
    pub fn from_encoder(encoder: Pretrained) -> Self {
        Self {
            encoder,
            model: None,
        }
    }

    pub fn from_model(model: Model) -> Result<Self> {
        let manifest = model.manifest();
        let framing = manifest
            .framing
            .context("the model to start from has only rules, and no network")?;
        let framing = Framing {
            break_token: Some(framing.end_token),
            ..framing
        };
        let shape: Shape = serde_json::from_value(manifest.network.clone())
            .context("the manifest's network is damaged")?;
        let encoder = Pretrained {
            name: manifest.encoder.clone(),
            shape: shape.encoder,
            tokenizer: model.tokenizer()?,
            framing,
            weights: onnx::import(&model)?,
        };
        Ok(Self {
            encoder,
            model: Some(model),
        })
    }

    pub fn cutter(&self) -> Result<Cutter> {
        Ok(Cutter::new(
            self.encoder.tokenizer.clone(),
            self.encoder.framing,
        )?)
    }

    pub fn relations(&self) -> &[Relation] {
        self.model
            .as_ref()
            .map_or(&[], |model| &model.manifest().relations)
    }
}

pub struct Learner {
    pub encoder: Pretrained,
    pub shape: Shape,
    pub relations: Vec<Relation>,
    pub lexicon: Lexicon,
    pub cutter: Cutter,
    /// The starting model's calibration for described relations, if the network reads them.
    pub described: Option<DescribedDecision>,
}

impl Learner {
    /// `kind` defaults to the starting model's. If it differs from that, only the starting model's
    /// encoder is reused.
    pub fn new(
        start: &Start,
        kind: Option<Kind>,
        relations: Vec<Relation>,
        lexicon: Lexicon,
    ) -> Result<Self> {
        let own = start.model.as_ref().map(|model| model.manifest().kind);
        let kind = kind.or(own).unwrap_or_default();
        let mut encoder = start.encoder.clone();
        if own == Some(kind) {
            rearrange(&mut encoder.weights, start.relations(), &relations)?;
        } else {
            encoder
                .weights
                .retain(|(name, _)| name.starts_with("encoder."));
        }
        let model = start.model.as_ref().filter(|_| own == Some(kind));
        let described = model.and_then(|model| model.manifest().described);
        let shape = Shape {
            encoder: encoder.shape,
            width: (encoder.shape.hidden_size / 2)
                .min(WIDEST)
                .next_multiple_of(4),
            relations: relations.len(),
            describes: described.is_some(),
            kind,
            variant: Variant::Full,
        };
        let cutter = start.cutter()?;
        Ok(Self {
            encoder,
            shape,
            relations,
            lexicon,
            cutter,
            described,
        })
    }

    /// Adds the frozen, pretrained encoder that reads descriptions, so that the network can learn
    /// described relations.
    pub fn add_describer(&mut self, start: &Start) -> Result<()> {
        if self.shape.describes || self.shape.kind != Kind::Shared {
            return Ok(());
        }
        let pretrained = match start.model {
            Some(_) => Pretrained::load(&start.encoder.name)?.weights,
            None => start.encoder.weights.clone(),
        };
        let layers = pretrained.into_iter().filter(|(name, _)| name != WORDS);
        let renamed = layers.map(|(name, tensor)| (name.replacen("encoder", DESCRIBER, 1), tensor));
        self.encoder.weights.extend(renamed);
        self.shape.describes = true;
        self.described = Some(DescribedDecision::default());
        Ok(())
    }

    /// The initial weights, with each of `trained` replacing the one of the same name.
    pub fn parameters(&self, seed: u64, trained: Weights, device: &Device) -> Result<Parameters> {
        Parameters::new(
            seed,
            self.encoder.weights.iter().cloned().chain(trained),
            device,
        )
    }
}

/// Reorders the columns for the `new` list of relations. A relation that was in `old` keeps its
/// weights, and any other gets initial ones.
fn rearrange(weights: &mut Weights, old: &[Relation], new: &[Relation]) -> Result<()> {
    let column = |relation: &Relation| {
        old.iter()
            .position(|old| old.iri == relation.iri)
            .unwrap_or(old.len()) as u32
    };
    let columns = Tensor::from_iter(new.iter().map(column), &Device::Cpu)?;
    for (name, tensor) in weights
        .iter_mut()
        .filter(|(name, _)| BY_RELATION.contains(&&**name))
    {
        let axis = tensor.rank() - 1;
        let start = if name == "local.bias" { NEW_BIAS } else { 0.0 };
        let blank = tensor.narrow(axis, 0, 1)?.affine(0.0, start.into())?;
        *tensor = Tensor::cat(&[&*tensor, &blank], axis)?
            .contiguous()?
            .index_select(&columns, axis)?;
    }
    Ok(())
}
