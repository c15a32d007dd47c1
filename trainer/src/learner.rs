//! A network to be trained: its shape, the weights that it starts with, and its relations.

use crate::network::{Shape, Variant};
use crate::onnx;
use crate::parameters::{Parameters, Weights};
use crate::pretrained::Pretrained;
use anyhow::{Context, Result};
use candle_core::{Device, Tensor};
use relweave_engine::Model;
use relweave_engine::link::Lexicon;
use relweave_engine::model::{Kind, Relation};
use relweave_engine::plan::{Cutter, Framing};

/// The width of the head's vectors is half the encoder's, up to this.
const WIDEST: usize = 192;
/// Where a new relation's score starts. A trained head needs no lower start to stay stable.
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

#[derive(Clone)]
pub enum Start {
    Encoder(Box<Pretrained>),
    Model(Box<Model>),
}

impl Start {
    pub fn model(&self) -> Option<&Model> {
        match self {
            Self::Model(model) => Some(model),
            Self::Encoder(_) => None,
        }
    }

    pub fn cutter(&self) -> Result<Cutter> {
        Ok(match self {
            Self::Encoder(encoder) => Cutter::new(encoder.tokenizer.clone(), encoder.framing),
            Self::Model(model) => Cutter::new(model.tokenizer()?, framing(model)?),
        }?)
    }

    pub fn relations(&self) -> &[Relation] {
        self.model()
            .map_or(&[], |model| &model.manifest().relations)
    }
}

pub struct Learner {
    pub encoder: Pretrained,
    pub shape: Shape,
    pub relations: Vec<Relation>,
    pub lexicon: Lexicon,
    pub cutter: Cutter,
}

impl Learner {
    /// Without a `kind`, it is the start's. A model of another kind gives only its encoder.
    pub fn new(
        start: &Start,
        kind: Option<Kind>,
        relations: Vec<Relation>,
        lexicon: Lexicon,
    ) -> Result<Self> {
        let own = start.model().map(|model| model.manifest().kind);
        let kind = kind.or(own).unwrap_or_default();
        let mut encoder = match start {
            Start::Encoder(encoder) => (**encoder).clone(),
            Start::Model(model) => read(model)?,
        };
        if own == Some(kind) {
            rearrange(&mut encoder.weights, start.relations(), &relations)?;
        } else {
            encoder
                .weights
                .retain(|(name, _)| name.starts_with("encoder."));
        }
        let shape = Shape {
            encoder: encoder.shape,
            width: (encoder.shape.hidden_size / 2)
                .min(WIDEST)
                .next_multiple_of(4),
            relations: relations.len(),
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
        })
    }

    /// The starting weights, with `trained` in place of their namesakes.
    pub fn parameters(&self, seed: u64, trained: Weights, device: &Device) -> Result<Parameters> {
        Parameters::new(
            seed,
            self.encoder.weights.iter().cloned().chain(trained),
            device,
        )
    }
}

fn framing(model: &Model) -> Result<Framing> {
    model
        .manifest()
        .framing
        .context("the model to start from has only rules, and no network")
}

fn read(model: &Model) -> Result<Pretrained> {
    let manifest = model.manifest();
    let framing = framing(model)?;
    let shape: Shape = serde_json::from_value(manifest.network.clone())
        .context("the manifest's network is damaged")?;
    Ok(Pretrained {
        name: manifest.encoder.clone(),
        shape: shape.encoder,
        tokenizer: model.tokenizer()?,
        framing,
        weights: onnx::import(model)?,
    })
}

/// Gives each relation its old column, or a blank one.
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
        let (axis, start) = (
            tensor.rank() - 1,
            if name == "local.bias" { NEW_BIAS } else { 0.0 },
        );
        let blank = tensor.narrow(axis, 0, 1)?.affine(0.0, start.into())?;
        *tensor = Tensor::cat(&[&*tensor, &blank], axis)?
            .contiguous()?
            .index_select(&columns, axis)?;
    }
    Ok(())
}
