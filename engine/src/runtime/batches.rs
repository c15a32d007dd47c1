//! Groups windows into batches for a GPU, and makes the batches smaller if its memory runs out.

use crate::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A batched matrix product has one matrix for each channel of each window. This limit keeps their
/// number under 65,536.
const MAX_WINDOWS: usize = 256;

/// The most tokens that a batch may have, including padding. On a CPU it is 0, so each window is a
/// batch of its own.
pub struct Batching(AtomicUsize);

impl Batching {
    pub fn new(on_gpu: bool) -> Self {
        Self(AtomicUsize::new(if on_gpu { 16_384 } else { 0 }))
    }

    /// How many of the first items fit in one batch. The first always does.
    fn fitting<T>(&self, items: &[T], tokens: impl Fn(&T) -> usize) -> usize {
        let (budget, mut longest) = (self.0.load(Relaxed), 0);
        let fits = |&(count, item): &(usize, &T)| {
            longest = tokens(item).max(longest);
            count == 1 || (count * longest <= budget && count <= MAX_WINDOWS)
        };
        (1..).zip(items).take_while(fits).count()
    }

    /// Divides items into batches of similar length. On a CPU they keep their order.
    pub fn divide<'a, T>(&self, items: &'a mut [T], tokens: impl Fn(&T) -> usize) -> Vec<&'a [T]> {
        if self.0.load(Relaxed) > 0 {
            items.sort_by_key(&tokens);
        }
        let mut rest = &*items;
        std::iter::from_fn(|| {
            rest.split_off(..self.fitting(rest, &tokens))
                .filter(|batch| !batch.is_empty())
        })
        .collect()
    }

    /// Runs a batch. If memory runs out, it lowers the token limit for all later batches too, and
    /// runs this one in parts.
    pub fn run<T, R>(
        &self,
        mut items: &[T],
        tokens: impl Fn(&T) -> usize,
        run: impl Fn(&[T]) -> Result<Vec<R>, Error>,
    ) -> Result<Vec<R>, Error> {
        let mut results = Vec::new();
        while !items.is_empty() {
            let (batch, rest) = items.split_at(self.fitting(items, &tokens));
            match run(batch) {
                Ok(done) => {
                    results.extend(done);
                    items = rest;
                }
                Err(Error::OutOfMemory(_)) if batch.len() > 1 => {
                    self.0
                        .fetch_min(batch.iter().map(&tokens).sum::<usize>() / 2, Relaxed);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(results)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_are_filled_by_tokens() {
        let mut lengths = [9000, 100, 8000, 300, 20_000];
        assert_eq!(
            Batching::new(false)
                .divide(&mut lengths, |&length| length)
                .len(),
            5
        );
        assert_eq!(
            Batching::new(true).divide(&mut lengths, |&length| length),
            [&[100, 300][..], &[8000], &[9000], &[20_000]]
        );
    }

    #[test]
    fn a_batch_that_does_not_fit_in_memory_is_run_in_parts() {
        let (batching, items) = (Batching::new(true), Vec::from_iter(0..30));
        let device = |most: usize| {
            move |batch: &[i32]| {
                if batch.len() > most {
                    Err(Error::OutOfMemory(String::new()))
                } else {
                    Ok(batch.to_vec())
                }
            }
        };
        assert_eq!(batching.run(&items, |_| 500, device(4)).unwrap(), items);
        assert!(batching.fitting(&items, |_| 500) <= 4);
        assert!(matches!(
            batching.run(&items, |_| 500, device(0)),
            Err(Error::OutOfMemory(_))
        ));
    }
}
