//! The kinds of model that a file may hold, each of which a Cargo feature can leave out.
//! Generated source needs no feature: it links what its own model uses.

pub(crate) const CATEGORIES: bool = cfg!(feature = "categories");
pub(crate) const EXPONENTIAL: bool = cfg!(feature = "exponential");
pub(crate) const MARKERS: bool = cfg!(feature = "missing-markers");
pub(crate) const OBLIQUE: bool = cfg!(feature = "oblique");
pub(crate) const WINDOWS: bool = cfg!(feature = "windows");
