//! Vector instructions, chosen for the machine that runs the program.

use std::ops::RangeInclusive;

/// Runs work that is compiled for the widest vectors that this machine has. That covers only what is
/// inlined into it. Rust never reorders or fuses floating-point operations, so the result is the same.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// The least and the greatest of the `keys` that lie `within` a range, if any do.
pub(crate) fn ends(
    keys: impl Iterator<Item = i32>,
    within: RangeInclusive<i32>,
) -> Option<[i32; 2]> {
    let [lowest, highest] = [*within.start(), *within.end()];
    let (least, most) = vectorised(
        #[inline(always)]
        || {
            let mut least = i32::MAX;
            let mut most = i32::MIN;
            for key in keys {
                least = least.min(if key >= lowest { key } else { i32::MAX });
                most = most.max(if key <= highest { key } else { i32::MIN });
            }
            (least, most)
        },
    );
    (least <= most).then_some([least, most])
}
