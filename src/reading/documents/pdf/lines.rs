//! Joins glyphs into words and lines. All gaps are measured in font sizes.

use super::glyphs::Glyph;
use relweave_plugin::prose::raised;
use unicode_normalization::UnicodeNormalization;

/// A wider gap parts two words, where the file draws no space.
const WORD_GAP: f64 = 0.15;
/// A wider gap may part two cells of a table.
const CELL_GAP: f64 = 0.9;
/// How much wider it must be for each of the first three spaces that the file draws in it.
const SPACE_ALLOWANCE: f64 = 0.45;
/// A gap as wide as this parts two cells, however wide the line's other gaps are.
const SURE_CELL_GAP: f64 = 3.0;

/// A line of text or, in a table, the part of it that is in one cell.
pub struct Line {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub size: f64,
    pub first_word_width: f64,
    /// Whether it started with a bullet, which `text` lacks.
    pub has_bullet: bool,
}

struct Word {
    /// The word as a line of its own.
    line: Line,
    /// How many spaces the file draws after it.
    spaces: u32,
}

pub fn lines(glyphs: &mut [Glyph]) -> Vec<Line> {
    let is_level =
        |a: &Glyph, b: &Glyph| (a.origin.y - b.origin.y).abs() < 0.6 * a.size.max(b.size);
    let draws_spaces = glyphs.iter().any(|glyph| glyph.text == " ");
    let lines = glyphs.chunk_by_mut(is_level).flat_map(|line| {
        // Letters from a second font may be drawn after the rest of their line.
        if !line.is_sorted_by(|a, b| b.origin.x > a.origin.x - a.size) {
            line.sort_by(|a, b| a.origin.x.total_cmp(&b.origin.x));
        }
        cells(words(line), draws_spaces)
    });
    lines.collect()
}

fn words(line: &[Glyph]) -> Vec<Word> {
    // The middle size is that of the text, and not of a footnote mark or an enlarged first letter.
    let mut by_size: Vec<&Glyph> = line.iter().collect();
    by_size.sort_by(|a, b| a.size.total_cmp(&b.size));
    let usual = by_size[line.len() / 2];
    let mut words = Vec::<Word>::new();
    for glyph in line {
        if glyph.text.starts_with(char::is_whitespace) && glyph.text.trim().is_empty() {
            if let Some(word) = words.last_mut() {
                word.spaces += 1;
            }
            continue;
        }
        let (left, right) = (glyph.origin.x, glyph.origin.x + glyph.width);
        let is_raised = glyph.origin.y < usual.origin.y - 0.2 * usual.size;
        let text = match is_raised && glyph.size < 0.9 * usual.size {
            true => &raised(&glyph.text),
            false => &glyph.text,
        };
        match words.last_mut() {
            Some(Word {
                line: word,
                spaces: 0,
            }) if left - word.right < WORD_GAP * usual.size => {
                let overlaps = left < word.right - 0.2 * usual.size;
                append(&mut word.text, text, overlaps);
                word.right = word.right.max(right);
                word.first_word_width = word.right - word.left;
            }
            _ => words.push(Word {
                spaces: 0,
                line: Line {
                    text: text.clone(),
                    left,
                    right,
                    baseline: usual.origin.y,
                    size: usual.size,
                    first_word_width: glyph.width,
                    has_bullet: false,
                },
            }),
        }
    }
    words
}

/// TeX draws an accent, and then its letter in the same place.
fn append(word: &mut String, letter: &str, overlaps: bool) {
    const ACCENTS: &str = "`´ˆ˜¯˘˙¨˚˝ˇ¸";
    const COMBINING: &str =
        "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}\u{327}";
    let mut accents = ACCENTS.chars().zip(COMBINING.chars());
    match accents.find(|&(accent, _)| overlaps && word.ends_with(accent)) {
        Some((_, mark)) => {
            word.pop();
            word.extend(letter.replace('ı', "i").chars().chain([mark]).nfc());
        }
        None => *word += letter,
    }
}

/// Symbol fonts have their bullets in Unicode's private use area.
fn is_bullet(word: &str) -> bool {
    let is_mark = |c| "•◦▪▫■□●○‣⁃∙·➢➤✓".contains(c) || ('\u{e000}'..='\u{f8ff}').contains(&c);
    word.chars().count() == 1 && word.starts_with(is_mark)
}

/// A dash, or a number or letter such as "2." or "(b)". They may also be a sentence's own.
pub fn is_list_marker(word: &str) -> bool {
    let label = word.trim_start_matches('(').strip_suffix(['.', ')']);
    ["-", "–", "*", "o"].contains(&word)
        || label.is_some_and(|label| {
            label.parse::<u8>().is_ok() && label.len() <= 2
                || label.len() == 1 && label.starts_with(char::is_lowercase)
        })
}

/// For each word but the last, whether a border between cells follows it.
fn borders(words: &[Word], draws_spaces: bool) -> Vec<bool> {
    let gap = |pair: &[Word]| (pair[1].line.left - pair[0].line.right) / pair[0].line.size;
    let gaps = Vec::from_iter(words.windows(2).map(gap));
    let mut sorted = gaps.clone();
    sorted.sort_by(f64::total_cmp);
    let is_border = |(word, &gap): (&Word, &f64)| {
        let rank = |width: f64| sorted.partition_point(|&other| other < width);
        // A justified line widens most of its spaces, all by the same amount.
        let alike = rank(1.03 * gap).saturating_sub(rank(0.97 * gap));
        let is_justified = word.spaces > 0 && alike > 1 && 2 * alike > gaps.len();
        let stands_out = gaps.len() < 4 || gap > SURE_CELL_GAP.min(2.0 * sorted[0]);
        let least = CELL_GAP + SPACE_ALLOWANCE * f64::from(word.spaces.min(3));
        gap > least && stands_out && !is_justified
    };
    // In a row of a page that draws its spaces, any gap without one is a border, however narrow.
    let is_row = draws_spaces && words.iter().zip(&gaps).any(is_border);
    let pairs = words.iter().zip(&gaps);
    pairs
        .map(|pair| is_border(pair) || is_row && pair.0.spaces == 0)
        .collect()
}

/// Joins a line's words, except across the borders between cells.
fn cells(mut words: Vec<Word>, draws_spaces: bool) -> Vec<Line> {
    if words.len() > 1 && is_bullet(&words[0].line.text) {
        words.remove(0);
        words[0].line.has_bullet = true;
    }
    let borders = [true].into_iter().chain(borders(&words, draws_spaces));
    let mut cells: Vec<Line> = Vec::new();
    for (Word { line: word, .. }, follows_border) in words.into_iter().zip(borders) {
        let is_first = cells.len() == 1;
        match cells.last_mut() {
            Some(cell) if !follows_border || is_first && is_list_marker(&cell.text) => {
                cell.text.extend([" ", &word.text]);
                cell.right = word.right;
            }
            _ => cells.push(word),
        }
    }
    cells
}
