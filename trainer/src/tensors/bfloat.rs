//! Matrix products with bfloat16 factors and float sums, the usual mixed precision of training.
//! AVX-512 BF16 does them at twice the rate of floats, and `gemm` has no kernel for it.

use super::kernel::add_to;
use super::matrix::Matrix;
use std::arch::x86_64::{__m512, __m512bh, _mm512_dpbf16_ps, _mm512_setzero_ps};
use std::mem::transmute;

/// The size of the *tile*: the block of the output that is summed in registers.
const ROWS: usize = 6;
const COLUMNS: usize = 64;
/// How many pairs of values along the inner axis one pass covers, so that its part of the
/// right-hand matrix stays in the L1 cache.
const DEPTH: usize = 128;
/// If any axis is shorter than this, converting the factors takes longer than it saves.
const MIN_SIZE: usize = 48;

/// Adds `a · b` to `output`. It does nothing and returns false if the processor lacks the
/// instructions or the matrices are too small.
#[expect(unsafe_code, reason = "calls a function with target features")]
pub fn product(a: Matrix, b: Matrix, output: &mut [f32]) -> bool {
    let is_worthwhile = a.shape.iter().chain(&b.shape).all(|&size| size >= MIN_SIZE)
        && is_x86_feature_detected!("avx512bf16")
        && is_x86_feature_detected!("avx512f");
    if is_worthwhile {
        // SAFETY: the processor has both features.
        unsafe { multiply(a, b, output) };
    }
    is_worthwhile
}

#[target_feature(enable = "avx512f,avx512bf16")]
fn multiply(a: Matrix, b: Matrix, output: &mut [f32]) {
    let [rows, inner] = a.shape;
    let columns = b.shape[1];
    let depth = inner.div_ceil(2);
    // The kernel reads one value of `a` at a time, so `a` keeps the layout that it has.
    let padded = rows.next_multiple_of(ROWS);
    let (left, strides) = if a.strides[1] == 1 {
        (pairs_in_rows(a, padded), [depth, 1])
    } else {
        (pairs_of_rows(a.transposed(), padded), [1, padded])
    };
    for first in (0..columns).step_by(COLUMNS) {
        let width = COLUMNS.min(columns - first);
        let panel = panel(b.columns(first, width));
        for (pass, panel) in panel.as_chunks().0.chunks(DEPTH).enumerate() {
            for (tile, output) in output.chunks_mut(ROWS * columns).enumerate() {
                let left = &left[tile * ROWS * strides[0] + pass * DEPTH * strides[1]..];
                let sums = tile_product(left, strides, panel);
                for (row, sums) in output.chunks_mut(columns).zip(&sums) {
                    add_to(&mut row[first..first + width], sums);
                }
            }
        }
    }
}

#[target_feature(enable = "avx512f,avx512bf16")]
#[expect(unsafe_code, reason = "views arrays as registers")]
fn tile_product(
    left: &[u32],
    [down, along]: [usize; 2],
    panel: &[[u32; COLUMNS]],
) -> [[f32; COLUMNS]; ROWS] {
    assert!((ROWS - 1) * down + (panel.len() - 1) * along < left.len());
    let mut sums = [[_mm512_setzero_ps(); 4]; ROWS];
    // SAFETY: the assertion covers every index, and each transmute is between plain numbers.
    unsafe {
        for (step, right) in panel.iter().enumerate() {
            let right = transmute::<[u32; COLUMNS], [__m512bh; 4]>(*right);
            for (row, sums) in sums.iter_mut().enumerate() {
                let pair = *left.get_unchecked(row * down + step * along);
                let pair = transmute::<[u32; 16], __m512bh>([pair; 16]);
                for (sum, right) in sums.iter_mut().zip(right) {
                    *sum = _mm512_dpbf16_ps(*sum, pair, right);
                }
            }
        }
        transmute::<[[__m512; 4]; ROWS], _>(sums)
    }
}

/// Rounds two floats to bfloat16, and packs them into one 32-bit word.
#[inline(always)]
fn pair(first: f32, second: f32) -> u32 {
    let rounded = |x: f32| x.to_bits().wrapping_add(0x8000);
    (rounded(first) >> 16) | (rounded(second) & 0xffff_0000)
}

/// Packs up to [`COLUMNS`] columns of the right-hand matrix as `[inner / 2, COLUMNS]` words.
#[inline(always)]
fn panel(b: Matrix) -> Vec<u32> {
    if b.strides[1] == 1 {
        return pairs_of_rows(b, COLUMNS);
    }
    let lines = pairs_in_rows(b.transposed(), COLUMNS);
    let depth = b.shape[0].div_ceil(2);
    let mut panel = vec![0; lines.len()];
    for (step, row) in panel.chunks_exact_mut(COLUMNS).enumerate() {
        for (word, line) in row.iter_mut().zip(lines.chunks_exact(depth)) {
            *word = line[step];
        }
    }
    panel
}

/// Packs adjacent values of each row into words. The result is `[rows, columns / 2]`, with rows of
/// zeros added to reach `rows`.
#[inline(always)]
fn pairs_in_rows(matrix: Matrix, rows: usize) -> Vec<u32> {
    let depth = matrix.shape[1].div_ceil(2);
    let mut words = vec![0; rows * depth];
    for (row, words) in (0..matrix.shape[0]).zip(words.chunks_mut(depth)) {
        let (pairs, odd) = matrix.row(row).as_chunks();
        for (word, &[first, second]) in words.iter_mut().zip(pairs) {
            *word = pair(first, second);
        }
        if let [last] = odd {
            words[depth - 1] = pair(*last, 0.0);
        }
    }
    words
}

/// Packs each value of an even row with the one below it. The result is `[rows / 2, columns]`, with
/// columns of zeros added to reach `columns`.
#[inline(always)]
fn pairs_of_rows(matrix: Matrix, columns: usize) -> Vec<u32> {
    let rows = matrix.shape[0];
    let zeros = vec![0.0; columns];
    let mut words = vec![0; rows.div_ceil(2) * columns];
    for (row, words) in (0..rows).step_by(2).zip(words.chunks_mut(columns)) {
        let next = if row + 1 < rows {
            matrix.row(row + 1)
        } else {
            &zeros
        };
        for ((word, &first), &second) in words.iter_mut().zip(matrix.row(row)).zip(next) {
            *word = pair(first, second);
        }
    }
    words
}
