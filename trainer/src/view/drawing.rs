//! What a picture of a tree holds, whatever it is drawn with: boxes, their text and their colours.

use std::collections::BTreeSet;

use unicode_width::UnicodeWidthStr;

use super::leaf::LeafLabel;
use super::outline::{self, Item};
use crate::compile::{Compiled, Leaf};
use crate::dataset::Dataset;
use crate::evaluate::NodeRows;
use crate::model::Task;
use crate::model::tree::{Node, Tree};
use crate::support::error::{Result, error};
use crate::support::limits::DRAWN_LEAVES;
use crate::support::message::message;
use crate::support::text::{counted, printable, rounded, shortened};

/// What to draw.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlotOptions<'a> {
    /// Which tree, counted from 0.
    pub tree: usize,
    /// Rows to count and to draw as class bars.
    pub data: Option<&'a Dataset>,
    /// One of those rows, counted from 0, whose path is highlighted.
    pub row: Option<usize>,
    /// Folds what lies deeper.
    pub depth: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BoxKind {
    Decision,
    Leaf,
    /// A decision whose branches are not drawn.
    Folded,
}

pub(super) struct NodeBox {
    pub parent: Option<usize>,
    pub depth: usize,
    pub kind: BoxKind,
    /// The lines on the branch that leads here.
    pub edge: Vec<String>,
    pub takes_missing: bool,
    pub title: Vec<String>,
    pub notes: Vec<String>,
    /// The class that a leaf favours.
    pub class: Option<usize>,
    pub colour: Colour,
    /// Each class that reaches it, and its share of the rows that do.
    pub bar: Vec<(usize, f64)>,
    /// The share of all rows that reach it.
    pub flow: Option<f64>,
    pub highlighted: bool,
}

pub(super) struct Drawing {
    pub title: String,
    /// In preorder.
    pub boxes: Vec<NodeBox>,
    /// The classes that appear.
    pub legend: Vec<(usize, String)>,
}

#[derive(Clone, Copy)]
pub(super) struct Colour(pub [f64; 3]);

impl Colour {
    pub const GREY: Self = Self([140.0, 148.0, 158.0]);

    /// Okabe and Ito's colours, which the colour-blind can tell apart, then steps round the hues.
    pub fn of_class(class: usize) -> Self {
        const FIRST: [[u8; 3]; 7] = [
            [230, 159, 0],
            [0, 114, 178],
            [0, 158, 115],
            [204, 121, 167],
            [213, 94, 0],
            [86, 180, 233],
            [200, 190, 40],
        ];
        let hue = class as f64 * 2.399_963;
        let wheel = |phase: f64| [135.0, 165.0, 105.0][class % 3] + 80.0 * libm::cos(hue + phase);
        Self(FIRST.get(class).map_or([0.0, 2.094, 4.189].map(wheel), |rgb| rgb.map(f64::from)))
    }

    /// As `#rrggbb`, mixed with white: all white at 0, and pure at 1.
    pub fn hex(self, strength: f64) -> String {
        let [r, g, b] = self.0.map(|channel| (255.0 + (channel - 255.0) * strength) as u8);
        format!("#{r:02x}{g:02x}{b:02x}")
    }
}

/// Fills lines with whole items. A very long list is cut short.
fn wrapped(items: &[String], separator: &str, width: usize) -> Vec<String> {
    const LINES: usize = 10;
    let mut lines: Vec<String> = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let item = shortened(item, 120) + if index + 1 < items.len() { separator } else { "" };
        let full = lines.len() == LINES;
        match lines.last_mut() {
            Some(line) if line.width() + item.width() < width => *line = format!("{line} {item}"),
            _ if full => {
                return [lines, vec![format!("and {} more", items.len() - index)]].concat();
            }
            _ => lines.push(item),
        }
    }
    lines
}

/// What the data shows of one item of the outline.
#[derive(Clone, Default)]
struct Traffic {
    rows: NodeRows,
    /// Whether the chosen row passes through it.
    highlighted: bool,
    /// Whether some row lacks an input that its split reads.
    meets_missing: bool,
}

/// One tree, and the rows that go through it.
struct Scene<'a> {
    model: &'a Compiled,
    tree: &'a Tree<Leaf>,
    options: &'a PlotOptions<'a>,
    items: Vec<Item>,
    traffic: Vec<Traffic>,
    leaf_counts: Vec<usize>,
    /// The least and the greatest leaf value, which get the two ends of the colour scale.
    value_range: (f64, f64),
}

impl<'a> Scene<'a> {
    fn new(model: &'a Compiled, options: &'a PlotOptions) -> Result<Self> {
        let program = &model.program;
        let tree = outline::tree_of(program, options.tree)?;
        let max_depth = options.depth.unwrap_or(usize::MAX);
        let mut items = Vec::new();
        outline::walk(program, options.tree, max_depth, DRAWN_LEAVES, |item, _| items.push(item))
            .map_err(|error| error.advise(message!([Depth] " folds what lies deeper")))?;
        let values = tree.leaves().map(|leaf| LeafLabel::of(program, leaf).value);
        let mut scene = Self {
            model,
            tree,
            options,
            traffic: vec![Traffic::default(); items.len()],
            items,
            leaf_counts: tree.leaf_counts(),
            value_range: values.fold((f64::MAX, f64::MIN), |(least, most), value| {
                (least.min(value), most.max(value))
            }),
        };
        if let Some(data) = options.data {
            scene.send(data)?;
        }
        let rows = options.data.map_or(0, Dataset::rows);
        match options.row.filter(|&row| row >= rows) {
            Some(row) => Err(error!(
                Data,
                "there is no row {}: the data has {}",
                row + 1,
                counted(rows, "row")
            )),
            None => Ok(scene),
        }
    }

