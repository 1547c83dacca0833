//! Columns in order. An entry names a row by its place in the current node, not in the dataset,
//! so that what a node looks up lies together in memory.

use crate::model::key::MISSING;

/// Marks, in a table of new places, a row that goes to the right.
pub(super) const RIGHT: u32 = 1 << 31;

/// A row's rank in one column in the high bits, and its place in the node in the low bits.
pub(super) trait Entry: Copy + Default + Send + Sync {
    fn place(self) -> usize;
    fn same_value(self, other: Self) -> bool;
    /// The same value at another place; the `RIGHT` mark is dropped.
    fn moved(self, place: u32) -> Self;
}

macro_rules! entry {
    ($entry:ty, $half:ty) => {
        impl Entry for $entry {
            #[inline(always)]
            fn place(self) -> usize {
                self as $half as usize
            }

            #[inline(always)]
            fn same_value(self, other: Self) -> bool {
                (self ^ other) >> <$half>::BITS == 0
            }

            #[inline(always)]
            fn moved(self, place: u32) -> Self {
                self & !Self::from(<$half>::MAX) | Self::from((place & !RIGHT) as $half)
            }
        }
    };
}

entry!(u32, u16);
entry!(u64, u32);

/// The entries of `rows` by rising key, with missing values last. A stable radix sort,
/// which works in `other`.
pub(super) fn sort(keys: &[i32], rows: &[u32], other: &mut Vec<u64>) -> Vec<u64> {
    const BITS: usize = 11;
    let rank = |row: u32| keys[row as usize].wrapping_sub(MISSING + 1) as u32;
    let mut entries: Vec<u64> = rows
        .iter()
        .enumerate()
        .map(|(place, &row)| u64::from(rank(row)) << 32 | place as u64)
        .collect();
    if entries.len() < 256 {
        entries.sort_unstable();
        return entries;
    }
    let digit = |entry: u64, pass: usize| (entry >> (32 + pass * BITS)) as usize % (1 << BITS);
    let mut counts = [[0u32; 1 << BITS]; 3];
    for &entry in &entries {
        (0..3).for_each(|pass| counts[pass][digit(entry, pass)] += 1);
    }
    other.resize(entries.len(), 0);
    for (pass, starts) in counts.iter_mut().enumerate() {
        if starts[digit(entries[0], pass)] as usize == entries.len() {
            continue;
        }
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &entry in &entries {
            let next = &mut starts[digit(entry, pass)];
            other[*next as usize] = entry;
            *next += 1;
        }
        std::mem::swap(&mut entries, other);
    }
    entries
}

/// The same order in half the bits.
pub(super) fn narrow(entries: Vec<u64>) -> Vec<u32> {
    let mut rank = 0;
    let mut last = entries.first().copied().unwrap_or(0);
    let shrink = |&entry: &u64| {
        rank += u32::from(!entry.same_value(std::mem::replace(&mut last, entry)));
        rank << 16 | entry as u32
    };
    entries.iter().map(shrink).collect()
}

/// The `count` entries whose new place is not marked `RIGHT`.
pub(super) fn kept<E: Entry>(entries: &[E], places: &[u32], count: usize) -> Vec<E> {
    let mut kept = vec![E::default(); count.min(entries.len()) + 1];
    let mut next = 0;
    for &entry in entries {
        let place = places[entry.place()];
        kept[next] = entry.moved(place);
        next += usize::from(place < RIGHT);
    }
    kept.truncate(next);
    kept
}

/// Each row's place on its own side.
pub(super) fn places(sides: &[bool]) -> Vec<u32> {
    let mut rights = 0;
    let place = |(place, &right): (usize, &bool)| {
        let new = std::hint::select_unpredictable(right, RIGHT | rights, place as u32 - rights);
        rights += u32::from(right);
        new
    };
    sides.iter().enumerate().map(place).collect()
}

/// Renumbers the entries and moves those marked `RIGHT` to the end, keeping each side in order.
/// `spare` has room for one more than those. Writing to both sides avoids a branch.
pub(super) fn partition<E: Entry>(entries: &mut [E], places: &[u32], spare: &mut [E]) {
    let mut right = 0;
    for index in 0..entries.len() {
        let place = places[entries[index].place()];
        let entry = entries[index].moved(place);
        entries[index - right] = entry;
        spare[right] = entry;
        right += (place >> 31) as usize;
    }
    let left = entries.len() - right;
    entries[left..].copy_from_slice(&spare[..right]);
}
