//! Remembers each row's line in little memory, as runs of rows that lie evenly far apart.

#[derive(Clone, Debug)]
struct Run {
    row: usize,
    line: usize,
    /// Lines from one row to the next.
    step: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct LineNumbers(Vec<Run>);

impl LineNumbers {
    pub fn push(&mut self, row: usize, line: usize) {
        match self.0.last_mut() {
            Some(run) if run.row + 1 == row && line >= run.line => run.step = line - run.line,
            Some(run) if run.line + (row - run.row) * run.step == line => {}
            _ => self.0.push(Run { row, line, step: 1 }),
        }
    }

    pub fn of(&self, row: usize) -> Option<usize> {
        let run = self.0[..self.0.partition_point(|run| run.row <= row)].last()?;
        Some(run.line + (row - run.row) * run.step)
    }
}
