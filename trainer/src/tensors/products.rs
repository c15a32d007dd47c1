//! Kernels made of matrix products.

use super::kernel::{Kernel, add_to, vectorised};
use super::matrix::Matrix;
use super::pointwise::{softmax, softmax_backward};
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};

/// A batch of matrix products, each `[rows, inner] · [inner, columns]`.
pub struct Product {
    pub rows: usize,
    pub inner: usize,
    pub columns: usize,
}

impl Product {
    fn factors<'a>(
        &self,
        a: &'a [f32],
        b: &'a [f32],
    ) -> impl Iterator<Item = (Matrix<'a>, Matrix<'a>)> {
        let a = a
            .chunks(self.rows * self.inner)
            .map(|a| Matrix::new(a, self.inner));
        a.zip(
            b.chunks(self.inner * self.columns)
                .map(|b| Matrix::new(b, self.columns)),
        )
    }
}

impl Kernel<2> for Product {
    fn forward(&self, [a, b]: [&[f32]; 2], output: &mut [f32]) {
        for ((a, b), output) in self
            .factors(a, b)
            .zip(output.chunks_mut(self.rows * self.columns))
        {
            a.multiply_into(b, output);
        }
    }

    fn backward(
        &self,
        [a, b]: [&[f32]; 2],
        _: &[f32],
        upstream: &[f32],
        [da, db]: [&mut [f32]; 2],
    ) {
        let gradients = da
            .chunks_mut(self.rows * self.inner)
            .zip(db.chunks_mut(self.inner * self.columns));
        let upstream = upstream
            .chunks(self.rows * self.columns)
            .map(|upstream| Matrix::new(upstream, self.columns));
        for (((a, b), (da, db)), upstream) in self.factors(a, b).zip(gradients).zip(upstream) {
            upstream.multiply_into(b.transposed(), da);
            a.transposed().multiply_into(upstream, db);
        }
    }
}

/// Where a weight matrix's gradient is summed. It is empty until something is added.
pub type GradientSum = Arc<Mutex<Vec<f32>>>;

/// `x · weight`, plus a bias if there is a third input. The weight's gradient bypasses candle and
/// is added to a [`GradientSum`]: candle would copy it four times, which takes half as long as
/// computing it.
pub struct Linear {
    pub inner: usize,
    pub columns: usize,
    /// `None` if the weight is frozen.
    pub gradient_sum: Option<GradientSum>,
}

impl Kernel<2> for Linear {
    const SKIPPED: Option<usize> = Some(1);

    fn forward(&self, [x, weight]: [&[f32]; 2], output: &mut [f32]) {
        Matrix::new(x, self.inner).multiply_into(Matrix::new(weight, self.columns), output);
    }

    fn backward(
        &self,
        [x, weight]: [&[f32]; 2],
        _: &[f32],
        upstream: &[f32],
        [dx, _]: [&mut [f32]; 2],
    ) {
        let upstream = Matrix::new(upstream, self.columns);
        upstream.multiply_into(Matrix::new(weight, self.columns).transposed(), dx);
        if let Some(gradient_sum) = &self.gradient_sum {
            let mut sum = gradient_sum.lock();
            sum.resize(weight.len(), 0.0);
            Matrix::new(x, self.inner)
                .transposed()
                .multiply_into(upstream, &mut sum);
        }
    }
}

impl Kernel<3> for Linear {
    const SKIPPED: Option<usize> = Some(1);

    fn forward(&self, [x, weight, bias]: [&[f32]; 3], output: &mut [f32]) {
        output
            .chunks_mut(self.columns)
            .for_each(|row| row.copy_from_slice(bias));
        self.forward([x, weight], output);
    }

    fn backward(
        &self,
        [x, weight, _]: [&[f32]; 3],
        output: &[f32],
        upstream: &[f32],
        [dx, dweight, dbias]: [&mut [f32]; 3],
    ) {
        self.backward([x, weight], output, upstream, [dx, dweight]);
        vectorised!(for row in upstream.chunks(self.columns) {
            add_to(dbias, row);
        });
    }
}

/// Multi-head self-attention. Each row of the input has a token's query, key and value side by
/// side.
pub struct Attention {
    heads: usize,
    /// The width of one head.
    size: usize,
    /// `[heads, tokens, tokens]`, kept for the backward pass.
    probabilities: OnceLock<Vec<f32>>,
}

impl Attention {
    pub fn new(heads: usize, size: usize) -> Self {
        Self {
            heads,
            size,
            probabilities: OnceLock::new(),
        }
    }

    fn hidden(&self) -> usize {
        self.heads * self.size
    }

    fn scale(&self) -> f32 {
        (self.size as f32).sqrt().recip()
    }

    /// The first columns of one head's queries, keys and values.
    fn starts(&self, head: usize) -> [usize; 3] {
        [0, 1, 2].map(|part| part * self.hidden() + head * self.size)
    }

    fn parts<'a>(&self, qkv: &'a [f32], head: usize) -> [Matrix<'a>; 3] {
        self.starts(head)
            .map(|start| Matrix::new(qkv, 3 * self.hidden()).columns(start, self.size))
    }
}

impl Kernel<1> for Attention {
    fn forward(&self, [qkv]: [&[f32]; 1], output: &mut [f32]) {
        let tokens = output.len() / self.hidden();
        self.probabilities.get_or_init(|| {
            let mut all = vec![0.0; self.heads * tokens * tokens];
            for (head, scores) in all.chunks_mut(tokens * tokens).enumerate() {
                let [queries, keys, values] = self.parts(qkv, head);
                queries.gemm_into(keys.transposed(), self.scale(), scores, tokens);
                softmax(scores, tokens);
                Matrix::new(scores, tokens).gemm_into(
                    values,
                    1.0,
                    &mut output[head * self.size..],
                    self.hidden(),
                );
            }
            all
        });
    }

    fn backward(&self, [qkv]: [&[f32]; 1], _: &[f32], upstream: &[f32], [dqkv]: [&mut [f32]; 1]) {
        let tokens = upstream.len() / self.hidden();
        let stride = 3 * self.hidden();
        let mut dscores = vec![0.0; tokens * tokens];
        let all = self
            .probabilities
            .get()
            .expect("the forward pass comes first");
        for (head, probabilities) in all.chunks(tokens * tokens).enumerate() {
            let [queries, keys, values] = self.parts(qkv, head);
            let [dq, dk, dv] = self.starts(head);
            let upstream =
                Matrix::new(upstream, self.hidden()).columns(head * self.size, self.size);
            Matrix::new(probabilities, tokens).transposed().gemm_into(
                upstream,
                1.0,
                &mut dqkv[dv..],
                stride,
            );
            dscores.fill(0.0);
            upstream.gemm_into(values.transposed(), 1.0, &mut dscores, tokens);
            softmax_backward(probabilities, &mut dscores, tokens);
            let dscores = Matrix::new(&dscores, tokens);
            dscores.gemm_into(keys, self.scale(), &mut dqkv[dq..], stride);
            dscores
                .transposed()
                .gemm_into(queries, self.scale(), &mut dqkv[dk..], stride);
        }
    }
}
