//! Turns our SVG into pixels with the fonts of this machine.

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, Group, Node};

use crate::support::error::{Result, error};
use crate::support::text::quoted;

/// A picture is drawn at twice its size, or smaller if that would take more pixels than this.
const PIXELS: f32 = 20e6;
/// Below this scale, text cannot be read.
const LEAST_SCALE: f32 = 0.55;
const MOST_PIXELS: f32 = 200e6;

/// Counts the texts, and finds one that has a character which no font has.
fn check_text(group: &Group, count: &mut usize) -> Result<()> {
    for node in group.children() {
        match node {
            Node::Group(group) => check_text(group, count)?,
            Node::Text(text) => {
                *count += text.layouted().len();
                if text
                    .layouted()
                    .iter()
                    .flat_map(|span| &span.positioned_glyphs)
                    .any(|glyph| glyph.id.0 == 0)
                {
                    let content: String = text.chunks().iter().map(usvg::TextChunk::text).collect();
                    return Err(error!(
                        Data,
                        "no installed font can draw {}; install one that can (Noto Sans covers most scripts), or write an .svg",
                        quoted(&content)
                    ));
                }
            }
            Node::Path(_) | Node::Image(_) => {}
        }
    }
    Ok(())
}

pub(super) fn render(svg: &str) -> Result<Vec<u8>> {
    let mut fonts = usvg::fontdb::Database::new();
    fonts.load_system_fonts();
    let families = fonts.faces().filter_map(|face| Some(face.families.first()?.0.clone()));
    if let Some(family) = families.min_by_key(|family| (!family.contains("Sans"), family.len())) {
        fonts.set_sans_serif_family(family);
    }
    let resolvers = usvg::Resolvers {
        font: &usvg::FontdbResolver::new(|| fonts),
        ..usvg::Resolvers::default()
    };
    let tree = usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers)
        .map_err(|error| error!(Data, "cannot draw the picture: {error}"))?;
    let mut texts = 0;
    check_text(tree.root(), &mut texts)?;
    if texts == 0 {
        return Err(error!(
            Data,
            "no installed font can draw the text; install one, such as DejaVu Sans, or write an .svg"
        ));
    }
    let width = tree.size().width();
    let height = tree.size().height();
    let scale = (PIXELS / (width * height)).sqrt().clamp(LEAST_SCALE, 2.0);
    let pixels = (width * height * scale * scale <= MOST_PIXELS)
        .then(|| Pixmap::new((width * scale).ceil() as u32, (height * scale).ceil() as u32));
    let mut pixels = pixels.flatten().ok_or_else(|| {
        error!(Data, "the tree is too large for a PNG; fold it with " [Depth] ", or write an .svg")
    })?;
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixels.as_mut());
    pixels.encode_png().map_err(|error| error!(Data, "cannot write the picture: {error}"))
}
