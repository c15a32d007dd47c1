//! A Markdown file's words, as its readers see them.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use relweave_plugin::prose::{Layout, page_text};

/// Without front matter, the addresses of links or marks of emphasis.
pub fn text(markdown: &str) -> String {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
    let mut layout = Layout::default();
    let (mut hidden, mut row_has_cell) = (false, false);
    for (event, place) in Parser::new_ext(markdown, options).into_offset_iter() {
        match event {
            // Further down, the parser takes prose between two rules for such a block.
            Event::Start(Tag::MetadataBlock(_)) => hidden = place.start == 0,
            Event::End(TagEnd::MetadataBlock(_)) if hidden => hidden = false,
            Event::Text(words) | Event::Code(words) if !hidden => layout.lines(&words),
            Event::Start(Tag::HtmlBlock) => layout.lines(&page_text(&markdown[place])),
            Event::SoftBreak | Event::HardBreak => layout.line_break(),
            Event::InlineHtml(tag) if tag.starts_with("<br") => layout.line_break(),
            Event::Start(Tag::Item) => layout.item(),
            Event::End(TagEnd::Item) => layout.end_item(),
            Event::Start(Tag::Table(_)) | Event::End(TagEnd::Table) => layout.table_edge(),
            Event::Start(Tag::TableHead | Tag::TableRow) => {
                row_has_cell = false;
                layout.row();
            }
            Event::Start(Tag::TableCell) if row_has_cell => layout.next_cell(),
            Event::Start(Tag::TableCell) => row_has_cell = true,
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image) => {}
            Event::End(_) => layout.paragraph(),
            _ => {}
        }
    }
    layout.finish()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_words_are_left() {
        let markdown = "---\r\ntitle: Karl\r\n---\r\n# Ida\r\n*Ida* was born\r\nin [Bergen](https://example.org/Oslo) &amp; left.\r\n\r\n- one\r\n  - two\r\n\r\n---\r\nShe sailed.\r\n---\r\n\r\n|a|b|\r\n|-|-|\r\n|1|2|\r\n\r\n<div>Far <b>away</b></div>\r\n";
        assert_eq!(
            super::text(markdown),
            "Ida\n\nIda was born\nin Bergen & left.\n- one\n- two\n\nShe sailed.\n\na | b\n1 | 2\n\nFar away"
        );
    }
}
