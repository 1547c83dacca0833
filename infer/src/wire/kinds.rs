//! What a Cargo feature can leave out of the loader: each kind of model, and the check of indices.
//! Generated source needs no feature: it links what its own model uses.

pub(crate) const CATEGORIES: bool = cfg!(feature = "categories");
pub(crate) const EXPONENTIAL: bool = cfg!(feature = "exponential");
pub(crate) const INDEX_CHECK: bool = cfg!(feature = "index-check");
pub(crate) const MARKERS: bool = cfg!(feature = "missing-markers");
pub(crate) const OBLIQUE: bool = cfg!(feature = "oblique");
pub(crate) const SHAPES: bool = cfg!(feature = "shape-features");
pub(crate) const SLOPED: bool = cfg!(feature = "sloped");
pub(crate) const WINDOWS: bool = cfg!(feature = "windows");
