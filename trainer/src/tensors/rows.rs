//! Kernels that repeat, sum and combine whole rows.

use super::kernel::{Kernel, add_to, sum_by, vectorised};
use super::stacked::Stacking;
use relweave_engine::network::table::{RowSums, Term};

#[inline(always)]
fn add_product(sum: &mut [f32], a: &[f32], b: &[f32]) {
    for ((sum, a), b) in sum.iter_mut().zip(a).zip(b) {
        *sum += a * b;
    }
}

/// One axis of a tensor: its size `count`, and the product `inner` of the sizes after it.
#[derive(Clone, Copy)]
pub struct Axis {
    pub count: usize,
    pub inner: usize,
}

impl Axis {
    fn repeat(self, short: &[f32], long: &mut [f32]) {
        for (short, long) in short
            .chunks(self.inner)
            .zip(long.chunks_mut(self.count * self.inner))
        {
            match short {
                [value] => long.fill(*value),
                _ => long
                    .chunks_mut(self.inner)
                    .for_each(|copy| copy.copy_from_slice(short)),
            }
        }
    }

    fn sum(self, long: &[f32], short: &mut [f32]) {
        vectorised!(for (short, long) in short
            .chunks_mut(self.inner)
            .zip(long.chunks(self.count * self.inner))
        {
            if let [sum] = short {
                *sum = sum_by(long, long, |x, _| x);
            } else {
                for part in long.chunks(self.inner) {
                    add_to(short, part);
                }
            }
        });
    }
}

pub struct Repeat(pub Axis);

impl Kernel<1> for Repeat {
    fn forward(&self, [x]: [&[f32]; 1], output: &mut [f32]) {
        self.0.repeat(x, output);
    }

    fn backward(&self, _: [&[f32]; 1], _: &[f32], upstream: &[f32], [dx]: [&mut [f32]; 1]) {
        self.0.sum(upstream, dx);
    }
}

pub struct Sum(pub Axis);

impl Kernel<1> for Sum {
    fn forward(&self, [x]: [&[f32]; 1], output: &mut [f32]) {
        self.0.sum(x, output);
    }

    fn backward(&self, _: [&[f32]; 1], _: &[f32], upstream: &[f32], [dx]: [&mut [f32]; 1]) {
        self.0.repeat(upstream, dx);
    }
}

/// For each head and tail, the sum over all bridges of `a[head, bridge] ⊙ b[bridge, tail]`.
pub struct Compose {
    pub entities: usize,
    pub width: usize,
}

impl Compose {
    #[inline(always)]
    fn each(&self, mut visit: impl FnMut([std::ops::Range<usize>; 3])) {
        let cell = |row: usize, column: usize| {
            let start = (row * self.entities + column) * self.width;
            start..start + self.width
        };
        for head in 0..self.entities {
            for bridge in 0..self.entities {
                for tail in 0..self.entities {
                    visit([cell(head, bridge), cell(bridge, tail), cell(head, tail)]);
                }
            }
        }
    }
}

impl Kernel<2> for Compose {
    fn forward(&self, [a, b]: [&[f32]; 2], output: &mut [f32]) {
        vectorised!(self.each(
            #[inline(always)]
            |[to, from, pair]| add_product(&mut output[pair], &a[to], &b[from])
        ));
    }

    fn backward(
        &self,
        [a, b]: [&[f32]; 2],
        _: &[f32],
        upstream: &[f32],
        [da, db]: [&mut [f32]; 2],
    ) {
        vectorised!(self.each(
            #[inline(always)]
            |[to, from, pair]| {
                add_product(
                    &mut da[to.clone()],
                    &upstream[pair.clone()],
                    &b[from.clone()],
                );
                add_product(&mut db[from], &upstream[pair], &a[to]);
            }
        ));
    }
}

/// The engine's [`RowSums::compute`], which builds a path's vectors from rows of the windows' tables,
/// with its derivative.
pub struct Mix {
    pub row_sums: RowSums,
    pub stacking: Stacking,
}

impl Kernel<1> for Mix {
    fn forward(&self, [tables]: [&[f32]; 1], output: &mut [f32]) {
        output.copy_from_slice(&self.row_sums.compute(&self.stacking.over(tables)).values);
    }

    fn backward(
        &self,
        [tables]: [&[f32]; 1],
        _: &[f32],
        upstream: &[f32],
        [gradient]: [&mut [f32]; 1],
    ) {
        let range = |row| self.stacking.range(row);
        vectorised!(for (terms, upstream) in self
            .row_sums
            .vectors()
            .zip(upstream.chunks(self.stacking.width))
        {
            for &term in terms {
                match term {
                    Term::Row(row) => add_to(&mut gradient[range(row)], upstream),
                    Term::Product(a, b) => {
                        add_product(&mut gradient[range(a)], upstream, &tables[range(b)]);
                        add_product(&mut gradient[range(b)], upstream, &tables[range(a)]);
                    }
                }
            }
        });
    }
}
