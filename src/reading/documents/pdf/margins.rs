//! Removes running heads and page numbers, which the file has not marked as such.

use super::Page;
use super::lines::Line;
use std::collections::{HashMap, HashSet};

/// The share of a page's height, at its top and at its bottom, in which they are looked for.
const MARGIN: f64 = 0.15;
/// They stand at least this many font sizes from the baseline of the body's nearest line.
const APART: f64 = 1.6;

pub fn remove(pages: &mut [Page]) {
    let outer: Vec<HashSet<usize>> = pages.iter().map(outer_lines).collect();
    let mut counts = HashMap::<_, usize>::new();
    for (page, outer) in pages.iter().zip(&outer) {
        let keys: HashSet<_> = outer.iter().map(|&line| key(&page.lines[line])).collect();
        keys.into_iter()
            .for_each(|key| *counts.entry(key).or_default() += 1);
    }
    // In a long file, two pages may well open with the same heading.
    let least = if pages.len() <= 5 { 2 } else { 3 };
    for (page, outer) in pages.iter_mut().zip(&outer) {
        let mut indices = 0..;
        page.lines.retain(|line| {
            let is_outer = indices.next().is_some_and(|index| outer.contains(&index));
            !(is_outer && (counts[&key(line)] >= least || is_page_number(&line.text)))
        });
    }
}

/// What a running head has on every page: its place, and its words but for the numbers.
fn key(line: &Line) -> (i64, String) {
    let words = line.text.replace(|c: char| c.is_ascii_digit(), "");
    ((line.baseline / 4.0).round() as i64, words)
}

/// The indices of the lines in the top and bottom margin that stand apart from the rest.
fn outer_lines(page: &Page) -> HashSet<usize> {
    let mut outer = HashSet::new();
    for from_top in [true, false] {
        let depth = |index: usize| match from_top {
            true => page.lines[index].baseline,
            false => page.height - page.lines[index].baseline,
        };
        let mut order: Vec<usize> = (0..page.lines.len()).collect();
        order.sort_by(|&a, &b| depth(a).total_cmp(&depth(b)));
        let is_close = |&a: &usize, &b: &usize| depth(b) - depth(a) < APART * page.lines[a].size;
        let first = order.chunk_by(is_close).next().unwrap_or_default();
        if first.iter().all(|&line| depth(line) < MARGIN * page.height) {
            outer.extend(first);
        }
    }
    outer
}

/// Such as "7", "- 7 -", "Page 7 of 9" or "vii". A year is none.
fn is_page_number(text: &str) -> bool {
    let is_number = |word: &str| {
        word.len() <= 3 && word.parse::<u16>().is_ok() || word.chars().all(|c| "ivx".contains(c))
    };
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.iter().any(|word| is_number(word))
        && (words.iter()).all(|word| is_number(word) || ["page", "Page", "p", "of"].contains(word))
}
