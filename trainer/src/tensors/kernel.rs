//! Lets a plain function on slices, with its derivative, be a candle operator.

use candle_core::{
    CpuStorage, CustomOp1, CustomOp2, CustomOp3, Device, Error, Layout, Result, Shape, Storage,
    Tensor,
};

pub trait Kernel<const N: usize>: Send + Sync + 'static {
    /// An input whose gradient candle does not get.
    const SKIPPED: Option<usize> = None;

    /// `output` starts at zero.
    fn forward(&self, inputs: [&[f32]; N], output: &mut [f32]);

    /// Fills `gradients`, which start at zero, from the gradient of the output.
    fn backward(
        &self,
        inputs: [&[f32]; N],
        output: &[f32],
        upstream: &[f32],
        gradients: [&mut [f32]; N],
    );
}

/// Runs a loop with the widest vector instructions that this processor has.
macro_rules! vectorised {
    ($body:expr) => {
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorised;

/// A sum in several lanes, which the compiler may not split for itself.
#[inline(always)]
pub fn sum_by(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    const LANES: usize = 16;
    let (a, a_rest) = a.as_chunks::<LANES>();
    let (b, b_rest) = b.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let mut rest = 0.0;
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        rest += term(a, b);
    }
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            sums[lane] += sums[lane + half];
        }
    }
    sums[0] + rest
}

#[inline(always)]
pub fn add_to(sum: &mut [f32], x: &[f32]) {
    for (sum, x) in sum.iter_mut().zip(x) {
        *sum += x;
    }
}

fn slice<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    let (start, end) = layout
        .contiguous_offsets()
        .ok_or(Error::RequiresContiguous { op: "kernel" })?;
    Ok(&storage.as_slice::<f32>()?[start..end])
}

/// Lends out the values of some tensors, fetching them if they are on a GPU.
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

pub struct Operator<K> {
    kernel: K,
    shape: Shape,
}

impl<K> Operator<K> {
    /// `shape` is the output's.
    pub fn new(kernel: K, shape: &[usize]) -> Self {
        Self {
            kernel,
            shape: shape.into(),
        }
    }

    fn forward<const N: usize>(&self, inputs: [&[f32]; N]) -> Result<(CpuStorage, Shape)>
    where
        K: Kernel<N>,
    {
        let mut output = vec![0.0; self.shape.elem_count()];
        self.kernel.forward(inputs, &mut output);
        Ok((CpuStorage::F32(output), self.shape.clone()))
    }

    fn backward<const N: usize>(
        &self,
        inputs: [&Tensor; N],
        output: &Tensor,
        upstream: &Tensor,
    ) -> Result<[Option<Tensor>; N]>
    where
        K: Kernel<N>,
    {
        let wanted = |index| K::SKIPPED != Some(index);
        let mut gradients: [_; N] = std::array::from_fn(|index| {
            vec![
                0.0;
                if wanted(index) {
                    inputs[index].elem_count()
                } else {
                    0
                }
            ]
        });
        with_values(&[&inputs[..], &[output, upstream]].concat(), |values| {
            let gradients = gradients.each_mut().map(Vec::as_mut_slice);
            self.kernel.backward(
                std::array::from_fn(|index| values[index]),
                values[N],
                values[N + 1],
                gradients,
            );
        })?;
        let mut tensors = [const { None }; N];
        for (index, gradient) in gradients
            .into_iter()
            .enumerate()
            .filter(|&(index, _)| wanted(index))
        {
            tensors[index] = Some(super::like(inputs[index], gradient).map_err(Error::msg)?);
        }
        Ok(tensors)
    }
}

impl<K: Kernel<1>> CustomOp1 for Operator<K> {
    fn name(&self) -> &'static str {
        std::any::type_name::<K>()
    }

    fn cpu_fwd(&self, a: &CpuStorage, at: &Layout) -> Result<(CpuStorage, Shape)> {
        self.forward([slice(a, at)?])
    }

    fn bwd(&self, a: &Tensor, output: &Tensor, upstream: &Tensor) -> Result<Option<Tensor>> {
        self.backward([a], output, upstream).map(|[a]| a)
    }
}

impl<K: Kernel<2>> CustomOp2 for Operator<K> {
    fn name(&self) -> &'static str {
        std::any::type_name::<K>()
    }

    fn cpu_fwd(
        &self,
        a: &CpuStorage,
        at: &Layout,
        b: &CpuStorage,
        bt: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        self.forward([slice(a, at)?, slice(b, bt)?])
    }

    fn bwd(
        &self,
        a: &Tensor,
        b: &Tensor,
        output: &Tensor,
        upstream: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        self.backward([a, b], output, upstream).map(Into::into)
    }
}

impl<K: Kernel<3>> CustomOp3 for Operator<K> {
    fn name(&self) -> &'static str {
        std::any::type_name::<K>()
    }

    fn cpu_fwd(
        &self,
        a: &CpuStorage,
        at: &Layout,
        b: &CpuStorage,
        bt: &Layout,
        c: &CpuStorage,
        ct: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        self.forward([slice(a, at)?, slice(b, bt)?, slice(c, ct)?])
    }

    fn bwd(
        &self,
        a: &Tensor,
        b: &Tensor,
        c: &Tensor,
        output: &Tensor,
        upstream: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        self.backward([a, b, c], output, upstream).map(Into::into)
    }
}
