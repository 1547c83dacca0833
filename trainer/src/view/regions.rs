//! Shows what a model takes as familiar: each region's centre, in words and as a picture.

use infer::tools::distance::UNIT_BITS;
use plotters::prelude::*;

use super::chart::{Axis, BLUE, Frame, around, sized_chart};
use crate::model::Schema;
use crate::model::detector::{Coordinate, Detector, Region};
use crate::support::error::Result;
use crate::support::text::{listed, printable, rounded, shortened};

/// The inputs that a region's line names, and that a picture shows.
const MOST_IN_WORDS: usize = 8;
const MOST_DRAWN: usize = 40;

/// What a coordinate is at a centre, as in `speed 3.2` or `mode = idle`. A category that is absent is `None`.
fn spelled(schema: &Schema, coordinate: Coordinate, centre: i8) -> Option<String> {
    let name = printable(&schema.input_name(coordinate.input()));
    match coordinate {
        Coordinate::Category { input, code } => {
            let label = schema.categories(input).get(usize::from(code));
            (centre >= 16)
                .then(|| format!("{name} = {}", label.map_or(code.to_string(), |it| printable(it))))
        }
        Coordinate::Number { input, exponent, gain, offset } => {
            let unit = f64::from(1 << UNIT_BITS);
            let fixed = f64::from(centre) * 8.0 * unit / f64::from(gain) + f64::from(offset) * unit;
            let value = libm::ldexp(fixed, -i32::from(exponent));
            let value =
                if schema.window.is_some() { schema.value_of(input, value as i32) } else { value };
            Some(format!("{name} {}", rounded(value)))
        }
    }
}

impl Detector {
    /// The tightest and commonest first.
    fn regions_in_order(&self) -> Vec<&Region> {
        let mut regions = Vec::from_iter(&self.regions);
        regions.sort_by_key(|region| region.offset);
        regions
    }

    /// A line for each region, which says where its centre is.
    pub(super) fn lines(&self, schema: &Schema) -> Vec<String> {
        let line = |(place, region): (usize, &Region)| {
            let parts = self.coordinates.iter().zip(&region.centre);
            let parts =
                parts.filter_map(|(&coordinate, &centre)| spelled(schema, coordinate, centre));
            format!("region {}: near {}", place + 1, listed(parts, MOST_IN_WORDS))
        };
        self.regions_in_order().into_iter().enumerate().map(line).collect()
    }

    /// A line for each region, down through the inputs.
    pub(super) fn svg(&self, schema: &Schema) -> Result<String> {
        let count = self.coordinates.len().min(MOST_DRAWN);
        let name = |coordinate: &Coordinate| match *coordinate {
            Coordinate::Category { .. } => {
                spelled(schema, *coordinate, i8::MAX).unwrap_or_default()
            }
            Coordinate::Number { input, .. } => printable(&schema.input_name(input)),
        };
        let names = Vec::from_iter(
            self.coordinates[..count].iter().rev().map(|it| shortened(&name(it), 36)),
        );
        let spell_name = |place: &f64| {
            names
                .get(*place as usize)
                .filter(|_| place.fract() == 0.0 && *place >= 0.0)
                .cloned()
                .unwrap_or_default()
        };
        let points = |region: &Region| {
            let centre = region.centre[..count].iter().rev().enumerate();
            Vec::from_iter(centre.map(|(place, &it)| (f64::from(it) / 16.0, place as f64)))
        };
        let across =
            around(self.regions.iter().flat_map(points).map(|point| point.0).chain([-1.0, 1.0]));
        let spell = |value: &f64| rounded(*value);
        let x = Axis {
            name: "each line is a region's centre, in standard deviations",
            range: across,
            ticks: 8,
            spell: &spell,
        };
        let y = Axis {
            name: "",
            range: -0.6..count as f64 - 0.4,
            ticks: count + 1,
            spell: &spell_name,
        };
        let left = 24 + 7 * names.iter().map(|name| name.chars().count() as u32).max().unwrap_or(0);
        let frame =
            Frame { size: (640 + left, 110 + 24 * count as u32), margin: 14, left, font: 14 };
        sized_chart(frame, x, y, |plot| {
            let ink = BLUE.mix((3.0 / self.regions.len() as f64).clamp(0.2, 0.9));
            for region in &self.regions {
                plot.draw_series(LineSeries::new(points(region), ink))?;
                plot.draw_series(
                    points(region).into_iter().map(|at| Circle::new(at, 3, ink.filled())),
                )?;
            }
            Ok(())
        })
    }
}
