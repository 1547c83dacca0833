//! Reads files and folders as one table.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::formats::Source;
use super::{Expected, Labels, ReadOptions, Table};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::folders::Listing;
use crate::support::remark::Remark;

/// Files are opened side by side, this many at a time.
const FILES_AT_ONCE: usize = 32;
pub(super) const STANDARD_INPUT: &str = "standard input";

/// Opens a file, and gives the name that it has in messages.
fn open<'a>(
    path: &'a Path,
    options: &ReadOptions,
    expected: &Expected,
) -> Result<(&'a Path, Source<'static>)> {
    let (name, bytes): (_, Box<dyn std::io::Read + Send>) = if path == Path::new("-") {
        (Path::new(STANDARD_INPUT), Box::new(std::io::stdin()))
    } else {
        (path, Box::new(std::fs::File::open(path).map_err(Error::io(path))?))
    };
    let source = Source::open(BufReader::with_capacity(1 << 16, bytes), options, expected);
    Ok((name, source.map_err(|error| error.in_file(name))?))
}

impl Table {
    /// Reads files, and the data files in folders, as one table. `-` is standard input.
    pub(crate) fn read_files(
        paths: &[PathBuf],
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        let mut listing = Listing::of(paths)?;
        if expected.wants != Labels::Unused {
            listing.check_has_no_file_twice()?;
        }
        let mut table = Self { has_folder: listing.has_folder, ..Self::default() };
        // Opening standard input twice at once would split its lines between the two.
        let reads_stdin = paths.iter().any(|path| path == Path::new("-"));
        for files in listing.files.chunks(if reads_stdin { 1 } else { FILES_AT_ONCE }) {
            let opened: Vec<_> =
                files.par_iter().map(|path| open(path, options, expected)).collect();
            for (path, file) in files.iter().zip(opened) {
                // Recording apps put their settings beside the data.
                let is_settings = |error: &Error| {
                    error.kind() == ErrorKind::Unsupported
                        && path.extension().is_some_and(|end| end == "json")
                };
                if file.as_ref().is_err_and(is_settings) && !paths.contains(path) {
                    listing.passed_over.push(path.clone());
                    continue;
                }
                let (name, source) = file?;
                table.append(source, name, options, expected)?;
            }
        }
        table.finish()?;
        if !listing.passed_over.is_empty() {
            table.remarks.push(Remark::FilesPassedOver { files: listing.passed_over });
        }
        table.take_labels_from_paths(options, expected)?;
        Ok(table)
    }

    /// Reads one file's contents.
    pub(crate) fn read_bytes(
        bytes: impl BufRead + Send,
        name: &Path,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<Self> {
        let mut table = Self::default();
        let source = Source::open(bytes, options, expected).map_err(|error| error.in_file(name))?;
        table.append(source, name, options, expected)?;
        table.finish()?;
        Ok(table)
    }

    /// Sums up how the files were read.
    fn finish(&mut self) -> Result<()> {
        self.check_has_rows()?;
        let mut details = indexmap::IndexSet::new();
        self.files.iter_mut().for_each(|file| details.extend(std::mem::take(&mut file.details)));
        let read = Remark::Read {
            files: self.files.iter().map(|file| file.path.clone()).collect(),
            rows: self.rows,
            columns: self.columns.len(),
            details: details.into_iter().collect(),
            comments: self.files.iter().map(|file| file.skipped[0]).sum(),
            empty_rows: self.files.iter().map(|file| file.skipped[1]).sum(),
        };
        self.remarks.insert(0, read);
        self.remarks.extend(self.remark_on_strays());
        if self.weighted_rows > 0 {
            self.remarks.push(Remark::WeightsNotUsed { rows: self.weighted_rows });
        }
        Ok(())
    }
}
