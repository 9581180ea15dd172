//! How a caller follows a job, and stops it.

/// Follows a job, and may stop it. Its methods are called from the job's threads, and should be quick.
/// `()` ignores everything.
pub trait Progress: Sync {
    /// So much of a stage, such as `rendering`, is done, from 0 to 1. Before the first call a job has
    /// nothing to lose, and after it there is work to save.
    fn advance(&self, _stage: &'static str, _done: f64) {}

    /// Something that the user may like to know, such as where a render resumes from.
    fn note(&self, _message: &str) {}

    /// Something that may not be what the user wants.
    fn warn(&self, _message: &str) {}

    /// Whether the job should save what it has, and end.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Progress for () {}
