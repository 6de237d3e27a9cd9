//! Ranks that differ as those of several hosts do, and one rank of a very large job.
