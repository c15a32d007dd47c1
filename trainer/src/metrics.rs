//! Precision, recall, and the measures of a ranked list. All are percentages.

use relweave_engine::corpus::RelationId;
use std::fmt;

/// The counts that precision, recall and F1 are computed from. `found` facts were predicted,
/// `wanted` facts are labelled true, and `right` facts are both.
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

/// Every distinct threshold, from the highest down, with its tally. Each score comes with whether
/// its answer is right.
fn thresholds(mut scored: Vec<(f32, bool)>, wanted: usize) -> Vec<(f32, Tally)> {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut tally = Tally {
        wanted,
        ..Tally::default()
    };
    let cuts = scored.chunk_by(|a, b| a.0 == b.0).map(|tied| {
        tally.found += tied.len();
        tally.right += tied.iter().filter(|(_, right)| *right).count();
        // The threshold lies half way to the next score, so that a fact slightly below dev's
        // weakest one is not lost.
        let next = scored.get(tally.found).map_or(0.0, |next| next.0);
        (tied[0].0.midpoint(next), tally)
    });
    cuts.filter(|(_, tally)| tally.right > 0).collect()
}

/// The threshold with the best F1.
fn best_threshold(scored: Vec<(f32, bool)>, wanted: usize) -> Option<(f32, Tally)> {
    let all = thresholds(scored, wanted).into_iter();
    all.max_by(|a, b| a.1.f1().total_cmp(&b.1.f1()))
}

/// One predicted triple, and whether the labels have it.
#[derive(Clone, Copy)]
pub struct Answer {
    pub confidence: f32,
    pub relation: RelationId,
    pub right: bool,
}

/// A model's answers in one evaluation, ranked by confidence, with what is needed to measure them.
pub struct Predictions {
    pub name: String,
    pub threshold: f32,
    /// The most confident first.
    answers: Vec<Answer>,
    /// The relation of each labelled fact.
    wanted: Vec<RelationId>,
}

impl Predictions {
    pub fn new(
        name: String,
        threshold: f32,
        mut answers: Vec<Answer>,
        wanted: Vec<RelationId>,
    ) -> Self {
        answers.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        Self {
            name,
            threshold,
            answers,
            wanted,
        }
    }

    pub fn answers(&self) -> &[Answer] {
        &self.answers
    }

    fn down_to(&self, threshold: f32) -> &[Answer] {
        let count = self
            .answers
            .partition_point(|answer| answer.confidence >= threshold);
        &self.answers[..count]
    }

    fn written(&self) -> &[Answer] {
        self.down_to(self.threshold)
    }

    /// The tally at `self.threshold`, over the relations for which `counts` is true.
    pub fn tally(&self, counts: impl Fn(RelationId) -> bool) -> Tally {
        self.tally_at(self.threshold, counts)
    }

    pub fn tally_at(&self, threshold: f32, counts: impl Fn(RelationId) -> bool) -> Tally {
        let found = self
            .down_to(threshold)
            .iter()
            .filter(|answer| counts(answer.relation));
        Tally {
            right: found.clone().filter(|answer| answer.right).count(),
            found: found.count(),
            wanted: self
                .wanted
                .iter()
                .filter(|&&relation| counts(relation))
                .count(),
        }
    }

