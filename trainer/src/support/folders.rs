//! Lists the data files in folders.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::error::{Error, Result, error};
use super::limits;

/// The endings of data files' names, before any `.gz`.
const EXTENSIONS: &str = "csv tsv tab txt dat data log out cap arff ts json jsonl wav xlsx xls ods";

/// The files to read.
#[derive(Default)]
pub(crate) struct Listing {
    pub files: Vec<PathBuf>,
    /// The files in folders that are empty or of other kinds, but for hidden ones and READMEs.
    pub passed_over: Vec<PathBuf>,
    pub has_folder: bool,
}

fn is_hidden(entry: &DirEntry) -> bool {
    // Office programs keep a `~$` file beside each open document.
    let name = entry.file_name().to_string_lossy().to_lowercase();
    let is_note = matches!(name.split('.').next(), Some("" | "readme" | "license" | "licence"));
    entry.depth() > 0 && (is_note || name.starts_with("~$"))
}

fn has_data_extension(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let extension =
        name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, extension)| extension);
    EXTENSIONS.split(' ').any(|known| known == extension)
        || name.ends_with(".gz") && extension.is_empty()
}

impl Listing {
    /// Files stay as they are given. A folder gives the data files below it, sorted by path.
    pub fn of(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut listing = Self::default();
        for path in paths.iter().map(AsRef::as_ref) {
            if path.is_dir() && path != Path::new("-") {
                listing.add_folder(path)?;
            } else {
                listing.files.push(path.to_owned());
            }
        }
        Ok(listing)
    }

    /// Refuses a file that is listed twice, under any name. Its rows would be tested on themselves.
    pub fn check_has_no_file_twice(&self) -> Result<()> {
        let mut seen = foldhash::HashMap::default();
        for path in &self.files {
            let real = path.canonicalize().unwrap_or_else(|_| path.clone());
            if let Some(first) = seen.insert(real, path) {
                let also = (first != path).then(|| format!(" (also as {})", first.display()));
                return Err(error!(
                    Data,
                    "{} is given twice{}, which would make the score too high; give it once",
                    path.display(),
                    also.unwrap_or_default()
                ));
            }
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let mut found = Vec::new();
        let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| !is_hidden(entry)) {
            let entry = entry.map_err(|cause| error!(Data, "{cause}").in_file(folder))?;
            if entry.file_type().is_file() {
                let size = std::fs::metadata(entry.path()).map_err(Error::io(entry.path()))?.len();
                found.push((entry.into_path(), size));
                limits::FILES.check(found.len()).map_err(|error| error.in_file(folder))?;
            }
        }
        // Captures are often saved with no extension, but beside other data files such a file is a note.
        let has_known = found.iter().any(|(path, _)| has_data_extension(path));
        let is_data = |path: &Path| {
            if has_known { has_data_extension(path) } else { path.extension().is_none() }
        };
        let before = self.files.len();
        for (path, size) in found {
            if size > 0 && is_data(&path) { &mut self.files } else { &mut self.passed_over }
                .push(path);
        }
        if self.files.len() == before {
            let endings = EXTENSIONS.replace(' ', ", ");
            return Err(error!(
                Data,
                "the folder has no data files ({endings}); name the files themselves"
            )
            .in_file(folder));
        }
        self.has_folder = true;
        Ok(())
    }
}
