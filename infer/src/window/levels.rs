//! Keeps a window of each signal that a plan reads, as levels.

/// `SIGNALS` rows of `LENGTH` levels, oldest first. `S` is the narrowest type that holds them.
///
/// It is no ring: the rows slide along once for each window, which is less work than following a ring
/// in every pass over them.
#[derive(Debug)]
#[repr(C)]
pub struct Levels<S, const SIGNALS: usize, const LENGTH: usize> {
    /// How many each row holds. Below 0, that many samples must pass before the next window starts.
    count: i32,
    rows: [[S; LENGTH]; SIGNALS],
}

impl<S: Copy, const SIGNALS: usize, const LENGTH: usize> Levels<S, SIGNALS, LENGTH> {
    /// Before the first sample.
    pub const fn new(zero: S) -> Self {
        Self { count: 0, rows: [[zero; LENGTH]; SIGNALS] }
    }

    /// Forgets every sample.
    pub fn reset(&mut self) {
        self.count = 0;
    }

    /// Adds each signal's next level, and gives the rows if that ends a window.
    #[inline(always)]
    pub fn push(&mut self, levels: &[S; SIGNALS], hop: u32) -> Option<&[[S; LENGTH]; SIGNALS]> {
        let mut count = self.count;
        let is_full = count == LENGTH as i32;
        if is_full {
            count -= hop as i32;
        }
        let mut signal = 0;
        while signal < SIGNALS {
            let row = &mut self.rows[signal];
            let mut place = 0;
            while is_full && place + (hop as usize) < LENGTH {
                // The compiler would make this loop a call to `memmove`, which takes 1,300 bytes of flash.
                row[place] = core::hint::black_box(row[place + hop as usize]);
                place += 1;
            }
            if (count as usize) < LENGTH {
                row[count as usize] = levels[signal];
            }
            signal += 1;
        }
        self.count = count + 1;
        if self.count == LENGTH as i32 { Some(&self.rows) } else { None }
    }

    /// In place of [`push`](Self::push), for events. A window is seldom measured there, so the rows are
    /// rings, and `count` is their oldest place. The first levels stand for all that came before them.
    #[inline(always)]
    pub fn push_to_rings(&mut self, levels: &[S; SIGNALS], is_first: bool) {
        let first = self.count as usize;
        let end = if is_first { LENGTH } else { first.wrapping_add(1) };
        let mut signal = 0;
        while signal < SIGNALS {
            let mut place = first;
            while place < end && place < LENGTH {
                // The compiler would make this loop a call to `memset`.
                self.rows[signal][place] = core::hint::black_box(levels[signal]);
                place += 1;
            }
            signal += 1;
        }
        self.count = if end < LENGTH { end as i32 } else { 0 };
    }

    /// Turns each ring until its oldest level is first, and gives the rows.
    #[inline(always)]
    pub fn unroll(&mut self) -> &[[S; LENGTH]; SIGNALS] {
        #[inline(never)]
        fn reverse<S: Copy, const LENGTH: usize>(
            row: &mut [S; LENGTH],
            mut first: usize,
            mut end: usize,
        ) {
            while first < end && end <= LENGTH {
                end -= 1;
                (row[first], row[end]) = (row[end], row[first]);
                first += 1;
            }
        }
        let oldest = self.count as usize;
        let mut signal = 0;
        while signal < SIGNALS {
            let row = &mut self.rows[signal];
            reverse(row, 0, oldest);
            reverse(row, oldest, LENGTH);
            reverse(row, 0, LENGTH);
            signal += 1;
        }
        self.count = 0;
        &self.rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_comes_when_full_and_then_every_hop() {
        for (hop, second) in [(2, [2, 3, 4]), (4, [4, 5, 6])] {
            let mut levels = Levels::<u8, 1, 3>::new(0);
            let mut windows = (0..8).filter_map(|time| levels.push(&[time], hop).copied());
            assert_eq!([windows.next(), windows.next()], [Some([[0, 1, 2]]), Some([second])]);
        }
    }
}
