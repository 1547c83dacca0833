//! Decides which rows validation keeps together, from where they came from and from their values.

use std::ops::Range;
use std::path::PathBuf;

use super::folds::is_most_of;
use super::guess::SplitPlan;
use super::labels::Spellings;
use super::likeness::Likeness;
use super::numbers::Times;
use super::{Dataset, Dependence};
use crate::support::remark::Remark;
use crate::table::Table;

/// What a table says of where its rows came from. It outlives the table's cells.
#[derive(Debug)]
pub(super) struct Origins {
    plan: SplitPlan,
    names: Vec<String>,
    /// Each row's group; empty if there are none.
    groups: Vec<u32>,
    /// Each row's time, if the rows are not in its order.
    times: Option<Vec<f64>>,
    files: Vec<(PathBuf, Range<usize>)>,
    /// For each file, the first that holds the same values.
    originals: Vec<usize>,
    /// Two files that were named one by one, and have their own labels, may be halves of one table.
    files_are_recordings: bool,
}

impl Origins {
    pub fn of(table: &Table, plan: SplitPlan, group_column: Option<usize>) -> Self {
        let in_column = || Some(Spellings::of(&table.columns[group_column?]).groups());
        let paths = table.declared_rates().map(|(path, _)| path.to_owned());
        let files: Vec<_> = paths.zip(table.file_rows()).collect();
        let times = if let SplitPlan::GivenTime(Some(index)) = plan {
            Some(Times::of(&table.columns[index]).seconds)
        } else {
            None
        };
        Self {
            plan,
            names: table.names.clone(),
            groups: table.path_groups().or_else(in_column).unwrap_or_default(),
            times,
            originals: (0..files.len()).collect(),
            files_are_recordings: files.len() > 2
                || files.len() == 2 && (table.has_folder || table.path_classes.is_some()),
            files,
        }
    }

    /// Notes the files that repeat another. `samples` must still have all the table's rows.
    pub fn find_copied_files(&mut self, samples: &Dataset) -> Option<Remark> {
        let hashes = (self.files.len() > 1).then(|| samples.row_hashes())?;
        let mut seen = foldhash::HashMap::<&[u64], usize>::default();
        let mut pairs = Vec::new();
        for (file, (path, rows)) in self.files.iter().enumerate() {
            let hashes = &hashes[rows.clone()];
            // Two recordings of a sensor that stands still may be equal by chance.
            if hashes.iter().any(|&hash| hash != hashes[0]) {
                let original = *seen.entry(hashes).or_insert(file);
                self.originals[file] = original;
                pairs.extend(
                    (original != file).then(|| [path, &self.files[original].0].map(Clone::clone)),
                );
            }
        }
        (!pairs.is_empty()).then_some(Remark::CopiedFiles { pairs })
    }

    fn file_of(&self, row: usize) -> usize {
        self.files.partition_point(|(_, rows)| rows.end <= row)
    }

    /// Tells `data` which of its rows depend on each other. `rows` are the table's rows that it has
    /// kept, or the last of each window. `captures` has each window's unbroken recording.
    pub fn relate(&self, data: &mut Dataset, rows: &[usize], captures: Option<Vec<u32>>) {
        let may_have_copies = captures.is_none() && self.plan != SplitPlan::Shuffled;
        let (dependence, remark) = self.dependence(data, rows, captures);
        data.dependence = dependence;
        data.remarks.extend(remark);
        data.remarks.extend(data.remark_on_classes_of_one_group());
        if let Some(originals) = may_have_copies.then(|| data.find_copies()).flatten() {
            let rows = (0..).zip(&originals).filter(|&(row, &first)| row != first).count();
            data.remarks.push(Remark::SplitByCopies { rows });
            data.originals = originals;
            if let Dependence::None = data.dependence {
                data.dependence = Dependence::Copies;
            }
        }
    }

    /// The group of each event's window, if the events have subjects. Each window is of one of these `rows`.
    pub fn groups_of_events(
        &self,
        data: &Dataset,
        rows: &[usize],
    ) -> (Option<Vec<u32>>, Option<Remark>) {
        let groups = || rows.iter().map(|&row| self.groups[row]).collect::<Vec<_>>();
        match self.plan {
            SplitPlan::GivenGroup => (Some(groups()), None),
            SplitPlan::GuessedGroup(index) if Dependence::can_group(&groups(), &data.target) => {
                (Some(groups()), Some(Remark::SplitByGroup { column: self.names[index].clone() }))
            }
            SplitPlan::GuessedGroup(_)
            | SplitPlan::Shuffled
            | SplitPlan::Open
            | SplitPlan::GivenTime(_)
            | SplitPlan::GuessedTime(_) => (None, None),
        }
    }

