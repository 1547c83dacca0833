//! Draws a tree as SVG. A branch's label sits just above the box that it leads to, and is laid
//! out with it, so nothing can overlap.

use svg::Document;
use svg::node::Node;
use svg::node::element::{Element, Group, Path, Rectangle, Text};
use unicode_width::UnicodeWidthChar;

use super::drawing::{BoxKind, Colour, Drawing, NodeBox};
use super::tree_layout;

pub(super) const FONTS: &str = "Helvetica, Arial, 'DejaVu Sans', sans-serif";
pub(super) const INK: &str = "#1f2933";
pub(super) const FAINT: &str = "#52606d";
const HIGHLIGHT: &str = "#c81e1e";
pub(super) const MARGIN: f64 = 20.0;
const LINE: f64 = 16.0;
/// The height that branches have to cross from a box to the labels below.
const DROP: f64 = 34.0;

/// A generous width for text in a wide font such as DejaVu Sans.
pub(super) fn text_width(text: &str, size: f64) -> f64 {
    let em = |c: char| match c {
        'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | '\'' | '|' => 0.34,
        'f' | 'r' | 't' | '-' | '(' | ')' => 0.43,
        'm' | 'w' | 'M' | 'W' | '@' | '%' => 0.98,
        'A'..='Z' | '<' | '>' | '=' | '+' | '&' | '#' => 0.8,
        _ if c.is_ascii() => 0.64,
        _ => [0.0, 0.85, 1.05][c.width().unwrap_or(1).min(2)],
    };
    text.chars().map(em).sum::<f64>() * size
}

pub(super) fn widest(lines: &[String], size: f64) -> f64 {
    lines.iter().map(|line| text_width(line, size)).fold(0.0, f64::max)
}

fn tenths(length: f64) -> f64 {
    (length * 10.0).round() / 10.0
}

pub(super) fn text(content: &str, x: f64, y: f64, size: f64, fill: &str) -> Text {
    Text::new(content)
        .set("x", tenths(x))
        .set("y", tenths(y))
        .set("font-size", size)
        .set("fill", fill)
}

pub(super) fn rectangle(x: f64, y: f64, width: f64, height: f64, fill: &str) -> Rectangle {
    Rectangle::new()
        .set("x", tenths(x))
        .set("y", tenths(y))
        .set("width", tenths(width))
        .set("height", tenths(height))
        .set("fill", fill)
}

/// A whole SVG picture, and its size.
pub(super) struct Panel {
    pub svg: String,
    pub width: f64,
    pub height: f64,
}

/// A white page with these contents.
pub(super) fn page(contents: Group, width: f64, height: f64) -> Panel {
    let [width, height] = [width, height].map(f64::ceil);
    let mut page = Document::new()
        .set("width", width)
        .set("height", height)
        .set("viewBox", (0, 0, width, height))
        .set("font-family", FONTS)
        .add(rectangle(0.0, 0.0, width, height, "#ffffff"));
    contents.get_children().into_iter().flatten().for_each(|child| page.append(child.clone()));
    Panel { svg: page.to_string() + "\n", width, height }
}

impl NodeBox {
    fn width(&self) -> f64 {
        (widest(&self.title, 14.3).max(widest(&self.notes, 11.0)) + 20.0)
            .max(if self.bar.is_empty() { 44.0 } else { 76.0 })
    }

    fn height(&self) -> f64 {
        14.0 + LINE * self.title.len() as f64
            + 14.0 * self.notes.len() as f64
            + if self.bar.is_empty() { 0.0 } else { 12.0 }
    }

    fn label_height(&self) -> f64 {
        LINE * self.edge.len() as f64 + if self.takes_missing { 12.0 } else { 0.0 } + 4.0
    }

    fn label_width(&self) -> f64 {
        widest(&self.edge, 12.5).max(if self.takes_missing {
            text_width("or missing", 10.0)
        } else {
            0.0
        })
    }

    /// The box with its top at `y`, and its label above it.
    fn draw(&self, x: f64, y: f64) -> Group {
        let width = self.width();
        let left = x - self.width() / 2.0;
        let (class, frame) = match self.kind {
            BoxKind::Decision => (
                "decision",
                rectangle(left, y, width, self.height(), "#ffffff")
                    .set("stroke", FAINT)
                    .set("rx", 2),
            ),
            BoxKind::Leaf => (
                "leaf",
                rectangle(left, y, width, self.height(), &self.colour.hex(0.3))
                    .set("stroke", self.colour.hex(1.0))
                    .set("rx", 14),
            ),
            BoxKind::Folded => (
                "folded",
                rectangle(left, y, width, self.height(), "#f5f7fa")
                    .set("stroke", FAINT)
                    .set("stroke-dasharray", "4 3")
                    .set("rx", 2),
            ),
        };
        let frame = if self.highlighted {
            frame.set("stroke", HIGHLIGHT).set("stroke-width", 3)
        } else {
            frame.set("stroke-width", 1.4)
        };
        let mut group = Group::new().set("class", class).add(frame);
        let mut line = y - self.label_height() - 3.0;
        for label in &self.edge {
            line += LINE;
            group.append(text(
                label,
                x,
                line,
                12.5,
                if self.highlighted { HIGHLIGHT } else { INK },
            ));
        }
        if self.takes_missing {
            group.append(text("or missing", x, line + 12.0, 10.0, FAINT));
        }
        line = y + 3.5;
        for title in &self.title {
            line += LINE;
            group.append(text(title, x, line, 13.0, INK).set("font-weight", "bold"));
        }
        for note in &self.notes {
            line += 14.0;
            group.append(text(note, x, line, 11.0, FAINT));
        }
        let mut start = left + 10.0;
        for &(class, share) in &self.bar {
            group.append(rectangle(
                start,
                line + 6.0,
                share * (width - 20.0),
                8.0,
                &Colour::of_class(class).hex(1.0),
            ));
            start += share * (width - 20.0);
        }
        group
    }
}

