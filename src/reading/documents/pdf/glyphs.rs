//! Has the library draw a page, and notes the glyphs.

use encoding_rs::WINDOWS_1252;
use hayro_interpret::font::{self, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::object::{self, Dict, Name};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use std::collections::HashSet;
use std::f64::consts::FRAC_PI_2;

/// The library's glyph coordinates have this many units to the font size.
const UNITS_PER_EM: f64 = 1000.0;
/// Text that is turned further than this from a right angle, in radians, is a watermark or a label.
const MOST_TILT: f64 = 0.2;

pub struct Glyph {
    /// Empty where an earlier glyph has the text of both.
    pub text: String,
    /// Where it starts on the baseline.
    pub origin: Point,
    pub width: f64,
    pub size: f64,
}

pub struct Drawn {
    /// Those that run in the direction that most of the page's do, turned so that it is rightwards.
    pub glyphs: Vec<Glyph>,
    pub size: (f64, f64),
    /// How many glyphs stand for no known character.
    pub unknown: usize,
    pub has_image: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Plain,
    /// The file gives its text, because its glyphs do not.
    Replaced,
    /// A running head, a page number or a watermark.
    Pagination,
}

#[derive(Default)]
struct Recorder {
    /// By their direction, in quarter turns.
    glyphs: [Vec<Glyph>; 4],
    /// Outlined, shadowed and falsely bold text is drawn twice.
    seen: HashSet<(String, i64, i64)>,
    /// The marked sections that are open.
    marked: Vec<Section>,
    /// The text that the open section stands for, until its first glyph takes it.
    actual_text: Option<String>,
    unknown: usize,
    has_image: bool,
}

pub fn draw<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Drawn {
    let (width, height) = page.render_dimensions();
    let area = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(true).to_kurbo();
    let settings = InterpreterSettings::default();
    let mut context = Context::new(transform, area, cache, page.xref(), settings);
    let mut recorder = Recorder::default();
    interpret_page(page, &mut context, &mut recorder);

    let directions = (0..4).zip(recorder.glyphs);
    let (turns, mut glyphs) = directions
        .min_by_key(|(_, glyphs)| std::cmp::Reverse(glyphs.len()))
        .unwrap_or_default();
    let upright = Affine::rotate(-f64::from(turns) * FRAC_PI_2);
    let area = upright.transform_rect_bbox(area);
    for glyph in &mut glyphs {
        glyph.origin = upright * glyph.origin - area.origin().to_vec2();
    }
    Drawn {
        glyphs,
        size: (area.width(), area.height()),
        unknown: recorder.unknown,
        has_image: recorder.has_image,
    }
}

impl Recorder {
    fn add(&mut self, glyph: &font::Glyph, transform: Affine) {
        let is_replaced = self.marked.last() == Some(&Section::Replaced);
        let text = match glyph.as_unicode() {
            _ if is_replaced => self.actual_text.take().unwrap_or_default(),
            Some(BfString::Char(c)) => c.into(),
            Some(BfString::String(text)) => text,
            None => return self.unknown += 1,
        };
        let advance = match glyph {
            font::Glyph::Outline(glyph) => glyph.advance_width(),
            font::Glyph::Type3(glyph) => glyph.advance_width(),
        };
        let [a, b, c, d, x, y] = transform.as_coeffs();
        let (along, up) = (Vec2::new(a, b), Vec2::new(c, d));
        let size = (along.normalize().cross(up) * UNITS_PER_EM).abs();
        let turns = (along.angle() / FRAC_PI_2).round();
        let is_level = (along.angle() - turns * FRAC_PI_2).abs() <= MOST_TILT;
        let cell = |length: f64| (8.0 * length / size).round() as i64;
        if is_level && size.is_normal() && self.seen.insert((text.clone(), cell(x), cell(y))) {
            // A substitute font's glyph is squeezed to its width, which must not count twice.
            let scale = along.length().max(size / UNITS_PER_EM);
            self.glyphs[turns.rem_euclid(4.0) as usize].push(Glyph {
                text,
                origin: Point::new(x, y),
                width: advance.map_or(size / 2.0, |advance| f64::from(advance) * scale),
                size,
            });
        }
    }
}

impl<'a> Device<'a> for Recorder {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        if self.marked.last() != Some(&Section::Pagination) {
            for glyph in run.glyphs() {
                self.add(glyph, props.transform * glyph.transform());
            }
        }
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.has_image = true;
    }

    fn begin_marked_content(&mut self, tag: &[u8], properties: Option<&Dict<'_>>) {
        let kind = properties.and_then(|properties| properties.get::<Name>("Type"));
        let actual =
            properties.and_then(|properties| properties.get::<object::String>("ActualText"));
        let outer = self.marked.last().copied().unwrap_or(Section::Plain);
        let own = match actual {
            _ if tag == b"Artifact" && kind.is_some_and(|kind| &*kind == b"Pagination") => {
                Section::Pagination
            }
            Some(text) if outer == Section::Plain => {
                // It has a byte-order mark, or is in PDF's own encoding, whose letters are Latin-1's.
                self.actual_text = Some(WINDOWS_1252.decode(text.as_bytes()).0.into());
                Section::Replaced
            }
            _ => Section::Plain,
        };
        self.marked.push(own.max(outer));
    }

    fn end_marked_content(&mut self) {
        self.marked.pop();
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }
    fn pop_transparency_group(&mut self) {}
}
