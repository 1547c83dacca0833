//! Reports on long work.

/// Is told how far long work has got. The library itself never prints.
pub trait Progress: Sync {
    /// A stage of `total` steps begins.
    fn stage(&self, _name: &str, _total: u64) {}

    /// Some steps of the current stage are done.
    fn advance(&self, _steps: u64) {}
}

/// Ignores all progress.
impl Progress for () {}
