//! Shapes as a PDF of one page: paths, and text that can be selected.

use std::collections::BTreeMap;
use std::io::Write;

use acasxu_core::{Error, Result};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_writer::types::{CidFontType, FontFlags, LineJoinStyle, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Ref, Str, TextStr};
use subsetter::GlyphRemapper;
use tiny_skia::{Path, PathSegment, Point, Transform};

use super::colour::{Colour, Raster};
use super::contour;
use super::font::Font;
use super::shape::{Outline, Pen, Rect, Shape, Text};

/// Many cells of many colours are shades of a number, and stay an image.
const FEW_COLOURS: usize = 8;
const FEW_CELLS: usize = 1000;
const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

pub(super) fn write(shapes: &[Shape], (width, height): (f64, f64), title: &str) -> Result<Vec<u8>> {
    let mut page = PdfWriter {
        file: Pdf::new(),
        next: Ref::new(1),
        content: Content::new(),
        letters: BTreeMap::new(),
        images: Vec::new(),
    };
    // Two units make a point, and a PDF measures up from the bottom.
    let (width, height) = (width as f32 / 2.0, height as f32 / 2.0);
    page.content.transform([0.5, 0.0, 0.0, -0.5, 0.0, height]);
    page.content.set_line_join(LineJoinStyle::RoundJoin);
    shapes.iter().for_each(|shape| page.draw(shape));

    let PdfWriter { mut file, mut next, content, letters, images } = page;
    let [catalog, tree, leaf, stream, about] = [(); 5].map(|()| next.bump());
    let embed = |(&bold, used)| Ok((font_name(bold), embed(&mut file, &mut next, bold, used)?));
    let fonts: Vec<(Name, Ref)> = letters.iter().map(embed).collect::<Result<_>>()?;
    file.catalog(catalog).pages(tree);
    file.pages(tree).kids([leaf]).count(1);
    let mut page = file.page(leaf);
    page.parent(tree).media_box(pdf_writer::Rect::new(0.0, 0.0, width, height)).contents(stream);
    let mut resources = page.resources();
    resources.fonts().pairs(fonts);
    resources.x_objects().pairs(images.iter().map(|(name, id)| (Name(name.as_bytes()), *id)));
    resources.finish();
    page.finish();
    file.stream(stream, &deflate(&content.finish())).filter(Filter::FlateDecode);
    file.document_info(about).title(TextStr(title)).producer(TextStr("acasxu"));
    // Older versions of pdfTeX warn of anything newer.
    file.set_version(1, 4);
    Ok(file.finish())
}

struct PdfWriter {
    file: Pdf,
    next: Ref,
    content: Content,
    /// The letters used of the plain and of the bold font.
    letters: BTreeMap<bool, Letters>,
    images: Vec<(String, Ref)>,
}

#[derive(Default)]
struct Letters {
    glyphs: GlyphRemapper,
    /// The letter for each glyph of the embedded font.
    meanings: BTreeMap<u16, char>,
}

impl PdfWriter {
    fn draw(&mut self, shape: &Shape) {
        self.content.save_state();
        match shape {
            Shape::Drawn { outline, fill, pen, .. } => self.outline(outline, *fill, *pen),
            Shape::Text(text) => self.text(text),
            Shape::Cells(rect, raster) => self.cells(*rect, raster),
            Shape::Group { placing, shapes, .. } => {
                self.content.transform(matrix(placing.transform()));
                shapes.iter().for_each(|shape| self.draw(shape));
            }
        }
        self.content.restore_state();
    }

    fn outline(&mut self, outline: &Outline, fill: Option<Colour>, pen: Option<Pen>) {
        let Some(path) = outline.path() else { return };
        if let Some([red, green, blue]) = fill.map(shares) {
            self.content.set_fill_rgb(red, green, blue);
        }
        if let Some(Pen { colour, width, dash }) = pen {
            let [red, green, blue] = shares(colour);
            self.content.set_stroke_rgb(red, green, blue).set_line_width(width as f32);
            self.content.set_dash_pattern(dash.into_iter().flatten(), 0.0);
        }
        self.path(&path);
        match (fill, pen) {
            (Some(_), Some(_)) => self.content.fill_nonzero_and_stroke(),
            (Some(_), None) => self.content.fill_nonzero(),
            (None, _) => self.content.stroke(),
        };
    }

    fn path(&mut self, path: &Path) {
        let mut at = Point::zero();
        for segment in path.segments() {
            let (pulls, to) = match segment {
                PathSegment::MoveTo(to) => {
                    self.content.move_to(to.x, to.y);
                    at = to;
                    continue;
                }
                PathSegment::Close => {
                    self.content.close_path();
                    continue;
                }
                PathSegment::LineTo(to) => (None, to),
                PathSegment::CubicTo(first, second, to) => (Some([first, second]), to),
                PathSegment::QuadTo(pull, to) => {
                    let toward = |end: Point| {
                        Point::from_xy((end.x + 2.0 * pull.x) / 3.0, (end.y + 2.0 * pull.y) / 3.0)
                    };
                    (Some([at, to].map(toward)), to)
                }
            };
            match pulls {
                Some([a, b]) => self.content.cubic_to(a.x, a.y, b.x, b.y, to.x, to.y),
                None => self.content.line_to(to.x, to.y),
            };
            at = to;
        }
    }

