//! Matrix products on slices.

use rayon::prelude::*;

/// A view of a slice as a matrix.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a> {
    values: &'a [f32],
    pub shape: [usize; 2],
    /// The distance in `values` to the next row and to the next column. One of them is 1.
    pub strides: [usize; 2],
}

impl<'a> Matrix<'a> {
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self {
            values,
            shape: [values.len() / columns, columns],
            strides: [columns, 1],
        }
    }

    /// One row. The matrix's rows must be contiguous.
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

    /// Adds `self · other` to `output`. If there are more cores than examples in a training step,
    /// the rows are divided among the spare ones.
    pub fn multiply_into(self, other: Self, output: &mut [f32]) {
        const MIN_ROWS: usize = 64;
        let parts = (rayon::current_num_threads() / crate::example::EXAMPLES_IN_STEP)
            .min(self.shape[0] / MIN_ROWS);
        if parts < 2 {
            return self.multiply_on_one_thread(other, output);
        }
        let rows = self.shape[0].div_ceil(parts);
        output
            .par_chunks_mut(rows * other.shape[1])
            .enumerate()
            .for_each(|(part, output)| {
                let own = self
                    .transposed()
                    .columns(part * rows, output.len() / other.shape[1]);
                own.transposed().multiply_on_one_thread(other, output);
            });
    }

    /// Adds `self · other` to `output`, in mixed precision where that is faster.
    fn multiply_on_one_thread(self, other: Self, output: &mut [f32]) {
        #[cfg(target_arch = "x86_64")]
        if super::bfloat::product(self, other, output) {
            return;
        }
        self.gemm_into(other, 1.0, output, other.shape[1]);
    }

    /// Adds `scale × self · other` to `output`, whose rows are `stride` apart.
    #[expect(unsafe_code, reason = "gemm takes raw pointers")]
    pub fn gemm_into(self, other: Self, scale: f32, output: &mut [f32], stride: usize) {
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
