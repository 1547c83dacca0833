//! What a picture of a tree holds, whatever it is drawn with: boxes, their text and their colours.

use unicode_width::UnicodeWidthStr;

use super::outline::{self, Entry, Verdict};
use crate::compiled::Compiled;
use crate::dataset::Dataset;
use crate::error::{Result, bad_data};
use crate::limits::DRAWN_LEAVES;
use crate::text::{counted, printable, rounded, shortened};
use crate::tree::Node;

/// What to draw.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlotOptions<'a> {
    /// Which tree, counted from 0.
    pub tree: usize,
    /// Rows to count and to draw as class bars.
    pub data: Option<&'a Dataset>,
    /// One of those rows, counted from 0, whose path is lit.
    pub row: Option<usize>,
    /// Folds what lies deeper.
    pub depth: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Decision,
    Leaf,
    /// A decision whose branches are not drawn.
    Folded,
}

pub(super) struct Card {
    pub parent: Option<usize>,
    pub depth: usize,
    pub kind: Kind,
    /// The lines on the branch that leads here.
    pub edge: Vec<String>,
    pub takes_missing: bool,
    pub title: Vec<String>,
    pub notes: Vec<String>,
    pub colour: Colour,
    /// Each class that reaches it, and its share of the rows that do.
    pub bar: Vec<(usize, f64)>,
    /// The share of all rows that reach it.
    pub flow: Option<f64>,
    pub lit: bool,
}

pub(super) struct Drawing {
    pub title: String,
    /// In preorder.
    pub cards: Vec<Card>,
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

impl Drawing {
    pub fn of(model: &Compiled, options: &PlotOptions) -> Result<Self> {
        let (program, schema) = (&model.program, model.schema());
        let tree = outline::tree_of(program, options.tree)?;
        let max_depth = options.depth.unwrap_or(usize::MAX);
        let mut entries: Vec<Entry> = Vec::new();
        outline::walk(program, options.tree, max_depth, DRAWN_LEAVES, |entry, _| {
            entries.push(entry)
        })
        .map_err(|error| bad_data!("{error}; --depth folds what lies deeper"))?;
        let runner = options.data.map(|data| model.on(data)).transpose()?;
        let rows = options.data.map_or(0, Dataset::rows);
        if let Some(row) = options.row.filter(|&row| row >= rows) {
            return Err(bad_data!(
                "there is no row {}: the data has {}",
                row + 1,
                counted(rows, "row")
            ));
        }

        // Rows are followed through the outline, since a stored node may appear in it twice.
        let places: foldhash::HashMap<_, _> = entries
            .iter()
            .enumerate()
            .map(|(place, entry)| ((entry.parent, entry.node), place))
            .collect();
        let mut reach = vec![crate::evaluate::Reach::default(); entries.len()];
        let (mut lit, mut lacks) =
            (vec![false; entries.len()], vec![runner.is_none(); entries.len()]);
        for (runner, row) in
            runner.iter().flat_map(|runner| (0..rows).map(move |row| (runner, row)))
        {
            let mut at = None;
            for node in runner.paths(row).swap_remove(options.tree) {
                let Some(&place) = places.get(&(at, node)) else { continue };
                at = Some(place);
                reach[place].add(runner.data, row, 0.0);
                lit[place] |= options.row == Some(row);
                lacks[place] |= matches!(&tree.nodes[node], Node::Branch(split, _) if split.test.inputs().any(|input| runner.is_missing(input, row)));
            }
        }

        let (leaf_counts, noun) =
            (tree.leaf_counts(), options.data.map_or("row", Dataset::row_noun));
        let values = tree.leaves().map(|leaf| Verdict::of(program, leaf).value);
        let (least, most) = values
            .fold((f64::MAX, f64::MIN), |range, value| (range.0.min(value), range.1.max(value)));
        let mut classes = std::collections::BTreeSet::new();
        let card = |(place, entry): (usize, &Entry)| {
            let mut card = Card {
                parent: entry.parent,
                depth: entry.depth,
                kind: if entry.depth < max_depth { Kind::Decision } else { Kind::Folded },
                edge: wrapped(&entry.answer, ",", 24),
                takes_missing: entry.takes_missing
                    && entry.parent.is_some_and(|parent| lacks[parent]),
                title: wrapped(&entry.question, "", 30),
                notes: Vec::new(),
                colour: Colour::GREY,
                bar: Vec::new(),
                flow: options.data.map(|_| reach[place].rows as f64 / rows as f64),
                lit: lit[place],
            };
            let mut note: Vec<String> =
                options.data.map(|_| counted(reach[place].rows, noun)).into_iter().collect();
            if let Node::Leaf(leaf) = &tree.nodes[entry.node] {
                let verdict = Verdict::of(program, leaf);
                let along =
                    if most > least { (verdict.value - least) / (most - least) } else { 0.5 };
                let graded = Colour(std::array::from_fn(|channel| {
                    Colour::of_class(1).0[channel] * (1.0 - along)
                        + Colour::of_class(0).0[channel] * along
                }));
                let title = match verdict.text.parse() {
                    // A bare number does not read as a class.
                    Ok(_) if !schema.classes().is_empty() => format!(
                        "{} = {}",
                        printable(&shortened(&schema.target.name, 12)),
                        verdict.text
                    ),
                    Ok(value) if program.trees.len() == 1 => rounded(value),
                    _ => shortened(&verdict.text, 120),
                };
                (card.kind, card.title) = (Kind::Leaf, vec![title]);
                card.colour = verdict.class.map_or(
                    if schema.classes().is_empty() { graded } else { Colour::GREY },
                    Colour::of_class,
                );
                classes.extend(verdict.class);
                note.splice(
                    0..0,
                    verdict.detail.iter().flat_map(|detail| detail.split(", ")).map(str::to_owned),
                );
            } else if card.kind == Kind::Folded {
                card.title = vec![counted(leaf_counts[entry.node], "leaf")];
            }
            if let (Some(sum), true) =
                (reach[place].sums.get(&0), schema.classes().is_empty() && card.kind != Kind::Leaf)
            {
                note.push(format!("mean {}", rounded(sum / reach[place].labelled as f64)));
            }
            card.notes = wrapped(&note, ",", 24);
            if !schema.classes().is_empty() {
                card.bar = reach[place]
                    .sums
                    .iter()
                    .map(|(&class, count)| (class, count / reach[place].labelled as f64))
                    .collect();
                classes.extend(card.bar.iter().map(|part| part.0));
            }
            card
        };
        let cards = entries.iter().enumerate().map(card).collect();

        let names = options.data.map_or(schema.classes(), |data| data.schema().classes());
        let mut title = printable(&shortened(&schema.target.name, 120));
        title.extend(
            (program.trees.len() > 1)
                .then(|| format!(": tree {} of {}", options.tree + 1, program.trees.len())),
        );
        title.extend(options.row.map(|row| format!(", with the path of {noun} {}", row + 1)));
        let legend = classes
            .into_iter()
            .filter_map(|class| Some((class, printable(&shortened(names.get(class)?, 120)))))
            .collect();
        Ok(Self { title, cards, legend })
    }
}
