//! Loads a BERT or RoBERTa encoder from a folder or from Hugging Face, under the network's parameter names.

use crate::network::EncoderShape;
use crate::parameters::{WORDS, Weights};
use anyhow::{Context, Result, anyhow, bail, ensure};
use candle_core::{DType, Device, Tensor};
use relweave_engine::plan::Framing;
use serde::Deserialize;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use tokenizers::Tokenizer;

/// Our name for each part of an encoder layer, and the names of the Hugging Face tensors that are
/// concatenated to make it.
const LAYER_PARTS: [(&str, &[&str]); 6] = [
    (
        "qkv",
        &[
            "attention.self.query",
            "attention.self.key",
            "attention.self.value",
        ],
    ),
    ("attended", &["attention.output.dense"]),
    ("attended_norm", &["attention.output.LayerNorm"]),
    ("wide", &["intermediate.dense"]),
    ("output", &["output.dense"]),
    ("output_norm", &["output.LayerNorm"]),
];

#[derive(Clone)]
pub struct Pretrained {
    pub name: String,
    pub shape: EncoderShape,
    pub tokenizer: Tokenizer,
    pub framing: Framing,
    pub weights: Weights,
}

#[derive(Deserialize)]
struct Kind {
    model_type: String,
    hidden_act: Option<String>,
    pad_token_id: Option<usize>,
}

impl Pretrained {
    pub fn load(name: &str) -> Result<Self> {
        Self::read(name).with_context(|| format!("cannot load the encoder {name}"))
    }

    fn read(name: &str) -> Result<Self> {
        let config = std::fs::read(file(name, "config.json")?).context("config.json")?;
        let Kind {
            model_type,
            hidden_act,
            pad_token_id,
        } = serde_json::from_slice(&config).context("config.json")?;
        // RoBERTa numbers its positions from just after the padding token.
        let ([start, end], first_position) = match &*model_type {
            "bert" => (["[CLS]", "[SEP]"], 0),
            "roberta" | "xlm-roberta" => (["<s>", "</s>"], pad_token_id.unwrap_or(1) + 1),
            _ => bail!("it is a {model_type} model; choose a BERT or RoBERTa one"),
        };
        ensure!(
            hidden_act.is_none_or(|name| name == "gelu"),
            "its activation is not GELU"
        );
        let mut shape: EncoderShape = serde_json::from_slice(&config).context("config.json")?;
        shape.max_position_embeddings =
            shape.max_position_embeddings.saturating_sub(first_position);
        let tokenizer = Tokenizer::from_file(file(name, "tokenizer.json")?)
            .map_err(|error| anyhow!("tokenizer.json: {error}"))?;
        let token = |text| {
            tokenizer
                .token_to_id(text)
                .with_context(|| format!("its tokenizer has no {text}"))
        };
        let framing = Framing {
            most_tokens: shape.max_position_embeddings.min(512),
            start_token: token(start)?,
            end_token: token(end)?,
            marker_token: token("*")?,
            break_token: Some(token(end)?),
        };
        ensure!(
            framing.most_tokens >= Framing::FEWEST_TOKENS,
            "it reads too few tokens at once"
        );
        let tensors =
            candle_core::safetensors::load(file(name, "model.safetensors")?, &Device::Cpu)?;
        let weights = renamed(&tensors, shape, first_position)?;
        Ok(Self {
            name: Path::new(name)
                .file_name()
                .filter(|_| Path::new(name).is_dir())
                .map_or(name.into(), |last| last.to_string_lossy().into()),
            shape,
            tokenizer,
            framing,
            weights,
        })
    }
}

fn file(name: &str, file: &str) -> Result<PathBuf> {
    if Path::new(name).is_dir() {
        return Ok(Path::new(name).join(file));
    }
    // A mistyped path must not be sent to Hugging Face as the name of a model.
    let is_path = name.starts_with(['/', '.', '~'])
        || name.contains('\\')
        || name.matches('/').count() > 1
        || Path::new(name).exists();
    ensure!(!is_path, "there is no such folder");
    let (owner, model) = hf_hub::split_id(name);
    let download = hf_hub::HFClientSync::new()?
        .model(owner, model)
        .download_file()
        .filename(file)
        .send();
    download
        .with_context(|| format!("it is not a folder, and Hugging Face did not give its {file}"))
}

/// Normalises a tensor's name. Checkpoints with a task head add a prefix, and the oldest call a
/// LayerNorm's weight and bias `gamma` and `beta`.
fn plain(name: &str) -> String {
    name.trim_start_matches("bert.")
        .trim_start_matches("roberta.")
        .replace(".gamma", ".weight")
        .replace(".beta", ".bias")
}

fn renamed(
    tensors: &HashMap<String, Tensor>,
    shape: EncoderShape,
    first_position: usize,
) -> Result<Weights> {
    let tensors: HashMap<String, &Tensor> = tensors
        .iter()
        .map(|(name, tensor)| (plain(name), tensor))
        .collect();
    let get = |name: &str| -> Result<Tensor> {
        Ok(tensors
            .get(name)
            .with_context(|| format!("its weights lack {name}"))?
            .to_dtype(DType::F32)?)
    };
    let segment = get("embeddings.token_type_embeddings.weight")?.get(0)?;
    let mut weights = vec![
        (WORDS.into(), get("embeddings.word_embeddings.weight")?),
        (
            "encoder.positions".into(),
            get("embeddings.position_embeddings.weight")?
                .narrow(0, first_position, shape.max_position_embeddings)?
                .broadcast_add(&segment)?,
        ),
    ];
    let mut take = |ours: String, theirs: &[String]| -> Result<()> {
        for part in ["weight", "bias"] {
            let parts = theirs
                .iter()
                .map(|name| get(&format!("{name}.{part}")))
                .collect::<Result<Vec<_>>>()?;
            let joined = Tensor::cat(&parts, 0)?;
            weights.push((
                format!("encoder.{ours}.{part}"),
                if joined.rank() == 2 {
                    joined.t()?
                } else {
                    joined
                },
            ));
        }
        Ok(())
    };
    take("norm".into(), &["embeddings.LayerNorm".into()])?;
    for layer in 0..shape.num_hidden_layers {
        for (ours, theirs) in LAYER_PARTS {
            let theirs: Vec<String> = theirs
                .iter()
                .map(|name| format!("encoder.layer.{layer}.{name}"))
                .collect();
            take(format!("{layer}.{ours}"), &theirs)?;
        }
    }
    Ok(weights)
}
