//! Chooses where a document is cut into windows. Each cut depends on the text around it and never
//! on its position, so an edit leaves the windows elsewhere unchanged, and their scores stay
//! cached.

use super::pieces::{Boundary, Piece};
use rustc_hash::FxBuildHasher;
use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

/// The cost of a window grows with the cube of its entities, so a dense list gets shorter windows.
const MAX_ENTITIES: usize = 64;
/// A paragraph with fewer tokens than this, such as a heading or a list item, stays with the next
/// one.
const SHORT_PARAGRAPH: usize = 64;
/// Among equally good boundaries, the one with the highest rank is cut. The rank is a hash of this
/// many following tokens, modulo [`RANKS`].
const RANKED_TOKENS: usize = 8;
const RANKS: u64 = 1024;

/// The ranges of `pieces` that become windows, which together cover all of them. A section of up to
/// `max_tokens` is one window. A longer one is cut into overlapping windows of up to
/// `max_tokens_when_cut`.
pub(super) fn windows(
    pieces: &[Piece],
    max_tokens: usize,
    max_tokens_when_cut: usize,
) -> Vec<Range<usize>> {
    let mut windows = Vec::new();
    for section in sections(pieces) {
        if fitting(pieces[section.clone()].iter(), max_tokens) == section.len() {
            windows.push(section);
            continue;
        }
        let max_tokens = max_tokens_when_cut;
        let parts = parts(pieces, section.clone(), max_tokens - max_tokens / 6);
        // If a section has only two parts, the second window reaches back as far as it can.
        let overlap = if parts.len() == 2 {
            max_tokens
        } else {
            max_tokens / 6
        };
        windows.extend(parts.into_iter().map(|part| {
            if part.start == section.start || pieces[part.start].boundary == Boundary::Section {
                return part;
            }
            let backwards = pieces[section.start..part.end].iter().rev();
            let earliest = part.end - fitting(backwards, max_tokens.min(part.len() + overlap));
            let starts = (earliest..part.start).rev();
            let start = starts.max_by_key(|&at| pieces[at].boundary.min(Boundary::Sentence));
            start.unwrap_or(part.start)..part.end
        }));
    }
    windows
}

/// Divides a document into sections that can be read separately. A section ends after a long
/// paragraph, if the next paragraph is a heading or starts with a name.
fn sections(pieces: &[Piece]) -> Vec<Range<usize>> {
    let (mut sections, mut start, mut paragraph) = (Vec::new(), 0, 0);
    for at in (1..pieces.len()).filter(|&at| pieces[at].boundary >= Boundary::Paragraph) {
        if pieces[at].boundary == Boundary::Section && at - paragraph >= SHORT_PARAGRAPH {
            sections.push(start..at);
            start = at;
        }
        paragraph = at;
    }
    sections.extend((start < pieces.len()).then_some(start..pieces.len()));
    sections
}

/// Cuts a section in two at its best boundary, and repeats that until every part fits a window.
fn parts(pieces: &[Piece], section: Range<usize>, max_tokens: usize) -> Vec<Range<usize>> {
    let rank = |at: usize| {
        let after = pieces[at..].iter().take(RANKED_TOKENS);
        after.fold(0, |hash, piece| FxBuildHasher.hash_one((hash, piece.token))) % RANKS
    };
    let (mut parts, mut pending) = (Vec::new(), vec![section]);
    while let Some(part) = pending.pop() {
        if fitting(pieces[part.clone()].iter(), max_tokens) == part.len() {
            parts.push(part);
            continue;
        }
        let margin = (part.len().min(max_tokens) / 3).max(1);
        let inner = part.start + margin..=part.end - margin;
        let best = inner.clone().map(|at| pieces[at].boundary).max();
        let middle = part.start.midpoint(part.end);
        let cut = inner
            .filter(|&at| Some(pieces[at].boundary) == best)
            .max_by_key(|&at| (rank(at), Reverse(at.abs_diff(middle))))
            .unwrap_or(middle);
        pending.extend([cut..part.end, part.start..cut]);
    }
    parts
}

/// How many of the first `pieces` fit one window.
fn fitting<'a>(pieces: impl Iterator<Item = &'a Piece>, max_tokens: usize) -> usize {
    let mut entities = Vec::new();
    let fits = |piece: &&Piece| {
        entities.extend(piece.marks.filter(|entity| !entities.contains(entity)));
        entities.len() < MAX_ENTITIES
    };
    pieces.take(max_tokens).take_while(fits).count()
}
