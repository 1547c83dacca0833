//! Reads and writes whole files safely.

use std::io::{Read, Write};
use std::path::Path;

use super::error::{Error, Result, error};
use super::folders::Listing;
use super::limits;

/// Reads a model file, ours or another library's.
pub(crate) fn read_model(path: &Path) -> Result<Vec<u8>> {
    let file = std::fs::File::open(path).map_err(Error::io(path))?;
    let limit = limits::MODEL_BYTES;
    limit
        .check(file.metadata().map_or(0, |about| about.len() as usize))
        .map_err(|e| e.in_file(path))?;
    let mut bytes = Vec::new();
    file.take(limit.most as u64 + 1).read_to_end(&mut bytes).map_err(Error::io(path))?;
    limit.check(bytes.len()).map_err(|e| e.in_file(path))?;
    Ok(bytes)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Fails if `output` is one of `inputs`, or a data file in one, under any name, or if its folder
/// does not exist.
/// The input `-` is standard input.
pub fn check_output<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    std::fs::metadata(folder_of(output)).map_err(Error::io(folder_of(output)))?;
    let Some(existing) =
        output.is_file().then(|| same_file::Handle::from_path(output).ok()).flatten()
    else {
        return Ok(());
    };
    for input in &Listing::of(&inputs.into_iter().collect::<Vec<_>>())?.files {
        let handle = match input {
            _ if input == Path::new("-") => same_file::Handle::stdin(),
            _ if input.is_file() => same_file::Handle::from_path(input),
            _ => continue,
        };
        if handle.is_ok_and(|handle| handle == existing) {
            return Err(error!(
                Data,
                "{} is also an input; write to another file",
                output.display()
            ));
        }
    }
    Ok(())
}

/// Replaces `path` in one step: it holds either what it held before or all of `bytes`.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let attempt = || {
        // Following a link keeps it a link.
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let existing = real.metadata().ok();
        if existing.as_ref().is_some_and(|about| !about.is_file()) {
            // A device or a pipe must be written to, not replaced.
            return std::fs::write(&real, bytes);
        }
        if existing.as_ref().is_some_and(|about| about.permissions().readonly()) {
            return Err(std::io::ErrorKind::PermissionDenied.into());
        }
        let mut draft = tempfile::Builder::new()
            .make_in(folder_of(&real), |name| std::fs::File::create_new(name))?;
        draft.as_file_mut().write_all(bytes)?;
        if let Some(about) = existing {
            draft.as_file().set_permissions(about.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(&real).map(drop).map_err(|failure| failure.error)
    };
    attempt().map_err(Error::io(path))
}
