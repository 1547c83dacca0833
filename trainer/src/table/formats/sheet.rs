//! One sheet of an xlsx, xls or ods workbook.

use std::io::{Cursor, Read};

use calamine::{Data, Reader, Sheets};

use crate::support::error::{Error, Result, error};
use crate::support::limits;
use crate::support::names::find_column;
use crate::support::text::{listed_quoted, quoted};
use crate::table::record::{Kind, Record, Records};

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;
/// A cell that is not empty, with its row and column.
type Placed = (usize, usize, Data);

pub(super) struct Sheet {
    pub name: String,
    cells: std::iter::Peekable<std::vec::IntoIter<Placed>>,
    columns: std::ops::Range<usize>,
    row: usize,
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    error!(
        Data,
        "this is not a spreadsheet that trainer can read ({error}); save it as xlsx or CSV"
    )
}

/// Unpacks without keeping anything, since the sizes that an archive declares may be false.
fn check_unpacked_size(bytes: &[u8]) -> Result<()> {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else { return Ok(()) };
    let mut total = 0;
    for index in 0..archive.len() {
        let mut member = archive
            .by_index(index)
            .map_err(unreadable)?
            .take(limits::UNPACKED_BYTES.most as u64 + 1);
        total += std::io::copy(&mut member, &mut std::io::sink()).map_err(unreadable)? as usize;
        limits::UNPACKED_BYTES.check(total)?;
    }
    Ok(())
}

fn cells_of(workbook: &mut Workbook, name: &str) -> Result<Vec<Placed>> {
    let mut cells = Vec::new();
    if let Sheets::Xlsx(workbook) = workbook {
        // Cell by cell: a range would fill the whole rectangle out to a stray far corner.
        let mut reader = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
        while let Some(cell) = reader.next_cell().map_err(unreadable)? {
            let (row, column) = cell.get_position();
            cells.push((row as usize, column as usize, cell.get_value().clone().into()));
        }
        cells.retain(|cell| cell.2 != Data::Empty);
        cells.sort_by_key(|cell| (cell.0, cell.1));
    } else {
        let range = workbook.worksheet_range(name).map_err(unreadable)?;
        let (top, left) = range.start().unwrap_or_default();
        cells.extend(
            range.used_cells().map(|(row, column, cell)| {
                (top as usize + row, left as usize + column, cell.clone())
            }),
        );
    }
    Ok(cells)
}

impl Sheet {
    /// Opens the sheet that is asked for, or else the only one that holds anything.
    pub fn open(source: impl Read, wanted: Option<&str>, skip: usize) -> Result<Self> {
        let mut bytes = Vec::new();
        source
            .take(limits::UNPACKED_BYTES.most as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(unreadable)?;
        limits::UNPACKED_BYTES.check(bytes.len())?;
        check_unpacked_size(&bytes)?;
        let mut workbook =
            calamine::open_workbook_auto_from_rs(Cursor::new(&bytes[..])).map_err(unreadable)?;
        let sheets = workbook
            .sheets_metadata()
            .iter()
            .filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
        let mut names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
        let all = listed_quoted(&names, 20);
        if let Some(wanted) = wanted {
            let index = find_column(&names, wanted).ok_or_else(
                || error!(Data, "there is no sheet " (quoted(wanted)) "; " [Sheet] " takes {all}"),
            )?;
            names = vec![names.swap_remove(index)];
        }
        let mut found = None;
        for name in names {
            let mut cells = cells_of(&mut workbook, &name)?;
            cells.retain(|cell| cell.0 >= skip);
            // A sheet that uses only one column is taken for a note, unless it is asked for.
            if cells.iter().any(|cell| cell.1 != cells[0].1) || found.is_none() && wanted.is_some()
            {
                if found.is_some() {
                    return Err(error!(
                        Ambiguous,
                        "several sheets hold tables; choose one of {all} with "[Sheet]
                    ));
                }
                found = Some((name, cells));
            }
        }
        let (name, cells) = found.ok_or_else(|| {
            error!(Data, "no sheet holds a table of two columns or more; name one with "[Sheet])
        })?;
        let places = cells.iter().map(|cell| cell.1);
        let columns = places.clone().min().unwrap_or(0)..places.max().map_or(0, |last| last + 1);
        limits::COLUMNS.check(columns.len())?;
        Ok(Self { name, cells: cells.into_iter().peekable(), columns, row: skip })
    }
}

impl Records for Sheet {
    #[expect(clippy::wildcard_enum_match_arm, reason = "other cells are read as their text")]
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        record.clear();
        record.line = self.row + 1;
        let Some(&(row, ..)) = self.cells.peek() else { return Ok(false) };
        if row > self.row {
            // One blank record stands for any number of empty rows.
            self.row = row;
            return Ok(true);
        }
        record.cells.resize(self.columns.len(), 0..0);
        while let Some((_, column, cell)) = self.cells.next_if(|cell| cell.0 == row) {
            record.push(&match cell {
                Data::DateTime(date) if date.is_datetime() => {
                    let (year, month, day, hour, minute, second, milli) = date.to_ymd_hms_milli();
                    format!(
                        "{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}"
                    )
                }
                // The fourth decimal keeps 1.234 from being read as thousands.
                Data::Float(number) if format!("{number:.3}") == number.to_string() => {
                    format!("{number:.4}")
                }
                other => other.to_string(),
            });
            record.cells.swap_remove(column - self.columns.start);
        }
        if record.get(0).starts_with("# ") && record.used() == 1 {
            record.kind = Kind::Comment;
        }
        self.row += 1;
        Ok(true)
    }
}