    fn dependence(
        &self,
        data: &Dataset,
        rows: &[usize],
        captures: Option<Vec<u32>>,
    ) -> (Dependence, Option<Remark>) {
        let name = |index: usize| self.names[index].clone();
        let groups = || rows.iter().map(|&row| self.groups[row]).collect::<Vec<_>>();
        let can_group = |groups: &Vec<u32>| Dependence::can_group(groups, &data.target);
        let stretches = |remark| (self.stretches(data, rows), remark);
        let too_few_groups = match self.plan {
            SplitPlan::Shuffled => return (Dependence::None, None),
            SplitPlan::GivenGroup => return (Dependence::Groups(groups()), None),
            SplitPlan::GivenTime(_) => return stretches(None),
            SplitPlan::GuessedGroup(index) => match Some(groups()).filter(can_group) {
                Some(groups) => {
                    let remark = Remark::SplitByGroup { column: name(index) };
                    return (Dependence::Groups(groups), Some(remark));
                }
                None => Some(Remark::TooFewGroups { column: name(index) }),
            },
            SplitPlan::GuessedTime(_) | SplitPlan::Open => None,
        };

        let is_log = captures.is_some();
        let files = (self.files_are_recordings || is_log).then(|| self.recordings(data, rows));
        let captures = captures.filter(|_| too_few_groups.is_none() && !self.has_copies());
        if let Some(recordings) = files.into_iter().chain(captures).find(can_group) {
            return (Dependence::Groups(recordings), Some(Remark::SplitByRecording));
        }
        match self.plan {
            _ if too_few_groups.is_some() => stretches(too_few_groups),
            _ if self.files_are_recordings => stretches(Some(Remark::TooFewRecordings)),
            SplitPlan::GuessedTime(column) => {
                stretches(column.map(|index| Remark::SplitByTime { column: name(index) }))
            }
            _ if is_log => stretches(None),
            _ if data.has_dependent_neighbours() => stretches(Some(Remark::SplitByNeighbours)),
            SplitPlan::Open
            | SplitPlan::Shuffled
            | SplitPlan::GivenGroup
            | SplitPlan::GuessedGroup(_)
            | SplitPlan::GivenTime(_) => (Dependence::None, None),
        }
    }

    /// Each row's recording, which is its file. A file that just carries on from the one before, as
    /// the parts of a rotated log do, belongs to that one's recording.
    fn recordings(&self, data: &Dataset, rows: &[usize]) -> Vec<u32> {
        let files: Vec<usize> = rows.iter().map(|&row| self.file_of(row)).collect();
        let starts = (1..rows.len()).filter(|&row| files[row] != files[row - 1]);
        let class = |row: usize| data.target.class(row as u32);
        let joins: Vec<usize> = starts.filter(|&row| class(row) == class(row - 1)).collect();
        let mut recordings = self.originals.clone();
        if !joins.is_empty() && !self.has_copies() && data.has_dependent_neighbours() {
            let likeness = Likeness::of(data);
            let jumps = likeness.jumps(0..rows.len() as u32);
            for row in joins {
                if jumps.binary_search(&(row as u32)).is_err()
                    && likeness.are_close(row as u32 - 1, row as u32)
                {
                    recordings[files[row]] = recordings[files[row - 1]];
                }
            }
        }
        files.into_iter().map(|file| recordings[file] as u32).collect()
    }

    fn has_copies(&self) -> bool {
        self.originals.iter().enumerate().any(|(file, &original)| file != original)
    }

    /// Time that runs as the rows do, but stands still within each run of one label, so that no
    /// split cuts a run. A run that is most of its class must be cut: at jumps, if it has any.
    fn stretches(&self, data: &Dataset, rows: &[usize]) -> Dependence {
        if let Some(times) = &self.times {
            return Dependence::Time(rows.iter().map(|&row| times[row]).collect());
        }
        if self.has_copies() {
            let in_original = |&row: &usize| {
                let file = self.file_of(row);
                (row - self.files[file].1.start + self.files[self.originals[file]].1.start) as f64
            };
            return Dependence::Time(rows.iter().map(in_original).collect());
        }
        let all_rows = data.all_rows();
        let class_rows = data.class_rows(&all_rows);
        let likeness = std::cell::LazyCell::new(|| Likeness::of(data));
        let mut times = Vec::with_capacity(rows.len());
        for run in all_rows.chunk_by(|&a, &b| data.target.class(a) == data.target.class(b)) {
            let end = run[0] + run.len() as u32;
            let must_cut = is_most_of(run.len(), class_rows[data.target.class(run[0])]);
            let cuts = if must_cut { likeness.jumps(run[0]..end) } else { Vec::new() };
            for cut in cuts.into_iter().chain([end]) {
                times.resize(cut as usize, times.len() as f64);
            }
        }
        Dependence::Time(times)
    }
}