    fn text(&mut self, text: &Text) {
        let (style, [red, green, blue]) = (text.style, shares(text.style.colour));
        let used = self.letters.entry(style.bold).or_default();
        let code = |letter: char| {
            // Those who search a PDF type plain spaces.
            let letter = if letter == '\u{a0}' { ' ' } else { letter };
            let glyph = used.glyphs.remap(Font::of(style.bold).glyph(letter).0);
            used.meanings.insert(glyph, if glyph == 0 { '\u{fffd}' } else { letter });
            glyph.to_be_bytes()
        };
        let codes: Vec<u8> = text.text.chars().flat_map(code).collect();
        self.content.set_fill_rgb(red, green, blue).begin_text();
        self.content.set_font(font_name(style.bold), style.size as f32);
        self.content.set_text_matrix(matrix(text.transform().pre_scale(1.0, -1.0)));
        self.content.show(Str(&codes)).end_text();
    }

    fn cells(&mut self, rect: Rect, raster: &Raster) {
        let [x, y, width, height] = [rect.x, rect.y, rect.width, rect.height].map(|v| v as f32);
        let colours = raster.colours_by_use();
        if colours.len() <= FEW_COLOURS || raster.cells.len() <= FEW_CELLS {
            let (across, down) = (width / raster.width as f32, height / raster.height() as f32);
            self.content.transform([across, 0.0, 0.0, down, x, y]);
            // Each colour also lies under all that follow it, so that no seam shows between two.
            for (layer, &colour) in colours.iter().enumerate() {
                let covered = raster.cells.iter().map(|cell| colours[layer..].contains(cell));
                let area = contour::outline(&covered.collect::<Vec<_>>(), raster.width);
                self.outline(
                    &Outline::Lines(area),
                    Some(raster.palette[usize::from(colour)]),
                    None,
                );
            }
            return;
        }
        let (id, name) = (self.next.bump(), format!("I{}", self.images.len()));
        let samples = deflate(&raster.cells);
        let mut image = self.file.image_xobject(id, &samples);
        image.width(raster.width as i32).height(raster.height() as i32).bits_per_component(8);
        let highest = raster.palette.len() as i32 - 1;
        image.color_space().indexed(Name(b"DeviceRGB"), highest, &raster.channels());
        image.filter(Filter::FlateDecode);
        self.content.transform([width, 0.0, 0.0, -height, x, y + height]);
        self.content.x_object(Name(name.as_bytes()));
        self.images.push((name, id));
    }
}

/// Writes a font with only the letters that were used.
fn embed(file: &mut Pdf, next: &mut Ref, bold: bool, used: &Letters) -> Result<Ref> {
    let Font { bytes, face } = Font::of(bold);
    let subset = subsetter::subset(bytes, 0, &used.glyphs).map_err(Error::new)?;
    // Subsets that differ must differ in name, or a paper with two figures mixes them up.
    let hash = acasxu_core::files::sha256(&subset);
    let tag: String = hash.bytes().take(6).map(|digit| char::from(b'A' + digit % 26)).collect();
    let name = format!("{tag}+DejaVuSans{}", if bold { "-Bold" } else { "" });
    let name = Name(name.as_bytes());
    let [font, glyphs, descriptor, program, meanings] = [(); 5].map(|()| next.bump());
    let thousandths = |length: f32| 1000.0 * length / f32::from(face.units_per_em());

    file.type0_font(font)
        .base_font(name)
        .encoding_predefined(Name(b"Identity-H"))
        .descendant_font(glyphs)
        .to_unicode(meanings);
    let advance = |glyph| face.glyph_hor_advance(ttf_parser::GlyphId(glyph)).unwrap_or(0).into();
    file.cid_font(glyphs)
        .subtype(CidFontType::Type2)
        .base_font(name)
        .system_info(IDENTITY)
        .font_descriptor(descriptor)
        .cid_to_gid_map_predefined(Name(b"Identity"))
        .widths()
        .consecutive(0, used.glyphs.remapped_gids().map(advance).map(thousandths));
    let ttf_parser::Rect { x_min, y_min, x_max, y_max } = face.global_bounding_box();
    let [left, bottom, right, top, ascent, descent] =
        [x_min, y_min, x_max, y_max, face.ascender(), face.descender()]
            .map(|length| thousandths(length.into()));
    file.font_descriptor(descriptor)
        .name(name)
        .flags(FontFlags::SYMBOLIC)
        .bbox(pdf_writer::Rect::new(left, bottom, right, top))
        .italic_angle(0.0)
        .ascent(ascent)
        .descent(descent)
        .cap_height(ascent)
        .stem_v(if bold { 160.0 } else { 90.0 })
        .font_file2(program);
    file.stream(program, &deflate(&subset))
        .filter(Filter::FlateDecode)
        .pair(Name(b"Length1"), subset.len() as i32);
    let mut table = UnicodeCmap::new(Name(b"Letters"), IDENTITY);
    used.meanings.iter().for_each(|(&glyph, &letter)| table.pair(glyph, letter));
    file.stream(meanings, &table.finish());
    Ok(font)
}

fn font_name(bold: bool) -> Name<'static> {
    Name(if bold { b"Bold" } else { b"Plain" })
}

fn matrix(Transform { sx, ky, kx, sy, tx, ty }: Transform) -> [f32; 6] {
    [sx, ky, kx, sy, tx, ty]
}

fn shares(colour: Colour) -> [f32; 3] {
    colour.channels().map(|channel| f32::from(channel) / 255.0)
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory takes every write")
}
