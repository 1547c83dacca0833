//! Shows a compiled model to people: as text, rules, pictures and a report.

mod chart;
mod conditions;
mod dot;
mod drawing;
mod outline;
mod picture;
#[cfg(feature = "png")]
mod png;
mod report;
mod tidy;
mod words;

use std::path::Path;

pub use chart::frontier_chart;
pub use drawing::PlotOptions;
pub use report::report;

use crate::compiled::Compiled;
use crate::error::{Result, bad_usage};

/// How large a model is.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Shape {
    /// Its trees.
    pub trees: usize,
    /// The leaves of them all.
    pub leaves: usize,
    /// The most splits from a root to a leaf. A many-way split counts once.
    pub depth: usize,
    /// The most comparisons and terms in one prediction.
    pub max_steps: u32,
}

impl Shape {
    /// Measures a model.
    pub fn of(model: &Compiled) -> Self {
        let trees = &model.program.trees;
        Self {
            trees: trees.len(),
            leaves: trees
                .iter()
                .fold(0, |leaves, tree| tree.leaf_counts()[0].saturating_add(leaves)),
            depth: trees.iter().map(outline::depth).max().unwrap_or(0),
            max_steps: model.model().max_steps(),
        }
    }
}

/// A kind of picture file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Picture {
    /// Scalable vector graphics.
    Svg,
    /// Pixels, drawn with this machine's fonts.
    Png,
    /// Source for Graphviz.
    Dot,
}

impl Picture {
    /// By the extension: `.svg`, `.png` or `.dot`.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => Ok(Self::Svg),
            Some("png") => Ok(Self::Png),
            Some("dot" | "gv") => Ok(Self::Dot),
            _ => Err(bad_usage!(
                "{}: the extension picks the form, so it must be .svg, .png or .dot",
                path.display()
            )),
        }
    }

    /// An SVG picture as this kind of file.
    fn render(self, svg: String) -> Result<Vec<u8>> {
        match self {
            Self::Svg => Ok(svg.into_bytes()),
            #[cfg(feature = "png")]
            Self::Png => png::render(&svg),
            #[cfg(not(feature = "png"))]
            Self::Png => {
                Err(bad_usage!("this trainer was built without its `png` feature; write an .svg"))
            }
            Self::Dot => {
                Err(bad_usage!("only trees can be written as .dot; write an .svg or a .png"))
            }
        }
    }
}

impl Compiled {
    /// Draws one of the trees.
    pub fn plot(&self, kind: Picture, options: &PlotOptions) -> Result<Vec<u8>> {
        let drawing = drawing::Drawing::of(self, options)?;
        if kind == Picture::Dot {
            Ok(dot::write(&drawing).into_bytes())
        } else {
            kind.render(picture::draw(&drawing))
        }
    }
}
