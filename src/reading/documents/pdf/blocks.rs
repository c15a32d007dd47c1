//! Finds paragraphs, list items and table rows, by how each line stands to the one before it.

use super::Page;
use super::lines::{Line, is_list_marker};
use relweave_plugin::prose::{Layout, PAGE_MARK};
use std::collections::BTreeMap;

/// The right edge of a line's column is the furthest that this many lines on each side of it reach.
const NEIGHBOURS: usize = 6;
/// The most lines of a table cell. A longer way back up the page leads to the next column of text.
const CELL_LINES: f64 = 8.0;

/// What stands between two lines.
#[derive(Clone, Copy, PartialEq)]
enum Joint {
    /// The text ran on.
    Wrap,
    /// The line was ended, but not the paragraph; or it cannot be told whether it was.
    Break,
    Cell,
    Block,
}

struct Placed<'a> {
    line: &'a Line,
    page: usize,
    /// The right edge of its column.
    edge: f64,
    /// Whether lines are surely wrapped at that edge: it is near the page's, or the column is prose.
    is_wrapped: bool,
    /// To the line before it.
    joint: Joint,
}

pub fn text(pages: &[Page]) -> String {
    let mut lines: Vec<Placed> = pages.iter().enumerate().flat_map(placed).collect();
    let spacing = usual_spacing(&lines);
    let (mut start, mut previous_cell) = (0, None);
    for index in 1..lines.len() {
        let (first, above, line) = (&lines[start], &lines[index - 1], &lines[index]);
        let joint = joint(first, above, line, spacing, previous_cell);
        match joint {
            Joint::Block => (start, previous_cell) = (index, None),
            Joint::Cell => previous_cell = Some(above.line),
            Joint::Wrap | Joint::Break => {}
        }
        lines[index].joint = joint;
    }
    write(&lines)
}

fn placed((number, page): (usize, &Page)) -> impl Iterator<Item = Placed<'_>> {
    page.lines.iter().enumerate().map(move |(index, line)| {
        let near = page.lines[index.saturating_sub(NEIGHBOURS)..].iter();
        let column = near.take(2 * NEIGHBOURS + 1).filter(|other| {
            is_like(line, other) && (line.left - other.left).abs() < 4.0 * line.size
        });
        let (mut edge, mut count, mut in_sentence) = (line.right, 0, 0);
        for other in column {
            edge = edge.max(other.right);
            count += 1;
            in_sentence += usize::from(other.text.starts_with(char::is_lowercase));
        }
        Placed {
            line,
            page: number,
            edge,
            is_wrapped: edge > 0.8 * page.width || 3 * in_sentence > count,
            joint: Joint::Block,
        }
    })
}

/// Whether two lines have the same font size, or nearly.
fn is_like(a: &Line, b: &Line) -> bool {
    (a.size - b.size).abs() < 0.08 * a.size
}

/// The most common distance between the lines of a sentence, in font sizes.
fn usual_spacing(lines: &[Placed]) -> f64 {
    let mut counts = BTreeMap::<i64, usize>::new();
    for pair in lines.windows(2) {
        let (above, line) = (pair[0].line, pair[1].line);
        let distance = (line.baseline - above.baseline) / line.size;
        if (0.8..3.0).contains(&distance) && line.text.starts_with(char::is_lowercase) {
            *counts.entry((distance * 20.0).round() as i64).or_default() += 1;
        }
    }
    let usual = counts.into_iter().max_by_key(|&(_, count)| count);
    usual.map_or(1.3, |(twentieths, _)| twentieths as f64 / 20.0)
}

fn has_full_stop(line: &Line) -> bool {
    let text = line.text.trim_end_matches(['"', '”', '’', ')', ' ']);
    text.ends_with(['.', '!', '?'])
}

fn has_marker(line: &Line) -> bool {
    let first_word = line.text.split_once(' ');
    first_word.is_some_and(|(word, _)| is_list_marker(word))
}

/// `first` is the first line of the block that `above` is in. In a table row, `previous_cell` is the
/// last line of the cell before the one that `above` is in.
fn joint(
    first: &Placed,
    above: &Placed,
    below: &Placed,
    spacing: f64,
    previous_cell: Option<&Line>,
) -> Joint {
    let in_row = previous_cell.is_some();
    let (a, b) = (above.line, below.line);
    let down = (b.baseline - a.baseline) / b.size;
    // A line is full if the next word would not have fitted on it.
    let is_full = a.right + 0.5 * a.size + b.first_word_width > above.edge;
    let is_prose = !in_row && is_full && a.right - a.left > 14.0 * a.size;
    // The cells of a row start level with each other, or are centred on its tallest.
    let rise_from_start = (first.line.baseline - b.baseline) / b.size;
    if first.page == below.page
        && b.left > a.right
        && (-CELL_LINES * spacing..spacing * 0.7).contains(&down)
        && rise_from_start < 2.0 * spacing
        && (down.abs() < 0.6 || !is_prose)
    {
        return Joint::Cell;
    }
    // The text turns to the next page or column.
    let turns = above.page != below.page || down < 0.0;
    let is_under = b.left < a.right && a.left < b.right && down < 1.2 * spacing;
    if b.has_bullet || !is_like(a, b) || !(is_under || turns && !in_row) {
        return Joint::Block;
    }
    if let Some(previous) = previous_cell {
        return if b.left > previous.right {
            Joint::Wrap
        } else {
            Joint::Block
        };
    }
    let is_item = first.line.has_bullet || has_marker(first.line);
    // A new paragraph is indented, and the text after a list item is outdented.
    let is_shifted = match is_item {
        true => b.left < first.line.left + if first.line.has_bullet { -0.5 } else { 0.5 } * b.size,
        false => b.left > a.left + 0.8 * b.size,
    };
    let has_ended = has_full_stop(a);
    let goes_on = b.text.starts_with(char::is_lowercase) && !has_marker(b);
    if has_marker(b) && (is_item || !is_full || a.text.ends_with(':')) {
        Joint::Block
    } else if goes_on && (is_full || !has_ended) {
        Joint::Wrap
    } else if has_ended && (!is_full || is_shifted || turns) || is_item && is_shifted && !turns {
        Joint::Block
    } else if is_full && (above.is_wrapped || above.joint == Joint::Wrap) {
        Joint::Wrap
    } else if !is_full
        && (turns || has_full_stop(b) || below.is_wrapped && b.right > below.edge - 6.0 * b.size)
    {
        // A heading, and the prose under it.
        Joint::Block
    } else {
        Joint::Break
    }
}

fn write(lines: &[Placed]) -> String {
    let (mut layout, mut pages_marked, mut in_table) = (Layout::default(), 0, false);
    for block in lines.chunk_by(|_, next| next.joint != Joint::Block) {
        let is_row = block.iter().any(|placed| placed.joint == Joint::Cell);
        if std::mem::replace(&mut in_table, is_row) != is_row {
            layout.table_edge();
        }
        for Placed {
            line, page, joint, ..
        } in block
        {
            match joint {
                Joint::Block if is_row => layout.row(),
                Joint::Block if line.has_bullet => layout.item(),
                Joint::Block => layout.paragraph(),
                Joint::Cell => layout.next_cell(),
                Joint::Break if !is_row => layout.line_break(),
                Joint::Break | Joint::Wrap => layout.wrap(),
            }
            // One mark for each page, so that those without text count too.
            let marks = page + 1 - std::mem::replace(&mut pages_marked, page + 1);
            layout.words(&format!(
                "{}{}",
                PAGE_MARK.to_string().repeat(marks),
                line.text
            ));
        }
    }
    layout.finish()
}
