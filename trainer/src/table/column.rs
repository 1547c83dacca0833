//! Stores a column's cells in four bytes each: a number as a float, and a word as a NaN whose
//! payload is its place in the column's dictionary.

use indexmap::IndexSet;

use super::Decimal;
use super::layout::ColumnLayout;
use crate::support::error::Result;
use crate::support::limits;

/// How many payloads a quiet NaN has. A column with more words than this is free text, so the
/// rest may all count as the last.
const WORDS: u32 = 1 << 22;
/// An `f32` holds every whole number up to this.
const EXACT_IN_F32: f64 = 16_777_216.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
    Number(f64),
    /// An index into [`Column::words`].
    Word(usize),
}

/// What a file's format or its spelling says that a column holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Declared {
    #[default]
    Nothing,
    Categories,
    /// A sensor's values.
    Signal,
    /// Dates or times, which are stored as seconds.
    Times,
}

#[derive(Clone, Debug)]
enum Cells {
    Narrow(Vec<f32>),
    /// For a target, for times, and for whole numbers that a float would round.
    Wide(Vec<f64>),
}

#[derive(Clone, Debug)]
pub(crate) struct Column {
    cells: Cells,
    pub words: IndexSet<Box<str>, foldhash::fast::RandomState>,
    pub decimal: Decimal,
    pub declared: Declared,
}

impl Default for Column {
    fn default() -> Self {
        Self {
            cells: Cells::Narrow(Vec::new()),
            words: IndexSet::default(),
            decimal: Decimal::Point,
            declared: Declared::Nothing,
        }
    }
}

/// A cell in a form that can be hashed.
pub(crate) type Identity = (bool, u64);

impl Cell {
    pub fn identity(self) -> Identity {
        match self {
            Self::Number(number) => (true, number.to_bits()),
            Self::Word(word) => (false, word as u64),
        }
    }

    fn narrow(self) -> f32 {
        match self {
            Self::Number(number) => number as f32,
            Self::Word(word) => f32::from_bits(f32::NAN.to_bits() | word as u32),
        }
    }

    fn wide(self) -> f64 {
        match self {
            Self::Number(number) => number,
            Self::Word(word) => f64::from_bits(f64::NAN.to_bits() | word as u64),
        }
    }

    #[inline]
    fn of(value: f64, bits: u32) -> Self {
        if value.is_nan() { Self::Word((bits % WORDS) as usize) } else { Self::Number(value) }
    }
}

impl Column {
    /// Whether it holds whole numbers that an `i32` would keep and an `f32` must round.
    pub fn needs_i32(&self) -> bool {
        let rounded = |&number: &f64| {
            number.abs() < 2e9 && number != f64::from(number as f32) && number.fract() == 0.0
        };
        matches!(&self.cells, Cells::Wide(cells) if cells.iter().any(rounded))
    }

    pub fn len(&self) -> usize {
        match &self.cells {
            Cells::Narrow(cells) => cells.len(),
            Cells::Wide(cells) => cells.len(),
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> Cell {
        match &self.cells {
            Cells::Narrow(cells) => Cell::of(cells[row].into(), cells[row].to_bits()),
            Cells::Wide(cells) => Cell::of(cells[row], cells[row].to_bits() as u32),
        }
    }

    /// The cells, if they are all numbers that are stored as `f32`.
    pub fn plain_floats(&self) -> Option<&[f32]> {
        match &self.cells {
            Cells::Narrow(cells) if self.words.is_empty() => Some(cells),
            Cells::Narrow(_) | Cells::Wide(_) => None,
        }
    }

    /// A cell's number; NaN for a word.
    #[inline]
    pub fn number(&self, row: usize) -> f64 {
        if let Cell::Number(number) = self.get(row) { number } else { f64::NAN }
    }

    pub fn iter(&self) -> impl Iterator<Item = Cell> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// A cell as text: a word as it was written, a number in its one spelling.
    pub fn spelling(&self, cell: Cell) -> String {
        match cell {
            Cell::Number(number) => crate::support::names::of_number(number),
            Cell::Word(word) => self.words[word].to_string(),
        }
    }

    /// Keeps numbers at full precision from here on.
    pub(super) fn widen(&mut self) {
        if let Cells::Narrow(_) = self.cells {
            self.cells = Cells::Wide(self.iter().map(Cell::wide).collect());
        }
    }

    /// Takes in what a further file says of this column.
    pub(super) fn adopt(&mut self, layout: &ColumnLayout) {
        self.decimal = layout.decimal;
        if layout.declared != Declared::Nothing {
            self.declared = layout.declared;
        }
        if layout.rises {
            self.widen();
        }
    }

    /// Adds a cell: `number`, or if that is NaN, `word`. `missing` lists numbers that stand for a
    /// missing value.
    #[inline(always)]
    pub(super) fn push(&mut self, number: f64, word: &str, missing: &[f64]) -> Result<()> {
        if number.abs() <= EXACT_IN_F32 && missing.is_empty() {
            self.store(Cell::Number(number));
            return Ok(());
        }
        self.push_any(number, word, missing)
    }

    /// The rest of [`push`](Self::push), which would slow the loop over a column if it were inlined.
    #[inline(never)]
    fn push_any(&mut self, number: f64, word: &str, missing: &[f64]) -> Result<()> {
        let cell = if number.is_nan() {
            self.word(word)?
        } else if missing.contains(&number) {
            self.word("")?
        } else {
            if number.abs() > EXACT_IN_F32
                && number.fract() == 0.0
                && f64::from(number as f32) != number
            {
                self.widen();
            }
            Cell::Number(number)
        };
        self.store(cell);
        Ok(())
    }

    /// Adds `count` cells with this text.
    pub(super) fn push_text(&mut self, text: &str, count: usize) -> Result<()> {
        let number = super::number::parse(text, self.decimal).unwrap_or(f64::NAN);
        (0..count).try_for_each(|_| self.push(number, text, &[]))
    }

    /// Takes back the last cell.
    pub(super) fn pop(&mut self) {
        match &mut self.cells {
            Cells::Narrow(cells) => drop(cells.pop()),
            Cells::Wide(cells) => drop(cells.pop()),
        }
    }

    #[inline]
    fn store(&mut self, cell: Cell) {
        match &mut self.cells {
            Cells::Narrow(cells) => cells.push(cell.narrow()),
            Cells::Wide(cells) => cells.push(cell.wide()),
        }
    }

    #[inline(never)]
    fn word(&mut self, text: &str) -> Result<Cell> {
        if let Some(known) = self.words.get_index_of(text) {
            return Ok(Cell::Word(known));
        }
        limits::CELL_BYTES.check(text.len())?;
        if self.words.len() < WORDS as usize {
            self.words.insert(text.into());
        }
        Ok(Cell::Word(self.words.len() - 1))
    }
}
