//! Maps offsets between a source text and the result of rewriting it.

use relweave_engine::corpus::ByteSpan;
use std::ops::Range;

const SOURCE: usize = 0;
const RESULT: usize = 1;

/// The parts of the source that the result has, in order. What lies between them was dropped or inserted.
#[derive(Default)]
pub struct Alignment(Vec<Part>);

struct Part {
    /// In the source and in the result.
    ranges: [Range<usize>; 2],
    /// Whether both have the same bytes. Otherwise the part is only ever mapped whole.
    is_copy: bool,
}

impl Alignment {
    /// Notes that the last `length` bytes of `result` stand for `range` of `source`.
    pub fn add(&mut self, source: &str, range: Range<usize>, result: &str, length: usize) {
        let written = result.len() - length..result.len();
        if let Some(Part {
            ranges: [from, to],
            is_copy: true,
        }) = self.0.last_mut()
            && source[from.end..range.end] == result[to.end..]
        {
            (from.end, to.end) = (range.end, written.end);
        } else if length > 0 {
            self.0.push(Part {
                is_copy: source[range.clone()] == result[written.clone()],
                ranges: [range, written],
            });
        }
    }

    pub fn to_source(&self, span: ByteSpan) -> ByteSpan {
        self.map(span, RESULT, SOURCE)
    }

    pub fn to_result(&self, span: ByteSpan) -> ByteSpan {
        self.map(span, SOURCE, RESULT)
    }

    /// A span that touches no part becomes an empty one.
    fn map(&self, span: ByteSpan, from: usize, to: usize) -> ByteSpan {
        let parts = &self.0;
        let before = parts.partition_point(|part| part.ranges[from].end <= span.start);
        let until = parts.partition_point(|part| part.ranges[from].start < span.end);
        if until <= before {
            let last = parts[..before].last();
            let at = last.map_or(0, |part| part.ranges[to].end);
            return (at..at).into();
        }
        let (first, last) = (&parts[before], &parts[until - 1]);
        let (mut start, mut end) = (first.ranges[to].start, last.ranges[to].end);
        if first.is_copy {
            start += span.start.saturating_sub(first.ranges[from].start);
        }
        if last.is_copy {
            end -= last.ranges[from].end.saturating_sub(span.end);
        }
        (start..end).into()
    }
}
