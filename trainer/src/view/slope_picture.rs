//! Draws sloped leaves as SVG: which inputs push which way, and for regression the fitted curves.

use indexmap::IndexSet;
use svg::node::element::Group;
use svg::node::{Blob, Node};

use super::chart;
use super::drawing::Colour;
use super::picture::{FAINT, INK, MARGIN, Panel, page, rectangle, text, text_width, widest};
use super::pushes::{Push, Sloped, strongest_first};
use super::slope_words::roughly;
use crate::evaluate::Runner;
use crate::model::Task;
use crate::model::slopes::Reading;
use crate::support::error::Result;
use crate::support::text::{counted, printable, shortened};

const MOST_INPUTS: usize = 24;
const MOST_CLASSES: usize = 40;
const MOST_CURVES: usize = 4;
const ROW: f64 = 22.0;
/// The length of the longest bar, and the width of a cell.
const BAR: f64 = 150.0;
const CELL: f64 = 38.0;

/// Orange for up, and blue for down.
fn colour(push: f64, strength: f64) -> String {
    Colour::of_class(usize::from(push < 0.0)).hex(strength)
}

/// A bar for each push, either way from a line. Gives how far right they may reach.
fn bars(group: &mut Group, pushes: &[Push], strongest: f64, [left, top]: [f64; 2]) -> f64 {
    let room = |sign: f64| {
        let longest = pushes.iter().map(|push| sign * push.outputs[0]).fold(0.0, f64::max);
        if longest > 0.0 { BAR * longest / strongest + 70.0 } else { 0.0 }
    };
    let middle = left + room(-1.0);
    for (row, push) in pushes.iter().map(|push| push.outputs[0]).enumerate() {
        let y = top + ROW * row as f64;
        let end = middle + BAR * push / strongest;
        group.append(rectangle(
            end.min(middle),
            y + 4.0,
            (end - middle).abs(),
            ROW - 8.0,
            &colour(push, 1.0),
        ));
        let (x, anchor) = if push < 0.0 { (end - 5.0, "end") } else { (end + 5.0, "start") };
        group.append(text(&roughly(push), x, y + 15.0, 11.0, FAINT).set("text-anchor", anchor));
    }
    group.append(rectangle(middle - 0.5, top, 1.0, ROW * pushes.len() as f64, FAINT));
    middle + room(1.0)
}

/// A cell for each push on each class, under its name. Gives how far right they reach.
fn cells(
    group: &mut Group,
    pushes: &[Push],
    classes: &[String],
    strongest: f64,
    [left, top]: [f64; 2],
) -> f64 {
    for (class, name) in classes.iter().enumerate() {
        let x = left + CELL * class as f64;
        let name = match text_width(name, 12.0) < CELL {
            true => text(name, x + CELL / 2.0, top - 6.0, 12.0, INK).set("text-anchor", "middle"),
            false => {
                let turn = format!("rotate(-45 {} {})", x + CELL / 2.0, top - 6.0);
                text(name, x + CELL / 2.0, top - 6.0, 12.0, INK).set("transform", turn)
            }
        };
        group.append(name);
        for (row, push) in pushes.iter().map(|push| push.outputs[class]).enumerate() {
            let y = top + ROW * row as f64;
            group.append(rectangle(
                x,
                y,
                CELL - 1.0,
                ROW - 1.0,
                &colour(push, 0.8 * push.abs() / strongest),
            ));
            let figure = text(
                &format!("{:+.1}", (10.0 * push).round() / 10.0 + 0.0),
                x + CELL / 2.0,
                y + 15.0,
                10.0,
                INK,
            );
            group.append(figure.set("text-anchor", "middle"));
        }
    }
    left + CELL * classes.len() as f64
}

