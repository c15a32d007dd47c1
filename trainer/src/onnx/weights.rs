//! The one weights file that all graphs of a model refer to. Matrices are stored as int8.

use super::proto::{self, Entry, Tensor};
use relweave_engine::model::files::WEIGHTS;
use std::collections::HashMap;

/// How a matrix is quantised.
#[derive(Clone, Copy)]
pub enum Scaling {
    /// A scale for each row of an embedding table.
    Rows,
    /// A scale for each output of a linear layer. The values have seven bits, because with eight
    /// the sums of integer products saturate on x86 processors that lack VNNI.
    Columns,
}

#[derive(Default)]
pub struct Weights {
    pub bytes: Vec<u8>,
    stored: HashMap<String, Tensor>,
}

impl Weights {
    pub fn float(&mut self, name: &str, shape: &[usize], values: &[f32]) -> Tensor {
        self.store(
            name,
            shape,
            proto::FLOAT,
            values.iter().flat_map(|value| value.to_le_bytes()),
        )
    }

    /// The int8 matrix, and its scales: `[rows, 1]` or `[columns]`.
    pub fn quantised(
        &mut self,
        name: &str,
        shape: &[usize],
        values: &[f32],
        scaling: Scaling,
    ) -> [Tensor; 2] {
        let (levels, scale_shape) = match scaling {
            Scaling::Rows => (127.0, vec![shape[0], 1]),
            Scaling::Columns => (63.0, vec![shape[1]]),
        };
        let group = |index: usize| match scaling {
            Scaling::Rows => index / shape[1],
            Scaling::Columns => index % shape[1],
        };
        let mut scales = vec![1e-12_f32; scale_shape[0]];
        for (index, value) in values.iter().enumerate() {
            scales[group(index)] = scales[group(index)].max(value.abs() / levels);
        }
        let steps = values
            .iter()
            .enumerate()
            .map(|(index, value)| (value / scales[group(index)]).round() as i8 as u8);
        [
            self.store(name, shape, proto::INT8, steps),
            self.float(&format!("{name}.scale"), &scale_shape, &scales),
        ]
    }

    fn store(
        &mut self,
        name: &str,
        shape: &[usize],
        data_type: i32,
        bytes: impl Iterator<Item = u8>,
    ) -> Tensor {
        let stored = self.stored.entry(name.into()).or_insert_with(|| {
            let offset = self.bytes.len().next_multiple_of(64);
            self.bytes.resize(offset, 0);
            self.bytes.extend(bytes);
            let length = self.bytes.len() - offset;
            let place = [
                ("location", WEIGHTS.into()),
                ("offset", offset.to_string()),
                ("length", length.to_string()),
            ];
            Tensor {
                dims: shape.iter().map(|&size| size as i64).collect(),
                data_type,
                name: name.into(),
                raw_data: Vec::new(),
                external_data: place
                    .map(|(key, value)| Entry {
                        key: key.into(),
                        value,
                    })
                    .into(),
                // ONNX's `EXTERNAL`: the bytes are in the file that `external_data` names.
                data_location: 1,
            }
        });
        stored.clone()
    }
}
