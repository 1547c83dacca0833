//! All that generated Rust calls. Users check that source in, so nothing here may ever change.
//!
//! A model is given as bytes in the file's own format, and not as structs, so the format can grow
//! without a change here. Handwritten firmware has no need of this module.

#[doc(hidden)]
pub mod version_1;

/// Lets generated source view its `Features` struct as an array without copying it.
#[doc(hidden)]
pub use bytemuck;

pub use crate::eval::novelty::score;
use crate::eval::{Input, Path};
pub use crate::window::levels::Levels;
pub use crate::window::signal::{LastValues, level, plan_level};
pub use crate::window::sums::RunningSums;
pub use crate::window::trigger::{Trigger, TriggerSettings};
pub use crate::window::{Buffer, Statistic, Votes};
use crate::window::{Feature, FeaturePlan};
use crate::wire::{Reader, Tables, VERSION, Verdict, bytes_are_valid};

/// A model whose tables are constants. Its methods are always inlined, so only the code for this
/// model's layout is linked.
#[derive(Clone, Copy, Debug)]
pub struct Table<'a>(Tables<'a>);

impl<'a> Table<'a> {
    /// `header` is the format version and then the header, as in a model file. `tables` are in the
    /// file's order too, and empty ones at the end may be left out.
    ///
    /// # Panics
    /// If the model is damaged or too new. In a constant, that stops the build.
    pub const fn new(header: &[u8], tables: &[&'a [u8]]) -> Self {
        assert!(header[0] <= VERSION && tables.len() <= 9, "the model needs a newer treelet-infer");
        let Some((fields, counts)) = header.split_at(1).1.split_first_chunk() else {
            panic!("the model is damaged: export it again")
        };
        assert!(bytes_are_valid(fields), "the model is damaged: export it again");
        let mut all: [&[u8]; 9] = [&[]; 9];
        let mut table = 0;
        while table < tables.len() {
            all[table] = tables[table];
            table += 1;
        }
        let [nodes, roots, thresholds, side, scales, leaves, bias, markers, slopes] = all;
        let header = Reader::new(counts).tables(fields);
        Self::checked(Tables {
            nodes,
            roots,
            thresholds,
            side,
            scales,
            leaves,
            bias,
            markers,
            slopes,
            ..header
        })
    }

    const fn checked(trees: Tables<'a>) -> Self {
        assert!(
            matches!(trees.check::<true>(trees.nodes()), Verdict::Sound),
            "the model's tables are damaged: export it again"
        );
        Self(trees)
    }

    /// A classifier's class. `N` scores are kept on the stack at a time.
    #[inline(always)]
    pub fn class<I: Input, const N: usize>(&self, row: &[I]) -> usize {
        self.0.winner::<I, N, true>(row).0
    }

    /// A regression model's value.
    #[inline(always)]
    pub fn value<I: Input>(&self, row: &[I]) -> f32 {
        self.0.value_of::<true>(self.0.only_score::<I, true>(row))
    }

    /// The same, as an integer with so many fraction bits.
    #[inline(always)]
    pub fn fixed<I: Input>(&self, row: &[I], fraction_bits: i8) -> i32 {
        self.0.fixed_of::<true>(self.0.only_score::<I, true>(row), fraction_bits)
    }

    /// The class that `choose` makes of the winning one, and the confidence in it, from 0 to 255.
    #[inline(always)]
    pub fn class_with_confidence<I: Input, const N: usize>(
        &self,
        row: &[I],
        choose: impl FnOnce(usize) -> usize,
    ) -> (usize, u8) {
        self.0.class_with_confidence::<I, N, true>(row, choose)
    }

    /// Fills `out`, which has one place per class, with probabilities.
    #[inline(always)]
    pub fn probabilities<I: Input>(&self, row: &[I], out: &mut [f32]) {
        self.0.probabilities::<I, true>(row, out);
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

/// The shape features with these `records`, as in a model file, of one window of each signal.
///
/// `USED` has a bit for each measure among them, and `POINTS` is half their largest frame.
#[inline(always)]
pub fn shape_features<
    S,
    const LENGTH: usize,
    const COUNT: usize,
    const USED: u32,
    const POINTS: usize,
>(
    signals: &[[S; LENGTH]],
    peers: u8,
    records: &[u8],
    row: &mut [i32; COUNT],
) where
    S: Copy + Into<i32>,
{
    const { assert!(USED >> 17 == 0, "the window features need a newer treelet-infer") };
    let Some(first) = signals.first() else { return };
    let signal = |number: usize| if number < signals.len() { &signals[number] } else { first };
    FeaturePlan { signals: &[], peers, features: records }.measure::<_, USED, POINTS>(signal, row);
}

/// A row for [`shape_features`] to fill.
#[inline(always)]
pub fn blank_row<const COUNT: usize>() -> [i32; COUNT] {
    [crate::eval::zero::<COUNT>(); COUNT]
}
