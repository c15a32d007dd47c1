//! The text of a PDF. A PDF only says where each glyph is drawn, so the structure comes from
//! geometry: `glyphs` collects them, `lines` joins them, `margins` drops running heads and page
//! numbers, and `blocks` finds paragraphs, list items and table rows. The order of drawing is taken
//! for the order of reading.

mod blocks;
mod glyphs;
mod lines;
mod margins;

use anyhow::{Result, anyhow, bail, ensure};
use hayro_interpret::InterpreterCache;
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use lines::Line;
use relweave_plugin::counted;

/// Lengths are in points, from the top left corner.
struct Page {
    width: f64,
    height: f64,
    has_image: bool,
    lines: Vec<Line>,
}

pub fn text(name: &str, bytes: Vec<u8>, warnings: &mut Vec<String>) -> Result<String> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => anyhow!("{name} is encrypted; save it without a password"),
        LoadPdfError::Invalid => anyhow!("{name} is damaged, or is not a PDF file"),
    })?;
    let cache = InterpreterCache::new();
    let (mut pages, mut known, mut unknown) = (Vec::new(), 0, 0);
    for page in pdf.pages().iter() {
        let mut drawn = glyphs::draw(page, &cache);
        (known, unknown) = (known + drawn.glyphs.len(), unknown + drawn.unknown);
        pages.push(Page {
            width: drawn.size.0,
            height: drawn.size.1,
            has_image: drawn.has_image,
            lines: lines::lines(&mut drawn.glyphs),
        });
    }
    ensure!(
        unknown <= known,
        "{name} has fonts that do not say which letters they draw; run OCR on it first"
    );
    margins::remove(&mut pages);
    let scanned = (1..)
        .zip(&pages)
        .filter(|(_, page)| page.has_image && page.lines.is_empty());
    let scanned: Vec<usize> = scanned.map(|(number, _)| number).collect();
    if pages.iter().all(|page| page.lines.is_empty()) {
        ensure!(
            scanned.is_empty(),
            "{name} is scanned, and has no text; run OCR on it first"
        );
        bail!("{name} has no text, or is damaged");
    }
    if let Some(first) = scanned.first() {
        let count = counted(scanned.len(), "page");
        warnings.push(format!(
            "{name} has {count} with a picture and no text, such as page {first}; run OCR on a scan first"
        ));
    }
    if unknown > known / 100 {
        warnings.push(format!(
            "{name} has {} whose font does not say which letter it is",
            counted(unknown, "glyph")
        ));
    }
    Ok(blocks::text(&pages))
}
