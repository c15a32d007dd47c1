use std::fmt;

/// Counts of facts, from which precision, recall and F1 follow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub right: usize,
    pub found: usize,
    pub wanted: usize,
}

fn percent(part: usize, whole: usize) -> f32 {
    100.0 * part as f32 / whole.max(1) as f32
}

impl Tally {
    pub fn count(&mut self, found: bool, wanted: bool) {
        self.add(Self {
            right: (found && wanted).into(),
            found: found.into(),
            wanted: wanted.into(),
        });
    }

    pub fn add(&mut self, other: Self) {
        self.right += other.right;
        self.found += other.found;
        self.wanted += other.wanted;
    }

    pub fn precision(self) -> f32 {
        percent(self.right, self.found)
    }

    pub fn recall(self) -> f32 {
        percent(self.right, self.wanted)
    }

    pub fn f1(self) -> f32 {
        percent(2 * self.right, self.found + self.wanted)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "F1 {:.1} (precision {:.1}, recall {:.1})",
            self.f1(),
            self.precision(),
            self.recall()
        )
    }
}

/// The threshold with the best F1 for scores that are each right or wrong, and its tally.
pub fn best_threshold(mut scored: Vec<(f32, bool)>, wanted: usize) -> Option<(f32, Tally)> {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut tally = Tally {
        wanted,
        ..Tally::default()
    };
    let cuts = scored.chunk_by(|a, b| a.0 == b.0).map(|tied| {
        tally.found += tied.len();
        tally.right += tied.iter().filter(|(_, right)| *right).count();
        // Half way to the next score, or a fact a shade below dev's weakest would be lost.
        (
            tied[0]
                .0
                .midpoint(scored.get(tally.found).map_or(0.0, |next| next.0)),
            tally,
        )
    });
    cuts.filter(|(_, tally)| tally.right > 0)
        .max_by(|a, b| a.1.f1().total_cmp(&b.1.f1()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threshold_is_where_f1_peaks() {
        let scored = vec![
            (0.2, false),
            (0.9, true),
            (0.7, false),
            (0.6, true),
            (0.4, false),
        ];
        let (threshold, tally) = best_threshold(scored, 2).unwrap();
        assert_eq!((threshold, tally.f1()), (0.5, 80.0));
    }
}
