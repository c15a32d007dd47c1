//! Reads the parameters back out of an exported model, so that training can continue from it.

use super::proto::{self, INT8};
use crate::parameters::{Weights, is_fixed};
use crate::random;
use anyhow::{Context, Result};
use candle_core::{DType, Device, Tensor};
use prost::Message;
use rand::Rng;
use relweave_engine::Model;
use relweave_engine::model::files::{DESCRIPTION, GLOBAL, LOCAL, MEANING, WEIGHTS, WINDOW_INT8};
use std::collections::BTreeMap;

pub fn import(model: &Model) -> Result<Weights> {
    let bytes = model.file(WEIGHTS);
    let mut stored = BTreeMap::new();
    for file in [WINDOW_INT8, LOCAL, GLOBAL, DESCRIPTION, MEANING] {
        let graph = proto::Model::decode(&*model.file(file))?
            .graph
            .unwrap_or_default();
        let external = graph
            .initializer
            .into_iter()
            .filter(|tensor| !tensor.external_data.is_empty());
        stored.extend(external.map(|tensor| (tensor.name.clone(), tensor)));
    }
    let parameter = |tensor: &proto::Tensor| -> Result<Tensor> {
        if tensor.data_type != INT8 {
            return floats(tensor, &bytes);
        }
        let scales = stored
            .get(&format!("{}.scale", tensor.name))
            .context("a matrix has no scales")?;
        let scales = floats(scales, &bytes)?;
        // Each weight of a linear layer is restored to a random point within its quantisation step.
        // If it started in the middle, every change of less than half a step would be rounded away
        // at the next export.
        let spread = f32::from(scales.rank() == 1 && !is_fixed(&tensor.name));
        let mut random = random::stream(0, &tensor.name);
        let steps = part(tensor, &bytes)?
            .iter()
            .map(|&step| f32::from(step as i8) + spread * random.random_range(-0.45..0.45));
        Ok(
            Tensor::from_vec(steps.collect(), shape(tensor), &Device::Cpu)?
                .broadcast_mul(&scales)?,
        )
    };
    let parameters = stored.iter().filter(|(name, _)| !name.ends_with(".scale"));
    parameters
        .map(|(name, tensor)| Ok((name.clone(), parameter(tensor)?)))
        .collect()
}

fn shape(tensor: &proto::Tensor) -> Vec<usize> {
    tensor.dims.iter().map(|&size| size as usize).collect()
}

fn floats(tensor: &proto::Tensor, bytes: &[u8]) -> Result<Tensor> {
    Ok(Tensor::from_raw_buffer(
        part(tensor, bytes)?,
        DType::F32,
        &shape(tensor),
        &Device::Cpu,
    )?)
}

fn part<'a>(tensor: &proto::Tensor, bytes: &'a [u8]) -> Result<&'a [u8]> {
    let number = |key| {
        tensor
            .external_data
            .iter()
            .find(|entry| entry.key == key)?
            .value
            .parse::<usize>()
            .ok()
    };
    let part = || bytes.get(number("offset")?..)?.get(..number("length")?);
    part().with_context(|| format!("the model's {WEIGHTS} lacks {}", tensor.name))
}
