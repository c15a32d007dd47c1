//! Where a document is cut into windows. Each cut is chosen by the text around it and never by its
//! position, so an edit leaves the windows elsewhere as they were.

use super::window::{Boundary, Piece};
use rustc_hash::FxBuildHasher;
use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

/// A window's work grows with the cube of its entities, so a dense list gets shorter windows.
const MOST_ENTITIES: usize = 64;
/// A paragraph with fewer tokens, such as a heading or a list item, is read with the next one.
const SHORT_PARAGRAPH: usize = 64;
/// The tokens after a boundary that give it its rank among its equals, and the number of ranks.
const RANKED_BY: usize = 8;
const RANKS: u64 = 1024;

/// The ranges of `pieces` that become windows. A section of up to `room` is one, and a longer one is
/// cut into windows of up to `room_when_cut`. No piece is left out.
pub(super) fn windows(pieces: &[Piece], room: usize, room_when_cut: usize) -> Vec<Range<usize>> {
    let mut windows = Vec::new();
    for section in sections(pieces) {
        if fitting(pieces[section.clone()].iter(), room) == section.len() {
            windows.push(section);
            continue;
        }
        let room = room_when_cut;
        let parts = parts(pieces, section.clone(), room - room / 6);
        // A section that is only a little too long is read almost whole by its second window.
        let overlap = if parts.len() == 2 { room } else { room / 6 };
        windows.extend(parts.into_iter().map(|part| {
            if part.start == section.start || pieces[part.start].boundary == Boundary::Subject {
                return part;
            }
            let backwards = pieces[section.start..part.end].iter().rev();
            let earliest = part.end - fitting(backwards, room.min(part.len() + overlap));
            let starts = (earliest..part.start).rev();
            let start = starts.max_by_key(|&at| pieces[at].boundary.min(Boundary::Sentence));
            start.unwrap_or(part.start)..part.end
        }));
    }
    windows
}

/// A section ends after a long paragraph, if the next one can be understood without it.
fn sections(pieces: &[Piece]) -> Vec<Range<usize>> {
    let (mut sections, mut start, mut paragraph) = (Vec::new(), 0, 0);
    for at in (1..pieces.len()).filter(|&at| pieces[at].boundary >= Boundary::Paragraph) {
        if pieces[at].boundary == Boundary::Subject && at - paragraph >= SHORT_PARAGRAPH {
            sections.push(start..at);
            start = at;
        }
        paragraph = at;
    }
    sections.extend((start < pieces.len()).then_some(start..pieces.len()));
    sections
}

/// Cuts a section in two at its best boundary, and so on until each part has at most `room`.
fn parts(pieces: &[Piece], section: Range<usize>, room: usize) -> Vec<Range<usize>> {
    let rank = |at: usize| {
        let after = pieces[at..].iter().take(RANKED_BY);
        after.fold(0, |hash, piece| FxBuildHasher.hash_one((hash, piece.token))) % RANKS
    };
    let (mut parts, mut waiting) = (Vec::new(), vec![section]);
    while let Some(part) = waiting.pop() {
        if fitting(pieces[part.clone()].iter(), room) == part.len() {
            parts.push(part);
            continue;
        }
        let margin = (part.len().min(room) / 3).max(1);
        let inner = part.start + margin..=part.end - margin;
        let best = inner.clone().map(|at| pieces[at].boundary).max();
        let middle = part.start.midpoint(part.end);
        let cut = inner
            .filter(|&at| Some(pieces[at].boundary) == best)
            .max_by_key(|&at| (rank(at), Reverse(at.abs_diff(middle))))
            .unwrap_or(middle);
        waiting.extend([cut..part.end, part.start..cut]);
    }
    parts
}

/// How many of the first `pieces` fit one window.
fn fitting<'a>(pieces: impl Iterator<Item = &'a Piece>, room: usize) -> usize {
    let mut entities = Vec::new();
    let fits = |piece: &&Piece| {
        entities.extend(piece.marks.filter(|entity| !entities.contains(entity)));
        entities.len() < MOST_ENTITIES
    };
    pieces.take(room).take_while(fits).count()
}
