//! Reads another library's model, and compiles it so that it gives the same answers.

use std::path::Path;

use crate::compile::{Compiled, Precision};
use crate::import::{ForeignModel, ImportOptions, Library};
use crate::model::ensemble::Ensemble;
use crate::support::error::Result;
use crate::support::files;
use crate::support::hash::InputHash;
use crate::support::remark::Remark;

/// Another library's model.
#[derive(Clone, Debug)]
pub struct Imported {
    /// The model, at a precision that gives the library's own answers.
    pub model: Compiled,
    /// The library that saved it.
    pub library: Library,
    /// What was decided while reading, and that the user should know.
    pub remarks: Vec<Remark>,
    /// The hash of the file.
    pub hash: InputHash,
    pub(super) ensemble: Ensemble,
    /// Whether the ensemble's scores give the library's probabilities.
    pub(super) probabilities: bool,
}

/// Reads XGBoost JSON, LightGBM text, an ONNX-ML tree ensemble, or our JSON for scikit-learn.
pub fn import(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Imported> {
    let bytes = files::read_model(path.as_ref())?;
    Imported::from_bytes(&bytes, options).map_err(|error| error.in_file(path.as_ref()))
}

impl Imported {
    /// Like [`import`], for a file's contents.
    pub fn from_bytes(bytes: &[u8], options: &ImportOptions) -> Result<Self> {
        let (foreign, library) = crate::import::read(bytes, options)?;
        let ForeignModel { ensemble, probabilities, remarks, .. } = foreign;
        let model = Compiled::of(&ensemble, Precision::Faithful, probabilities)?;
        Ok(Self {
            model,
            library,
            remarks,
            hash: InputHash::of_file(bytes),
            ensemble,
            probabilities,
        })
    }
}
