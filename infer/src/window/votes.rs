//! Steadies a stream's answers by a majority vote.

use super::MAX_VOTE;

/// The latest classes, newest first.
#[derive(Clone, Debug, Default)]
pub struct Votes {
    classes: [u16; MAX_VOTE],
    count: u8,
}

impl Votes {
    /// No votes yet.
    pub const fn new() -> Self {
        Self { classes: [0; MAX_VOTE], count: 0 }
    }

    /// Adds a class, and gives the commonest of the last `voters`; on a tie, the most recent.
    pub fn add(&mut self, class: usize, voters: u8) -> usize {
        self.count = self.count.saturating_add(1).min(voters);
        let Some(recent) = self.classes.get_mut(..self.count.into()) else { return class };
        // Shifts the classes one place back, with the new one in front.
        let mut carried = class as u16;
        for place in recent.iter_mut() {
            carried = core::mem::replace(place, carried);
        }
        let mut winner = (class, 0);
        for &candidate in recent.iter() {
            let votes = recent.iter().filter(|&&other| other == candidate).count();
            if votes > winner.1 {
                winner = (candidate.into(), votes);
            }
        }
        winner.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commonest_recent_class_wins_and_the_newest_breaks_a_tie() {
        let mut votes = Votes::new();
        assert_eq!([1, 2, 1, 0, 2, 2, 1].map(|class| votes.add(class, 3)), [1, 2, 1, 0, 2, 2, 2]);
    }
}