/// The title and the classes' colours, and how far right and down they reach.
fn heading(drawing: &Drawing, room: f64) -> (Element, f64, f64) {
    let mut group = Group::new()
        .add(text(&drawing.title, MARGIN, MARGIN + 12.0, 15.0, INK).set("font-weight", "bold"));
    let mut x = MARGIN;
    let mut y = MARGIN + 34.0;
    let mut right = MARGIN + text_width(&drawing.title, 16.5);
    for (class, name) in &drawing.legend {
        let width = 17.0 + text_width(name, 12.0);
        if x > MARGIN && x + width > room {
            x = MARGIN;
            y += 18.0;
        }
        group.append(
            rectangle(x, y - 10.0, 12.0, 12.0, &Colour::of_class(*class).hex(1.0)).set("rx", 3),
        );
        group.append(text(name, x + 17.0, y, 12.0, INK));
        right = right.max(x + width);
        x += width + 14.0;
    }
    (group.into(), right, if drawing.legend.is_empty() { y - 8.0 } else { y + 16.0 })
}

pub(super) fn draw(drawing: &Drawing) -> Panel {
    let boxes = &drawing.boxes;
    let widths: Vec<f64> = boxes.iter().map(|node| node.width().max(node.label_width())).collect();
    let centres = tree_layout::centres(
        &boxes.iter().map(|node| node.parent).collect::<Vec<_>>(),
        &widths,
        14.0,
    );
    let span =
        centres.iter().zip(&widths).map(|(centre, width)| centre + width / 2.0).fold(0.0, f64::max);
    let (heading, heading_right, mut bottom) = heading(drawing, span.clamp(480.0, 1400.0));
    let width = (MARGIN + span).max(heading_right) + MARGIN;
    let x = |node: usize| centres[node] + (width - span) / 2.0;

    // For each level: where branches start to cross, where its labels may start, and its boxes' top.
    let mut heights =
        vec![(0.0, 0.0, 0.0); boxes.iter().map(|node| node.depth + 1).max().unwrap_or(0)];
    for (index, node) in boxes.iter().enumerate() {
        let (drop, label, own) = &mut heights[node.depth];
        let crossing = node
            .parent
            .map_or(0.0, |parent| DROP + ((x(index) - x(parent)).abs() / 12.0).min(40.0));
        *drop = crossing.max(*drop);
        *label = node.label_height().max(*label);
        *own = node.height().max(*own);
    }
    let levels: Vec<[f64; 3]> = heights
        .iter()
        .map(|(drop, label, own)| {
            let level = [bottom, bottom + drop, bottom + drop + label];
            bottom = level[2] + own;
            level
        })
        .collect();

    let mut branches = Group::new().set("fill", "none");
    let mut drawn_boxes = Group::new().set("text-anchor", "middle");
    let mut highlighted = branches.clone();
    for (index, node) in boxes.iter().enumerate() {
        let [start, labels, top] = levels[node.depth];
        drawn_boxes.append(node.draw(x(index), top));
        let Some(parent) = node.parent else { continue };
        let [from, to] = [x(parent), x(index)].map(tenths);
        let middle = tenths((start + labels) / 2.0);
        let [foot, start, labels, end] = [
            levels[node.depth - 1][2] + boxes[parent].height(),
            start,
            labels,
            top - node.label_height(),
        ]
        .map(tenths);
        let path = Path::new().set(
            "d",
            format!("M{from} {foot}V{start}C{from} {middle} {to} {middle} {to} {labels}V{end}"),
        );
        let path =
            path.set("stroke-width", tenths(node.flow.map_or(1.4, |flow| 1.0 + 11.0 * flow)));
        if node.highlighted {
            highlighted.append(path.set("stroke", HIGHLIGHT))
        } else {
            branches.append(path.set("stroke", "#aeb8c2"))
        }
    }
    let contents = Group::new().add(heading).add(branches).add(highlighted).add(drawn_boxes);
    page(contents, width, bottom + MARGIN)
}
