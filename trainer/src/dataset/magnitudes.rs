//! Finds the channels whose magnitude is a signal: those that the user names, and each sensor's three axes.

use super::WindowOptions;
use crate::model::{Column, FeatureSet};
use crate::support::error::{Result, error};
use crate::support::limits;
use crate::support::text::quoted;
use crate::table::Table;

/// The channels of every signal: each one alone, and then those of each magnitude.
pub(super) fn signals(
    columns: &[Column],
    options: &WindowOptions,
    table: &Table,
) -> Result<Vec<Vec<usize>>> {
    let mut signals = Vec::from_iter((0..columns.len()).map(|channel| vec![channel]));
    let given = options.magnitudes.iter().map(|names| given(names, columns, table));
    let given: Vec<Vec<usize>> = given.collect::<Result<_>>()?;
    let found =
        if options.feature_set == Some(FeatureSet::Basic) { Vec::new() } else { axes(columns) };
    let room = limits::SIGNALS.most.saturating_sub(signals.len() + given.len());
    for channels in given.into_iter().chain(found.into_iter().take(room)) {
        let is_same = |other: &Vec<usize>| {
            other.len() == channels.len() && other.iter().all(|it| channels.contains(it))
        };
        if !signals.iter().any(is_same) {
            signals.push(channels);
        }
    }
    limits::SIGNALS.check(signals.len())?;
    Ok(signals)
}

fn given(names: &[String], columns: &[Column], table: &Table) -> Result<Vec<usize>> {
    if !(2..=3).contains(&names.len()) {
        return Err(error!(Usage,
            [Magnitude] " takes two or three channels, as in " [Magnitude = "ax,ay,az"]
        ));
    }
    let channel = |name: &String| {
        let position = table.find(name)?;
        columns.iter().position(|column| column.position == position).ok_or_else(
            || error!(Data, [Magnitude] " names " (quoted(name)) ", which is not one of the inputs"),
        )
    };
    names.iter().map(channel).collect()
}

/// Channels whose names differ only in an x, a y and a z. Where none do, three, six or nine channels
/// are taken in threes. A wrong guess only offers features that are not chosen.
fn axes(columns: &[Column]) -> Vec<Vec<usize>> {
    let names = Vec::from_iter(columns.iter().map(|column| column.name.to_lowercase()));
    let of_x = |(x, name): (usize, &String)| {
        name.match_indices('x').find_map(|(at, _)| {
            let find = |axis| {
                let wanted = format!("{}{axis}{}", &name[..at], &name[at + 1..]);
                names.iter().position(|other| *other == wanted)
            };
            Some(vec![x, find('y')?, find('z')?])
        })
    };
    let named = Vec::from_iter(names.iter().enumerate().filter_map(of_x));
    if named.is_empty() && [3, 6, 9].contains(&names.len()) {
        return (0..names.len()).step_by(3).map(|x| vec![x, x + 1, x + 2]).collect();
    }
    named
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_are_found_however_they_are_spelled() {
        let axes_of = |names: &str| {
            let column = |name: &str| Column { name: name.to_owned(), ..Column::default() };
            axes(&Vec::from_iter(names.split(',').map(column)))
        };
        assert_eq!(axes_of("temp,aX,aY,aZ,gz,gy,gx"), [[1, 2, 3], [6, 5, 4]]);
        assert_eq!(axes_of("Flux X (uT),Flux Y (uT),Flux Z (uT),max"), [[0, 1, 2]]);
        assert_eq!(axes_of("a,b,c,d,e,f"), [[0, 1, 2], [3, 4, 5]]);
        assert!(axes_of("ax,ay,gz,heat").is_empty());
    }
}