impl Sloped<'_> {
    fn push_panel(&self, all: &[Push], basis: String) -> Panel {
        let pushes = &all[..all.len().min(MOST_INPUTS)];
        let outputs = self.slopes.outputs();
        let title = format!("What a step in each input adds to {}", shortened(&self.measure(), 60));
        let mut note = basis;
        note += &format!(
            ", from {}.",
            counted(self.slopes.leaves.len() * self.slopes.stumps(), "sloped stump")
        );
        note.extend(
            (pushes.len() < all.len())
                .then(|| format!(" The strongest {MOST_INPUTS} of {}.", all.len())),
        );
        note.extend(
            (outputs > MOST_CLASSES).then(|| format!(" The first {MOST_CLASSES} classes.")),
        );
        let others = self.program.trees.len() - 1;
        note.extend(
            (others > 0)
                .then(|| format!(" It leaves out the model's {}.", counted(others, "other tree"))),
        );
        let mut group = Group::new()
            .add(text(&title, MARGIN, MARGIN + 12.0, 15.0, INK).set("font-weight", "bold"))
            .add(text(&note, MARGIN, MARGIN + 32.0, 12.0, FAINT));

        let names: Vec<String> =
            pushes.iter().map(|push| shortened(&self.step_name(push.term), 70)).collect();
        let classes = (0..outputs.min(MOST_CLASSES)).filter(|_| outputs > 1);
        let classes: Vec<String> =
            classes.map(|class| shortened(&self.output_name(class), 30)).collect();
        let slanted = 0.72 * widest(&classes, 12.0);
        let corner = [MARGIN + widest(&names, 12.0) + 10.0, MARGIN + 58.0 + slanted];
        for (row, name) in names.iter().enumerate() {
            let y = corner[1] + ROW * row as f64 + 15.0;
            group.append(text(name, corner[0] - 10.0, y, 12.0, INK).set("text-anchor", "end"));
        }
        let strongest = pushes[0].strength().max(f64::MIN_POSITIVE);
        let right = match outputs {
            1 => bars(&mut group, pushes, strongest, corner),
            _ => cells(&mut group, pushes, &classes, strongest, corner) + slanted,
        };
        let width =
            right.max(MARGIN + text_width(&title, 16.5).max(text_width(&note, 12.0))) + MARGIN;
        page(group, width, corner[1] + ROW * pushes.len() as f64 + MARGIN)
    }

    /// A chart for each of the numeric inputs that matter most.
    fn curve_panels(&self, runner: &Runner) -> Result<Vec<Panel>> {
        let numbers =
            self.slopes.terms.iter().filter(|term| matches!(term.reading, Reading::Number(_)));
        let mut inputs: IndexSet<usize> = numbers.map(|term| term.input).collect();
        let gains = runner.gains();
        inputs.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        let target = shortened(&self.output_name(0), 24);
        let is_alone = self.program.inputs_read().all(|input| input == self.slopes.terms[0].input);
        let y = if is_alone { target } else { format!("{target}, other inputs averaged") };
        let panel = |input: usize| {
            let x = shortened(&printable(&self.program.schema.input_name(input)), 60);
            Some(chart::curve_chart(&x, &y, &runner.curve(input)?))
        };
        inputs.into_iter().take(MOST_CURVES).filter_map(panel).collect()
    }

    /// `router` is the picture of the tree, if that has more than one leaf. With a `row` of the runner's,
    /// the pushes are those at that row.
    pub fn draw(
        &self,
        runner: Option<&Runner>,
        row: Option<usize>,
        router: Option<Panel>,
    ) -> Result<String> {
        let curves = match (runner, self.program.schema.task()) {
            (Some(runner), Task::Regress) => self.curve_panels(runner)?,
            (None, _) | (_, Task::Classify) => Vec::new(),
        };
        let (pushes, basis) = match (runner, row) {
            (Some(runner), Some(row)) => (
                strongest_first(self.pushes_at(&runner.stumps_on(row))),
                format!("At {} {}", runner.data.row_noun(), row + 1),
            ),
            (Some(_), None) => (self.mean_pushes(runner), "The mean over the data".to_owned()),
            (None, _) => (self.mean_pushes(None), "Roughly, for usual rows".to_owned()),
        };
        let wide = [Some(self.push_panel(&pushes, basis)), router];
        let mut group = Group::new();
        let mut width = 0.0;
        let mut top = 0.0;
        for row in curves.chunks(2).chain(wide.iter().flatten().map(std::slice::from_ref)) {
            let mut left = 0.0;
            for panel in row {
                let placed = Group::new().set("transform", format!("translate({left} {top})"));
                group.append(placed.add(Blob::new(panel.svg.clone())));
                left += panel.width;
            }
            width = f64::max(width, left);
            top += row[0].height;
        }
        Ok(page(group, width, top).svg)
    }
}