    /// The confidence of each answer in several evaluations and whether it is right, and the total
    /// number of labelled facts.
    fn pooled<'a>(all: impl IntoIterator<Item = &'a Self>) -> (Vec<(f32, bool)>, usize) {
        let (mut scored, mut wanted) = (Vec::new(), 0);
        for predictions in all {
            scored.extend(
                predictions
                    .answers
                    .iter()
                    .map(|answer| (answer.confidence, answer.right)),
            );
            wanted += predictions.wanted.len();
        }
        (scored, wanted)
    }

    /// The threshold with the best F1 over several evaluations, and its tally.
    pub fn best<'a>(all: impl IntoIterator<Item = &'a Self>) -> (f32, Tally) {
        let (scored, wanted) = Self::pooled(all);
        best_threshold(scored, wanted).unwrap_or((0.5, Tally::default()))
    }

    /// The lowest threshold at which several evaluations together reach `precision`, and its tally.
    pub fn reaching<'a>(
        all: impl IntoIterator<Item = &'a Self>,
        precision: f32,
    ) -> Option<(f32, Tally)> {
        let (scored, wanted) = Self::pooled(all);
        let mut all = thresholds(scored, wanted).into_iter();
        all.rfind(|(_, tally)| tally.precision() >= precision)
    }

    /// The threshold with the best F1 over the relations for which `counts` is true. `None` if none
    /// of their answers is right.
    pub fn best_for(&self, counts: impl Fn(RelationId) -> bool) -> Option<f32> {
        let scored = self
            .answers
            .iter()
            .filter(|answer| counts(answer.relation))
            .map(|answer| (answer.confidence, answer.right));
        best_threshold(scored.collect(), self.tally(&counts).wanted).map(|(threshold, _)| threshold)
    }

    /// The precision-recall curve: the tally at the rank of each right answer.
    pub fn curve(&self) -> impl Iterator<Item = Tally> {
        let ranks = (1..).zip(&self.answers).filter(|(_, answer)| answer.right);
        (1..).zip(ranks).map(|(right, (found, _))| Tally {
            right,
            found,
            wanted: self.wanted.len(),
        })
    }

    /// The area under the precision-recall curve.
    pub fn auc(&self) -> f32 {
        self.curve().fold(0.0, |sum, tally| sum + tally.precision())
            / self.wanted.len().max(1) as f32
    }

    /// The precision of the first `rank` answers. If there are fewer, the missing ones count as
    /// wrong.
    pub fn precision_at(&self, rank: usize) -> f32 {
        percent(
            self.answers
                .iter()
                .take(rank)
                .filter(|answer| answer.right)
                .count(),
            rank,
        )
    }

    /// Bins the answers above the threshold by tenths of confidence. Each bin has its count, mean
    /// confidence and precision.
    pub fn bins(&self) -> impl Iterator<Item = (usize, f32, f32)> {
        let tenth = |answer: &Answer| ((answer.confidence * 10.0) as usize).min(9);
        self.written()
            .chunk_by(move |a, b| tenth(a) == tenth(b))
            .map(|bin| {
                let confidence: f32 = bin.iter().map(|answer| 100.0 * answer.confidence).sum();
                (
                    bin.len(),
                    confidence / bin.len() as f32,
                    percent(bin.iter().filter(|answer| answer.right).count(), bin.len()),
                )
            })
    }

    pub fn calibration_error(&self) -> f32 {
        let gaps = self
            .bins()
            .map(|(count, confidence, precision)| count as f32 * (confidence - precision).abs());
        gaps.fold(0.0, |sum, gap| sum + gap) / self.written().len().max(1) as f32
    }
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

    #[test]
    fn the_measures_of_a_ranked_list_by_hand() {
        let relation = RelationId::new(0);
        let answers =
            [(0.2, true), (0.95, true), (0.95, false), (0.6, true)].map(|(confidence, right)| {
                Answer {
                    confidence,
                    relation,
                    right,
                }
            });
        let predictions = Predictions::new(String::new(), 0.5, answers.into(), vec![relation; 4]);
        let found = [
            predictions.auc(),
            predictions.precision_at(2),
            predictions.precision_at(6),
            predictions.calibration_error(),
            predictions.tally(|_| true).recall(),
        ];
        crate::assert_close(
            &found,
            &[
                (100.0 + 200.0 / 3.0 + 75.0) / 4.0,
                50.0,
                50.0,
                (2.0 * 45.0 + 40.0) / 3.0,
                50.0,
            ],
            1e-3,
        );
    }
}
