//! Finds the parts of a page that are not its content: scripts, menus, footers and what is hidden.

use super::{attribute, is_among, tokens};
use html5gum::{StartTag, Token};
use std::collections::HashMap;
use std::ops::Range;

const NO_CONTENT: &str =
    "button dialog iframe nav noscript script select style svg template textarea title";
const ROLES: &str = "banner contentinfo dialog menu menubar navigation search";
/// The usual values of `class` and `id` for the same, on pages that have no roles.
const NAMES: &str = "breadcrumb breadcrumbs cookie-banner footer menu mw-editsection nav navbar navbox \
    navigation sidebar site-footer site-header skip-link toc";
/// Elements that have no end tag.
const VOID: &str = "area base br col embed hr img input link meta source track wbr";
/// Elements that the next of their kind ends.
const SELF_ENDING: &str = "dd dt li option p td th tr";

struct Element {
    name: Vec<u8>,
    start: usize,
    is_boilerplate: bool,
    /// Whether it is or holds a main heading, an article or the main content. Then it is read, unless
    /// its tag alone rules that out.
    has_content: bool,
}

#[derive(Default)]
struct Finder {
    open: Vec<Element>,
    /// How many of each name are open, so that a stray end tag costs no search.
    counts: HashMap<Vec<u8>, usize>,
    hidden: Vec<Range<usize>>,
    main: Vec<Range<usize>>,
}

/// The byte ranges to leave out, ordered by their start. Unless `is_page`, the source is a text with
/// some tags in it, and only what an end tag closes is left out.
pub fn ranges(html: &str, is_page: bool) -> Vec<Range<usize>> {
    let mut finder = Finder::default();
    for token in tokens(html) {
        match token {
            Token::StartTag(tag) => finder.start(&tag),
            Token::EndTag(tag) if finder.is_open(&tag.name) => {
                while let Some(last) = finder.open.last() {
                    if last.name == **tag.name {
                        finder.end(tag.span.end);
                        break;
                    }
                    finder.end(tag.span.start);
                }
            }
            _ => {}
        }
    }
    while is_page && !finder.open.is_empty() {
        finder.end(html.len());
    }
    if let (true, [main]) = (is_page, &finder.main[..]) {
        finder.hidden.extend([0..main.start, main.end..html.len()]);
    }
    finder.hidden.sort_by_key(|range| range.start);
    finder.hidden
}

impl Finder {
    fn is_open(&self, name: &[u8]) -> bool {
        self.counts.get(name).is_some_and(|&count| count > 0)
    }

    fn start(&mut self, tag: &StartTag<usize>) {
        let name = tag.name.to_vec();
        if tag.self_closing || is_among(VOID, &name) {
            return;
        }
        if is_among(SELF_ENDING, &name) && self.open.last().is_some_and(|last| last.name == name) {
            self.end(tag.span.start);
        }
        let in_content =
            self.is_open(b"article") || self.is_open(b"main") || self.is_open(b"section");
        *self.counts.entry(name.clone()).or_default() += 1;
        self.open.push(Element {
            start: tag.span.start,
            is_boilerplate: is_marked(tag) || !in_content && is_among("header footer", &name),
            has_content: is_among("article h1 main", &name),
            name,
        });
    }

    fn end(&mut self, at: usize) {
        let Some(element) = self.open.pop() else {
            return;
        };
        *self.counts.entry(element.name.clone()).or_insert(1) -= 1;
        let is_whole = is_among("body html", &element.name);
        if is_among(NO_CONTENT, &element.name)
            || element.is_boilerplate && !element.has_content && !is_whole
        {
            self.hidden.push(element.start..at);
        } else if let Some(parent) = self.open.last_mut() {
            parent.has_content |= element.has_content;
        }
        if element.name == b"main" {
            self.main.push(element.start..at);
        }
    }
}

/// Whether an element's attributes hide it, or call it a menu or the like.
fn is_marked(tag: &StartTag<usize>) -> bool {
    let has = |name, values| {
        let mut words = attribute(tag, name).unwrap_or_default().split_whitespace();
        words.any(|word| is_among(values, word.as_bytes()))
    };
    let style = attribute(tag, "style").unwrap_or_default().replace(' ', "");
    // A collapsed section is hidden "until-found". Generators give a section the id of its heading.
    attribute(tag, "hidden").is_some_and(|value| value != "until-found")
        || tag.name == b"sup" && has("class", "reference")
        || has("aria-hidden", "true")
        || has("role", ROLES)
        || has("class", NAMES)
        || has("id", NAMES) && !is_among("h2 h3 h4 h5 h6 section", &tag.name)
        || style.contains("display:none")
}
