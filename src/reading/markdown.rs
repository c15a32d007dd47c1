//! A Markdown file's words, as its readers see them.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Without front matter, the addresses of links or marks of emphasis. An empty line ends each block.
pub fn plain(markdown: &str) -> String {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
    let mut text = String::new();
    let mut hidden = false;
    for (event, place) in Parser::new_ext(markdown, options).into_offset_iter() {
        match event {
            // Further down, the parser takes prose between two rules for such a block.
            Event::Start(Tag::MetadataBlock(_)) => hidden = place.start == 0,
            Event::End(TagEnd::MetadataBlock(_)) if hidden => hidden = false,
            Event::Text(words) | Event::Code(words) | Event::Html(words) if !hidden => {
                text += &words
            }
            Event::SoftBreak | Event::HardBreak => text += "\n",
            Event::InlineHtml(tag) if tag.starts_with("<br") => text += "\n",
            Event::End(TagEnd::TableCell) => text += " | ",
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image) => {}
            Event::End(_) | Event::Start(Tag::List(_)) if !text.is_empty() => {
                text.truncate(text.trim_end().len());
                text += "\n\n";
            }
            _ => {}
        }
    }
    text.trim().into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_words_are_left() {
        let markdown = "---\r\ntitle: Karl\r\n---\r\n# Ida\r\n*Ida* was born\r\nin [Bergen](https://example.org/Oslo) &amp; left.\r\n\r\n- one\r\n  - two\r\n\r\n---\r\nShe sailed.\r\n---\r\n";
        assert_eq!(
            super::plain(markdown),
            "Ida\n\nIda was born\nin Bergen & left.\n\none\n\ntwo\n\nShe sailed."
        );
    }
}
