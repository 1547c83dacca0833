//! Writes the C runtime, which loads model files, as source files for firmware to compile.

use std::path::{Path, PathBuf};

use infer::tools::source;

use super::{SIGNATURE, check_is_generated};
use crate::support::error::{Error, Result, error};
use crate::support::files;

const FILES: [(&str, &str); 23] = [
    ("treelet.h", source::C_LOADER),
    ("treelet_load.c", source::C_LOAD),
    ("treelet_predict.c", source::C_PREDICT),
    ("treelet_stream.c", source::C_STREAM),
    ("treelet_score.c", source::C_SCORE),
    ("treelet_events.c", source::C_EVENTS),
    ("treelet_update.h", source::C_UPDATE_HEADER),
    ("treelet_update.c", source::C_UPDATE),
    ("treelet_base.h", source::C_BASE),
    ("treelet_basic.h", source::C_BASIC),
    ("treelet_check.h", source::C_CHECK),
    ("treelet_distance.h", source::C_DISTANCE),
    ("treelet_fft.h", source::C_FFT),
    ("treelet_input.h", source::C_INPUT),
    ("treelet_link.h", source::C_LINK),
    ("treelet_score.h", source::C_SCORE_HEADER),
    ("treelet_shape.h", source::C_SHAPE),
    ("treelet_signal.h", source::C_SIGNAL),
    ("treelet_sloped.h", source::C_SLOPED),
    ("treelet_term.h", source::C_TERM),
    ("treelet_trees.h", source::C_TREES),
    ("treelet_trigger.h", source::C_TRIGGER),
    ("treelet_window.h", source::C_WINDOW),
];

/// Writes the C runtime's files into `folder`, which is made if need be, and gives their paths.
///
/// Each file is replaced in one step. If one of them exists and was not generated, nothing is
/// written, unless `force` is set.
pub fn save_c_runtime(folder: impl AsRef<Path>, force: bool) -> Result<Vec<PathBuf>> {
    let folder = folder.as_ref();
    if folder.is_file() {
        return Err(
            error!(Usage, (folder.display().to_string()) " is a file; the runtime is several, so name a folder"),
        );
    }
    let paths = FILES.map(|(name, _)| folder.join(name));
    if !force {
        paths.iter().try_for_each(|path| check_is_generated(path))?;
    }
    std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
    let version = env!("CARGO_PKG_VERSION");
    for (path, (_, text)) in paths.iter().zip(FILES) {
        files::write(path, format!("/*{SIGNATURE} {version}. Do not edit. */\n{text}").as_bytes())?;
    }
    Ok(paths.into())
}