    /// Follows each row through the outline, in which a shared node appears once for each parent.
    fn send(&mut self, data: &Dataset) -> Result<()> {
        let runner = self.model.on(data)?;
        let places: foldhash::HashMap<_, _> = self
            .items
            .iter()
            .enumerate()
            .map(|(place, item)| ((item.parent, item.node), place))
            .collect();
        for row in 0..data.rows() {
            let mut parent = None;
            for node in runner.paths(row).swap_remove(self.options.tree) {
                let Some(&place) = places.get(&(parent, node)) else { continue };
                parent = Some(place);
                let traffic = &mut self.traffic[place];
                traffic.rows.add(data, row, 0.0);
                traffic.highlighted |= self.options.row == Some(row);
                if let Node::Branch(split, _) = &self.tree.nodes[node] {
                    traffic.meets_missing |=
                        split.test.inputs().any(|input| runner.is_missing(input, row));
                }
            }
        }
        Ok(())
    }

    fn leaf_title(&self, label: &LeafLabel) -> String {
        let schema = self.model.schema();
        match (label.text.parse(), schema.task()) {
            // A bare number does not read as a class.
            (Ok(_), Task::Classify) => {
                format!("{} = {}", printable(&shortened(&schema.target.name, 12)), label.text)
            }
            (Ok(value), Task::Regress) if self.model.program.trees.len() == 1 => rounded(value),
            _ => shortened(&label.text, 120),
        }
    }

    fn leaf_colour(&self, label: &LeafLabel) -> Colour {
        match self.model.schema().task() {
            Task::Classify => label.class.map_or(Colour::GREY, Colour::of_class),
            Task::Regress => {
                let (least, most) = self.value_range;
                let along = if most > least { (label.value - least) / (most - least) } else { 0.5 };
                let [Colour(high), Colour(low)] = [0, 1].map(Colour::of_class);
                Colour(std::array::from_fn(|channel| {
                    low[channel] * (1.0 - along) + high[channel] * along
                }))
            }
        }
    }

    fn node_box(&self, place: usize) -> NodeBox {
        let item = &self.items[place];
        let Traffic { rows, highlighted, .. } = &self.traffic[place];
        let data = self.options.data;
        let label = match &self.tree.nodes[item.node] {
            Node::Leaf(leaf) => Some(LeafLabel::of(&self.model.program, leaf)),
            Node::Branch(..) => None,
        };
        let (kind, title) = match &label {
            Some(label) => (BoxKind::Leaf, vec![self.leaf_title(label)]),
            None if self.options.depth.is_some_and(|depth| item.depth >= depth) => {
                (BoxKind::Folded, vec![counted(self.leaf_counts[item.node], "leaf")])
            }
            None => (BoxKind::Decision, wrapped(&item.question, "", 30)),
        };
        let details =
            label.iter().flat_map(|label| &label.detail).flat_map(|detail| detail.split(", "));
        let mut notes: Vec<String> = details.map(str::to_owned).collect();
        notes.extend(data.map(|data| counted(rows.rows, data.row_noun())));
        let means = rows.sums.iter().map(|(&class, sum)| (class, sum / rows.labelled as f64));
        let mut bar = Vec::new();
        match self.model.schema().task() {
            Task::Classify => bar.extend(means),
            Task::Regress if kind == BoxKind::Leaf => {}
            Task::Regress => notes.extend(means.map(|(_, mean)| format!("mean {}", rounded(mean)))),
        }
        // With data, "or missing" is shown only where it happens.
        let may_be_missing = |parent: usize| data.is_none() || self.traffic[parent].meets_missing;
        NodeBox {
            parent: item.parent,
            depth: item.depth,
            kind,
            edge: wrapped(&item.answer, ",", 24),
            takes_missing: item.takes_missing && item.parent.is_some_and(may_be_missing),
            title,
            notes: wrapped(&notes, ",", 24),
            class: label.as_ref().and_then(|label| label.class),
            colour: label.as_ref().map_or(Colour::GREY, |label| self.leaf_colour(label)),
            bar,
            flow: data.map(|data| rows.rows as f64 / data.rows() as f64),
            highlighted: *highlighted,
        }
    }

    fn title(&self) -> String {
        let trees = self.model.program.trees.len();
        let noun = self.options.data.map_or("row", Dataset::row_noun);
        let mut title = printable(&shortened(&self.model.schema().target.name, 120));
        title.extend((trees > 1).then(|| format!(": tree {} of {trees}", self.options.tree + 1)));
        title.extend(self.options.row.map(|row| format!(", with the path of {noun} {}", row + 1)));
        title
    }
}

impl Drawing {
    pub fn of(model: &Compiled, options: &PlotOptions) -> Result<Self> {
        let scene = Scene::new(model, options)?;
        let boxes: Vec<NodeBox> =
            (0..scene.items.len()).map(|place| scene.node_box(place)).collect();
        let shown =
            boxes.iter().flat_map(|node| node.bar.iter().map(|part| part.0).chain(node.class));
        // The data may have classes that the model lacks.
        let names = options.data.map_or(model.schema(), Dataset::schema).classes();
        let named = |class: usize| Some((class, printable(&shortened(names.get(class)?, 120))));
        let legend = shown.collect::<BTreeSet<_>>().into_iter().filter_map(named).collect();
        Ok(Self { title: scene.title(), boxes, legend })
    }
}
