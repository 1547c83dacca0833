//! All that generated Rust calls. Users check that source in, so nothing here may ever change.
//!
//! A model is given as bytes in the file's own format, and not as structs, so the format can grow
//! without a change here. Handwritten firmware has no need of this module.

#[doc(hidden)]
pub mod version_1;

/// Lets generated source view its `Features` struct as an array without copying it.
#[doc(hidden)]
pub use bytemuck;

use crate::eval::{Input, Path};
use crate::window::Feature;
pub use crate::window::{Buffer, Votes};
use crate::wire::{Reader, Trees, VERSION};

/// A model whose tables are constants. Its methods are always inlined, so only the code for this
/// model's layout is linked.
#[derive(Clone, Copy, Debug)]
pub struct Table<'a>(Trees<'a>);

impl<'a> Table<'a> {
    /// `header` is the format version and then the header, as in a model file. `tables` are in the
    /// file's order too, and empty ones at the end may be left out.
    ///
    /// # Panics
    /// If the model is damaged or too new. In a constant, that stops the build.
    pub const fn new(header: &[u8], tables: &[&'a [u8]]) -> Self {
        const fn table<'a>(tables: &[&'a [u8]], index: usize) -> &'a [u8] {
            if index < tables.len() { tables[index] } else { &[] }
        }
        let mut reader = Reader::new(header);
        assert!(reader.byte() <= VERSION, "the model needs a newer treelet-infer");
        let header = reader.header();
        assert!(matches!(reader.finish(), Ok([])), "the model is damaged: export it again");
        Self::checked(Trees {
            header,
            nodes: table(tables, 0),
            roots: table(tables, 1),
            thresholds: table(tables, 2),
            side: table(tables, 3),
            scales: table(tables, 4),
            leaves: table(tables, 5),
            bias: table(tables, 6),
            markers: table(tables, 7),
        })
    }

    const fn checked(trees: Trees<'a>) -> Self {
        assert!(trees.is_valid(), "the model's tables are damaged: export it again");
        Self(trees)
    }

    /// A classifier's class. `N` scores are kept on the stack at a time.
    #[inline(always)]
    pub fn class<I: Input, const N: usize>(&self, row: &[I]) -> usize {
        self.0.class::<I, N>(row)
    }

    /// A regression model's value.
    #[inline(always)]
    pub fn value<I: Input>(&self, row: &[I]) -> f32 {
        self.0.value(row)
    }

    /// Fills `out`, which has one place per class, with probabilities.
    #[inline(always)]
    pub fn probabilities<I: Input>(&self, row: &[I], out: &mut [f32]) {
        self.0.probabilities(row, out);
    }

    /// The branches that `row` takes, tree after tree.
    #[inline(always)]
    pub fn path<I: Input>(&self, row: &'a [I]) -> Path<'a, I> {
        self.0.path(row)
    }
}

/// The window feature with this record, as in a model file.
///
/// # Panics
/// If the record is damaged or too new. In a constant, that stops the build.
pub const fn feature(record: [u8; 5]) -> Feature {
    Feature::from_record(&record).expect("the window feature needs a newer treelet-infer")
}
