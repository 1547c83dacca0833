//! Shows a compiled model to people: as text, rules, pictures and a report.

mod chart;
mod conditions;
mod dot;
mod drawing;
mod leaf;
mod outline;
mod picture;
#[cfg(feature = "png")]
mod png;
mod pushes;
mod regions;
mod report;
mod sensor;
mod slope_picture;
mod slope_words;
mod tree_layout;
mod words;

use std::path::Path;

pub use chart::frontier_chart;
pub use drawing::PlotOptions;
pub use report::report;

use crate::compile::Compiled;
use crate::support::error::{Result, error};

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
            _ => Err(error!(
                Usage,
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
            Self::Png => Err(error!(
                Usage,
                "this trainer was built without its `png` feature; write an .svg"
            )),
            Self::Dot => {
                Err(error!(Usage, "only trees can be written as .dot; write an .svg or a .png"))
            }
        }
    }
}

impl Compiled {
    /// Draws one of the trees. For one with sloped leaves, that includes which inputs push which way.
    /// For an anomaly detector, it draws the regions.
    pub fn plot(&self, kind: Picture, options: &PlotOptions) -> Result<Vec<u8>> {
        if let Some(detector) = self.program.anomaly_detector() {
            return kind.render(detector.svg(self.schema())?);
        }
        let drawing = drawing::Drawing::of(self, options)?;
        if kind == Picture::Dot {
            Ok(dot::write(&drawing).into_bytes())
        } else {
            kind.render(self.svg(&drawing, options)?)
        }
    }

    fn svg(&self, drawing: &drawing::Drawing, options: &PlotOptions) -> Result<String> {
        if let Some(detector) = self.program.anomaly_detector() {
            return detector.svg(self.schema());
        }
        let tree = picture::draw(drawing);
        let Some(sloped) = pushes::Sloped::of(&self.program).filter(|_| options.tree == 0) else {
            return Ok(tree.svg);
        };
        let runner = options.data.map(|data| self.on(data)).transpose()?;
        sloped.draw(runner.as_ref(), options.row, (sloped.slopes.leaves.len() > 1).then_some(tree))
    }
}
