//! A tiny random encoder, and articles about made-up people.

use candle_core::{Device, Tensor, safetensors};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::{fs, path::Path};

/// Returns the paths of the encoder's folder and of the DocRED file.
pub fn write(folder: &Path, articles: usize) -> (String, String) {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let encoder = folder.join("encoder");
    let file = folder.join("articles.json");
    write_encoder(&encoder, &mut random).expect("the folder is writable");
    let articles: Vec<Value> = (0..articles).map(|_| article(&mut random)).collect();
    fs::write(&file, json!(articles).to_string()).expect("the folder is writable");
    (encoder.display().to_string(), file.display().to_string())
}

fn write_encoder(folder: &Path, random: &mut ChaCha8Rng) -> anyhow::Result<()> {
    let mut tensors = HashMap::new();
    let mut add = |name: String, shape: &[usize], centre: f32| {
        let values = (0..shape.iter().product())
            .map(|_| centre + random.random_range(-0.15..0.15))
            .collect();
        Tensor::from_vec(values, shape, &Device::Cpu)
            .map(|tensor| drop(tensors.insert(name, tensor)))
    };
    for (name, rows) in [("word", 30522), ("position", 64), ("token_type", 2)] {
        add(
            format!("embeddings.{name}_embeddings.weight"),
            &[rows, 32],
            0.0,
        )?;
    }
    for (name, shape) in [
        ("attention.self.query", &[32, 32][..]),
        ("attention.self.key", &[32, 32]),
        ("attention.self.value", &[32, 32]),
        ("attention.output.dense", &[32, 32]),
        ("attention.output.LayerNorm", &[32]),
        ("intermediate.dense", &[64, 32]),
        ("output.dense", &[32, 64]),
        ("output.LayerNorm", &[32]),
        ("embeddings.LayerNorm", &[32]),
    ] {
        let name = if name.starts_with("embeddings") {
            name.into()
        } else {
            format!("encoder.layer.0.{name}")
        };
        add(format!("{name}.weight"), shape, f32::from(shape.len() == 1))?;
        add(format!("{name}.bias"), &shape[..1], 0.0)?;
    }
    let config = json!({
        "model_type": "bert", "vocab_size": 30522, "hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1,
        "num_attention_heads": 2, "max_position_embeddings": 64, "layer_norm_eps": 1e-12,
    });
    fs::create_dir(folder)?;
    fs::write(folder.join("config.json"), config.to_string())?;
    fs::write(
        folder.join("tokenizer.json"),
        include_bytes!("../../../models/default/tokenizer.json"),
    )?;
    Ok(safetensors::save(
        &tensors,
        folder.join("model.safetensors"),
    )?)
}

/// "Ida was born in Orlen. Orlen is in Norway." gives a birthplace, a country and a citizenship.
fn article(random: &mut ChaCha8Rng) -> Value {
    let lists = [
        ["Ida", "Karl", "Rosa", "Omar"],
        ["Bergen", "Lyon", "Porto", "Graz"],
        ["Norway", "Peru", "Mali", "Laos"],
    ];
    let [person, town, country] = lists.map(|list| list.choose(random).copied());
    let mention = |class: &str, sentence: usize, word: usize| json!({"type": class, "sent_id": sentence, "pos": [word, word + 1]});
    json!({
        "sents": [[person, "was", "born", "in", town, "."], [town, "is", "in", country, "."]],
        "vertexSet": [[mention("PER", 0, 0)], [mention("LOC", 0, 4), mention("LOC", 1, 0)], [mention("LOC", 1, 3)]],
        "labels": [
            {"h": 0, "t": 1, "r": "P19", "evidence": [0]},
            {"h": 1, "t": 2, "r": "P17", "evidence": [1]},
            {"h": 0, "t": 2, "r": "P27", "evidence": [0, 1]},
        ],
    })
}
