//! Lines that are no rows: banners, status lines, noise and torn lines. A log of numbers may have a
//! few, which are left out. Anywhere else they are an error.

use indexmap::IndexMap;

use super::Table;
use super::lines::encoding_advice;
use super::record::Record;
use crate::support::error::{Error, Result, error};
use crate::support::message::{Message, message};
use crate::support::remark::Remark;
use crate::support::text::{counted, quoted, shortened};

/// A file needs this many rows to show what its rows are like.
const FEWEST_ROWS: usize = 8;
/// With fewer rows than this for each stray line, such lines are common.
const ROWS_FOR_EACH: usize = 19;
/// How many an error shows.
const SHOWN: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// It lies above the table, or repeats such a line. Any table may have these.
    Title,
    /// It has too few or too many cells.
    Cells { found: usize, width: usize },
    /// It has text or noise where the rows have numbers, or it lacks their wrapper.
    Unlike,
    /// It is the last line before a break, and has only the start of its label.
    CutLabel,
}

#[derive(Clone, Debug)]
pub(super) struct Stray {
    pub file: usize,
    pub line: usize,
    /// How many of the table's rows come before it.
    pub row: usize,
    pub fault: Fault,
    /// Whether it is mostly letters, as a program's message is, and a torn row is not.
    is_message: bool,
    undecodable: bool,
    start: String,
}

impl Stray {
    pub fn new(file: usize, row: usize, record: &Record, fault: Fault) -> Self {
        let count = |test: fn(&u8) -> bool| record.text.bytes().filter(test).count();
        Self {
            file,
            line: record.line,
            row,
            fault,
            is_message: !record.iter().any(super::number::is_number)
                || count(u8::is_ascii_alphabetic) > 2 * count(u8::is_ascii_digit)
                    && record.len() <= 2,
            undecodable: record.undecodable,
            start: shortened(&record.joined(","), 40),
        }
    }

    /// Whether it lies among the rows, where a table of text may have none.
    fn breaks_table(&self) -> bool {
        match self.fault {
            Fault::Cells { .. } | Fault::Unlike => true,
            Fault::Title | Fault::CutLabel => false,
        }
    }

    fn describe(&self) -> String {
        let fault = match self.fault {
            Fault::Title => "lies above the table".to_owned(),
            Fault::Cells { found, width } => {
                format!("has {}, but the other rows have {width}", counted(found, "cell"))
            }
            Fault::Unlike => "is not like the other rows".to_owned(),
            Fault::CutLabel => "ends in part of a label".to_owned(),
        };
        format!("line {} {fault}: {}", self.line, quoted(&self.start))
    }
}

/// Whether there are too many among a file's `rows`. A capture may well start and stop in the middle
/// of a line, and a reboot's message counts once, however long it is.
pub(super) fn are_common(strays: &[Stray], rows: std::ops::Range<usize>) -> bool {
    let places = strays.chunk_by(|a, b| a.row == b.row).map(|lines| {
        let lines = || lines.iter().filter(|stray| stray.breaks_table());
        let torn = lines().filter(|stray| !stray.is_message).count();
        let at_an_end = lines().any(|stray| stray.row == rows.start || stray.row == rows.end);
        let is_message = lines().any(|stray| stray.is_message);
        let count = if is_message { 1 + torn / 4 } else { torn };
        count - usize::from(at_an_end && rows.len() >= FEWEST_ROWS)
    });
    places.sum::<usize>() * ROWS_FOR_EACH > rows.len()
}

impl Table {
    /// The error that lists some stray lines, and says why they are not just left out.
    pub(super) fn refuse_strays<'a>(
        &self,
        strays: impl Iterator<Item = &'a Stray>,
        why: Message,
    ) -> Option<Error> {
        let strays: Vec<&Stray> = strays.collect();
        let located = |stray: &&Stray| {
            format!("{}: {}", self.files[stray.file].path.display(), stray.describe())
        };
        let has_too_many =
            |stray: &&Stray| matches!(stray.fault, Fault::Cells { found, width } if found > width);
        let first = strays.first()?;
        let is_at_top = first.row == self.files[first.file].first_row;
        let advice = message!((is_at_top
            .then(|| message!(", or drop the top with "[Skip = first.line])))(
            strays
                .iter()
                .any(has_too_many)
                .then(|| message!(", or quote a cell that holds the separator"))
        )(
            strays
                .iter()
                .any(|stray| stray.undecodable)
                .then(|| message!(", or "(encoding_advice())))
        ));
        Some(match &strays[..] {
            [only] => error!(Data, (located(only)) "; mend or remove the line" (advice) ". " (why)),
            all => {
                let shown: String =
                    all.iter().take(SHOWN).map(|stray| format!("\n  {}", located(stray))).collect();
                error!(Data,
                    (counted(all.len(), "line")) " do not fit the table:{shown}\nMend or remove them"
                    (advice) ". " (why)
                )
            }
        })
    }

    /// Refuses the stray lines among the rows from this one on.
    pub(super) fn refuse_strays_among_rows(&self, first: usize, why: &str) -> Result<()> {
        let among_rows = self.strays[first..].iter().filter(|stray| stray.breaks_table());
        self.refuse_strays(among_rows, why.into()).map_or(Ok(()), Err)
    }

    /// Refuses stray lines in a table with text inputs, where a torn line may well look whole.
    /// Those before the `first` are not looked at.
    pub(crate) fn check_has_no_strays(&self, first: usize) -> Result<()> {
        self.refuse_strays_among_rows(first, "Only in a log of numbers is such a line left out")
    }

    /// For each line that was left out in place of a row, how many rows come before it.
    pub(crate) fn lost_rows(&self) -> impl Iterator<Item = usize> {
        self.strays.iter().filter(|stray| stray.fault != Fault::Title).map(|stray| stray.row)
    }

    pub(super) fn remark_on_strays(&self) -> Option<Remark> {
        let mut files = IndexMap::<_, Vec<usize>>::new();
        for stray in &self.strays {
            files.entry(stray.file).or_default().push(stray.line);
        }
        let places = files.into_iter().map(|(file, lines)| (self.files[file].path.clone(), lines));
        (!self.strays.is_empty()).then(|| Remark::StrayLines { places: places.collect() })
    }
}
