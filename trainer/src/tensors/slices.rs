//! Converts between candle's tensors and plain slices.

use candle_core::{CpuStorage, Device, Error, Layout, Result, Storage, Tensor};

/// The values of a contiguous float tensor.
pub fn slice<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    let (start, end) = layout
        .contiguous_offsets()
        .ok_or(Error::RequiresContiguous { op: "kernel" })?;
    Ok(&storage.as_slice::<f32>()?[start..end])
}

/// Calls `read` with the values of each tensor, which are copied if they are on a GPU.
pub fn with_values<T>(tensors: &[&Tensor], read: impl FnOnce(&[&[f32]]) -> T) -> Result<T> {
    let tensors = tensors
        .iter()
        .map(|tensor| tensor.contiguous()?.to_device(&Device::Cpu))
        .collect::<Result<Vec<_>>>()?;
    let guards: Vec<_> = tensors.iter().map(Tensor::storage_and_layout).collect();
    let slices = guards.iter().map(|(storage, layout)| match &**storage {
        Storage::Cpu(storage) => slice(storage, layout),
        _ => Err(Error::msg("the trainer's kernels run on the CPU")),
    });
    Ok(read(&slices.collect::<Result<Vec<_>>>()?))
}

/// A copy of a tensor's values.
pub fn values(tensor: &Tensor) -> anyhow::Result<Vec<f32>> {
    Ok(with_values(&[tensor], |values| values[0].to_vec())?)
}

/// A tensor of `values`, with the shape and the device of `tensor`.
pub fn like(tensor: &Tensor, values: Vec<f32>) -> anyhow::Result<Tensor> {
    Ok(Tensor::from_vec(values, tensor.shape(), tensor.device())?)
}

/// `shape`, with the size of one axis replaced.
pub fn with_size(shape: &[usize], axis: usize, size: usize) -> Vec<usize> {
    let mut shape = shape.to_vec();
    shape[axis] = size;
    shape
}
