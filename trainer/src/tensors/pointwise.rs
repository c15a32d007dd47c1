//! Kernels that work value by value or row by row, written so that they vectorise.

use super::kernel::{Kernel, sum_by, vectorised};
use crate::network::Unary;
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E};

/// e^x to about six digits. The lower bound on x keeps denormal numbers, which are slow, out of
/// later products.
#[inline(always)]
fn exp(x: f32) -> f32 {
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.clamp(-40.0, 80.0);
    let rounded = x * LOG2_E + ROUNDER;
    let r = x - (rounded - ROUNDER) * LN_2;
    let series = 1.0
        + r * (1.0
            + r * (0.5
                + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
    series * f32::from_bits((rounded.to_bits() << 23).wrapping_add(127 << 23))
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exp(-x))
}

/// The normal distribution function and its density (Abramowitz and Stegun, 7.1.26).
#[inline(always)]
fn normal(x: f32) -> (f32, f32) {
    let t = 1.0 / (1.0 + 0.327_591_1 * FRAC_1_SQRT_2 * x.abs());
    let bell = exp(-0.5 * x * x);
    let series = t
        * (0.254_829_6
            + t * (-0.284_496_74 + t * (1.421_413_8 + t * (-1.453_152 + t * 1.061_405_4))));
    (
        0.5 + (0.5 - 0.5 * series * bell).copysign(x),
        bell * 0.5 * FRAC_1_SQRT_2 * FRAC_2_SQRT_PI,
    )
}

impl Kernel<1> for Unary {
    fn forward(&self, [x]: [&[f32]; 1], output: &mut [f32]) {
        #[inline(always)]
        fn map(x: &[f32], output: &mut [f32], function: impl Fn(f32) -> f32) {
            for (y, &x) in output.iter_mut().zip(x) {
                *y = function(x);
            }
        }
        vectorised!(match self {
            Self::Gelu => map(
                x,
                output,
                #[inline(always)]
                |x| x * normal(x).0
            ),
            Self::Tanh => map(
                x,
                output,
                #[inline(always)]
                |x| 2.0 * sigmoid(2.0 * x) - 1.0
            ),
            Self::Sigmoid => map(x, output, sigmoid),
            Self::Relu => map(x, output, |x| x.max(0.0)),
            Self::Exp => map(x, output, exp),
            Self::Log => map(x, output, f32::ln),
        });
    }

    fn backward(&self, [x]: [&[f32]; 1], y: &[f32], upstream: &[f32], [dx]: [&mut [f32]; 1]) {
        #[inline(always)]
        fn chain(at: &[f32], upstream: &[f32], dx: &mut [f32], slope: impl Fn(f32) -> f32) {
            for ((dx, &at), upstream) in dx.iter_mut().zip(at).zip(upstream) {
                *dx = upstream * slope(at);
            }
        }
        vectorised!(match self {
            Self::Gelu => chain(
                x,
                upstream,
                dx,
                #[inline(always)]
                |x| normal(x).0 + x * normal(x).1
            ),
            Self::Tanh => chain(y, upstream, dx, |y| 1.0 - y * y),
            Self::Sigmoid => chain(y, upstream, dx, |y| y * (1.0 - y)),
            Self::Relu => chain(x, upstream, dx, |x| f32::from(x > 0.0)),
            Self::Exp => chain(y, upstream, dx, |y| y),
            Self::Log => chain(x, upstream, dx, f32::recip),
        });
    }
}

/// Replaces each row of `width` values with its softmax.
pub fn softmax(values: &mut [f32], width: usize) {
    // Maps a float's bits to an integer that sorts the same way, because a maximum of integers
    // vectorises and one of floats does not.
    let ordered = |bits: i32| bits ^ ((bits >> 31) & i32::MAX);
    vectorised!(for row in values.chunks_mut(width) {
        let mut most = i32::MIN;
        for x in &*row {
            most = most.max(ordered(x.to_bits() as i32));
        }
        let most = f32::from_bits(ordered(most) as u32);
        for x in &mut *row {
            *x = exp(*x - most);
        }
        let scale = sum_by(row, row, |x, _| x).recip();
        for x in row {
            *x *= scale;
        }
    });
}

/// Turns the gradient of the probabilities into that of the scores.
pub fn softmax_backward(probabilities: &[f32], gradient: &mut [f32], width: usize) {
    vectorised!(
        for (p, gradient) in probabilities.chunks(width).zip(gradient.chunks_mut(width)) {
            let mean = sum_by(p, gradient, |p, gradient| p * gradient);
            for (gradient, p) in gradient.iter_mut().zip(p) {
                *gradient = p * (*gradient - mean);
            }
        }
    );
}

pub struct Softmax {
    pub width: usize,
}

impl Kernel<1> for Softmax {
    fn forward(&self, [x]: [&[f32]; 1], output: &mut [f32]) {
        output.copy_from_slice(x);
        softmax(output, self.width);
    }

    fn backward(&self, _: [&[f32]; 1], output: &[f32], upstream: &[f32], [dx]: [&mut [f32]; 1]) {
        dx.copy_from_slice(upstream);
        softmax_backward(output, dx, self.width);
    }
}

pub struct LayerNorm {
    pub epsilon: f32,
}

impl LayerNorm {
    /// Writes the row with mean 0 and variance 1, and returns the factor by which it was scaled.
    #[inline(always)]
    fn standardise(&self, row: &[f32], output: &mut [f32]) -> f32 {
        let count = row.len() as f32;
        let mean = sum_by(row, row, |x, _| x) / count;
        let factor = (sum_by(row, row, |x, _| (x - mean) * (x - mean)) / count + self.epsilon)
            .sqrt()
            .recip();
        for (y, x) in output.iter_mut().zip(row) {
            *y = (x - mean) * factor;
        }
        factor
    }
}

impl Kernel<3> for LayerNorm {
    fn forward(&self, [x, scale, shift]: [&[f32]; 3], output: &mut [f32]) {
        vectorised!(
            for (row, output) in x.chunks(scale.len()).zip(output.chunks_mut(scale.len())) {
                self.standardise(row, output);
                for ((y, scale), shift) in output.iter_mut().zip(scale).zip(shift) {
                    *y = *y * scale + shift;
                }
            }
        );
    }

    fn backward(
        &self,
        [x, scale, _]: [&[f32]; 3],
        _: &[f32],
        upstream: &[f32],
        [dx, dscale, dshift]: [&mut [f32]; 3],
    ) {
        let width = scale.len();
        let mut standard = vec![0.0; width];
        vectorised!(for ((row, upstream), dx) in x
            .chunks(width)
            .zip(upstream.chunks(width))
            .zip(dx.chunks_mut(width))
        {
            let factor = self.standardise(row, &mut standard);
            let upstream = &upstream[..width];
            let standard = &standard[..width];
            let dx = &mut dx[..width];
            let (dscale, dshift) = (&mut dscale[..width], &mut dshift[..width]);
            for i in 0..width {
                dscale[i] += upstream[i] * standard[i];
                dshift[i] += upstream[i];
                dx[i] = upstream[i] * scale[i];
            }
            let mean = sum_by(dx, dx, |d, _| d) / width as f32;
            let slope = sum_by(dx, standard, |d, x| d * x) / width as f32;
            for i in 0..width {
                dx[i] = factor * (dx[i] - mean - standard[i] * slope);
            }
        });
    }
}
