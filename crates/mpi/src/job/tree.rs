//! The binomial tree whose root is rank 0. A branch is a run of ranks, and no rank has more children
//! than the job's size has bits.

use std::ffi::c_int;

#[derive(Clone, Copy)]
pub struct Place {
    pub rank: c_int,
    pub size: c_int,
}

impl Place {
    pub fn parent(self) -> Option<c_int> {
        (self.rank > 0).then(|| self.rank & (self.rank - 1))
    }

    /// From the smallest branch to the largest, which is the order of their ranks.
    pub fn children(self) -> impl DoubleEndedIterator<Item = c_int> {
        let bits = 0..self.rank.trailing_zeros().min(31);
        (bits.map(move |bit| self.rank.saturating_add(1 << bit)))
            .filter(move |&child| child < self.size)
    }
}
