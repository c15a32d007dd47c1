//! Kernels made of matrix products.

use super::kernel::{Kernel, add_to, vectorised};
use super::pointwise::{softmax, softmax_backward};
use parking_lot::Mutex;
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

#[derive(Clone, Copy)]
pub(super) struct Matrix<'a> {
    values: &'a [f32],
    pub shape: [usize; 2],
    /// One of them is 1.
    pub strides: [usize; 2],
}

impl<'a> Matrix<'a> {
    fn new(values: &'a [f32], columns: usize) -> Self {
        Self {
            values,
            shape: [values.len() / columns, columns],
            strides: [columns, 1],
        }
    }

    /// Of a matrix whose rows are contiguous.
    pub fn row(self, row: usize) -> &'a [f32] {
        &self.values[row * self.strides[0]..][..self.shape[1]]
    }

    pub fn columns(self, start: usize, count: usize) -> Self {
        Self {
            values: &self.values[start * self.strides[1]..],
            shape: [self.shape[0], count],
            ..self
        }
    }

    pub fn transposed(self) -> Self {
        let [rows, columns] = self.shape;
        let [down, across] = self.strides;
        Self {
            shape: [columns, rows],
            strides: [across, down],
            ..self
        }
    }

    /// Adds `self · other` to `output`. Cores that no example is using each take some of the rows.
    fn product(self, other: Self, output: &mut [f32]) {
        const FEWEST_ROWS: usize = 64;
        let parts = (rayon::current_num_threads() / crate::example::EXAMPLES_IN_STEP)
            .min(self.shape[0] / FEWEST_ROWS);
        if parts < 2 {
            return self.mixed_product(other, output);
        }
        let rows = self.shape[0].div_ceil(parts);
        output
            .par_chunks_mut(rows * other.shape[1])
            .enumerate()
            .for_each(|(part, output)| {
                let own = self
                    .transposed()
                    .columns(part * rows, output.len() / other.shape[1]);
                own.transposed().mixed_product(other, output);
            });
    }

    /// In mixed precision where that is faster.
    fn mixed_product(self, other: Self, output: &mut [f32]) {
        #[cfg(target_arch = "x86_64")]
        if super::bfloat::product(self, other, output) {
            return;
        }
        self.times(other, 1.0, output, other.shape[1]);
    }

    /// Adds `scale × self · other` to `output`, whose rows are `stride` apart.
    #[expect(unsafe_code, reason = "gemm takes raw pointers")]
    fn times(self, other: Self, scale: f32, output: &mut [f32], stride: usize) {
        let [rows, inner] = self.shape;
        let [other_inner, columns] = other.shape;
        let fits = |length: usize, [rows, columns]: [usize; 2], [down, across]: [usize; 2]| {
            rows > 0 && columns > 0 && (rows - 1) * down + (columns - 1) * across < length
        };
        assert!(
            inner == other_inner
                && columns <= stride
                && fits(output.len(), [rows, columns], [stride, 1])
        );
        assert!([self, other].iter().all(|matrix| fits(
            matrix.values.len(),
            matrix.shape,
            matrix.strides
        )));
        // SAFETY: the assertions keep each matrix inside its slice, and `output` is borrowed alone.
        unsafe {
            gemm::gemm(
                rows,
                columns,
                inner,
                output.as_mut_ptr(),
                1,
                stride as isize,
                true,
                self.values.as_ptr(),
                self.strides[1] as isize,
                self.strides[0] as isize,
                other.values.as_ptr(),
                other.strides[1] as isize,
                other.strides[0] as isize,
                1.0,
                scale,
                false,
                false,
                false,
                gemm::Parallelism::None,
            );
        }
    }
}

/// A stack of `[rows, inner] · [inner, columns]`.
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
            a.product(b, output);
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
            upstream.product(b.transposed(), da);
            a.transposed().product(upstream, db);
        }
    }
}

/// Where a weight matrix's gradient is summed. It is empty until something is added.
pub type Sink = Arc<Mutex<Vec<f32>>>;

/// `x · weight`, with a bias where there is a third input. The weight's gradient goes straight to
/// its sink: candle would copy it four times, which takes half as long as working it out.
pub struct Linear {
    pub inner: usize,
    pub columns: usize,
    /// A frozen weight has none.
    pub sink: Option<Sink>,
}

impl Kernel<2> for Linear {
    const SKIPPED: Option<usize> = Some(1);

    fn forward(&self, [x, weight]: [&[f32]; 2], output: &mut [f32]) {
        Matrix::new(x, self.inner).product(Matrix::new(weight, self.columns), output);
    }

    fn backward(
        &self,
        [x, weight]: [&[f32]; 2],
        _: &[f32],
        upstream: &[f32],
        [dx, _]: [&mut [f32]; 2],
    ) {
        let upstream = Matrix::new(upstream, self.columns);
        upstream.product(Matrix::new(weight, self.columns).transposed(), dx);
        if let Some(sink) = &self.sink {
            let mut sum = sink.lock();
            sum.resize(weight.len(), 0.0);
            Matrix::new(x, self.inner)
                .transposed()
                .product(upstream, &mut sum);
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

pub struct Attention {
    heads: usize,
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
                queries.times(keys.transposed(), self.scale(), scores, tokens);
                softmax(scores, tokens);
                Matrix::new(scores, tokens).times(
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
            Matrix::new(probabilities, tokens).transposed().times(
                upstream,
                1.0,
                &mut dqkv[dv..],
                stride,
            );
            dscores.fill(0.0);
            upstream.times(values.transposed(), 1.0, &mut dscores, tokens);
            softmax_backward(probabilities, &mut dscores, tokens);
            let dscores = Matrix::new(&dscores, tokens);
            dscores.times(keys, self.scale(), &mut dqkv[dq..], stride);
            dscores
                .transposed()
                .times(queries, self.scale(), &mut dqkv[dk..], stride);
        }
    }
}
