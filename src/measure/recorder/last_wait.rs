//! A helper's wait for the end of its region: see `team`.

use super::Recorder;
use super::team::Lead;

impl Recorder {
    /// The innermost timer is for the wait at the region's end.
    #[inline]
    pub fn begin_last_wait(&self) {
        self.help.waits_at.set(self.stack.depth() + 1);
    }

    #[inline]
    fn is_in_last_wait(&self) -> bool {
        let depth = self.help.waits_at.get();
        depth != 0 && depth == self.stack.depth() + 1
    }

    /// When the innermost timer has stopped, if that is still to be recorded.
    pub fn end_of_last_wait(&self) -> Option<u64> {
        self.is_in_last_wait().then(|| self.help.regions_end())?
    }

    /// The region whose work or tasks it is doing. The opener cannot leave that meanwhile.
    #[inline]
    pub fn works_for(&self) -> Option<&'static Lead> {
        let lead = self.help.lead.get()?;
        (self.help.waits_at.get() == 0
            || !self.is_in_last_wait() && self.help.regions_end().is_none())
        .then_some(lead)
    }
}
