//! Wraps a function on slices, with its derivative, as a candle operator.

use super::slices::{like, slice, with_values};
use candle_core::{
    CpuStorage, CustomOp1, CustomOp2, CustomOp3, Error, Layout, Result, Shape, Tensor,
};

/// A differentiable function of `N` inputs.
pub trait Kernel<const N: usize>: Send + Sync + 'static {
    /// The position of an input for which no gradient is returned to candle.
    const SKIPPED: Option<usize> = None;

    /// Fills `output`, which starts at zero.
    fn forward(&self, inputs: [&[f32]; N], output: &mut [f32]);

    /// Fills `gradients`, which start at zero. `upstream` is the gradient of the output.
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

/// The sum of `term` over both slices. It keeps 16 partial sums so that the loop vectorises, since
/// the compiler may not reorder float additions itself.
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

/// A kernel as candle calls it.
pub struct Operator<K> {
    kernel: K,
    shape: Shape,
}

impl<K> Operator<K> {
    /// `shape` is the shape of the output.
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
            tensors[index] = Some(like(inputs[index], gradient).map_err(Error::msg)?);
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
