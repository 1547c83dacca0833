//! Factors that turn a file's physical units into the counts that firmware passes in.

use crate::support::error::{Result, error};
use crate::support::text::quoted;

/// The counts in one unit of a file's numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct InputScale {
    /// The column that it is for. With none, it is for all the numeric inputs that have no other.
    pub column: Option<String>,
    /// It must be above 0.
    pub factor: f64,
}

/// Each input's factor, or nothing if no `scales` are given. `is_number` has a place for each input, and
/// `find` gives that of a column, if it is an input.
pub(crate) fn of_inputs(
    scales: &[InputScale],
    is_number: &[bool],
    find: impl Fn(&str) -> Result<Option<usize>>,
) -> Result<Vec<f64>> {
    if scales.is_empty() {
        return Ok(Vec::new());
    }
    if !scales.iter().all(|scale| scale.factor > 0.0 && scale.factor.is_finite()) {
        return Err(error!(Usage, [Scale] " takes the counts in one unit, which must be above 0"));
    }
    let mut common = None;
    let mut factors = vec![None; is_number.len()];
    for InputScale { column, factor } in scales {
        let place = match column {
            None => &mut common,
            Some(name) => match find(name)?.filter(|&input| is_number[input]) {
                Some(input) => &mut factors[input],
                None => {
                    return Err(
                        error!(Data, [Scale] " names " (quoted(name)) ", which is not a numeric input"),
                    );
                }
            },
        };
        if place.replace(*factor).is_some_and(|other| other != *factor) {
            return Err(error!(Usage,
                [Scale] " gives an input two factors; name each column, as in " [Scale = "ax=16384,gx=131"]
            ));
        }
    }
    let factor = |(own, &is_number): (Option<f64>, &bool)| own.or(common.filter(|_| is_number));
    Ok(factors.into_iter().zip(is_number).map(|input| factor(input).unwrap_or(1.0)).collect())
}
