//! Cuts a log into windows, and measures them with the device's own code.

use infer::window::{Feature, MAX_LENGTH, MAX_VOTE, Samples, Statistic};
use infer::{Input, InputType};
use rayon::prelude::*;

use super::{Dataset, Dependence, MISSING, Span, SplitBy, Target, WindowOptions};
use crate::error::{Result, bad_data, bad_usage};
use crate::limits;
use crate::schema::{Column, Windowing, float_of};
use crate::table::Table;
use crate::text::{counted, quoted};

/// Lists every feature that the learner is offered.
pub(super) fn plan(
    log: &Dataset,
    options: &WindowOptions,
    group: Option<Column>,
    table: &Table,
) -> Result<Windowing> {
    let length = options.length;
    let (hop, vote) = (options.hop.unwrap_or(length / 2), options.vote.unwrap_or(1));
    if !(2..=MAX_LENGTH).contains(&length) || !(1..=1 << 24).contains(&hop) {
        return Err(bad_usage!(
            "--window takes 2 to {MAX_LENGTH} samples, and --hop 1 to {}",
            1 << 24
        ));
    }
    if !(1..=MAX_VOTE).contains(&vote.into()) || vote > 1 && log.classes() == 0 {
        return Err(bad_usage!("--vote takes 1 to {MAX_VOTE}, and only classes can be voted on"));
    }
    limits::CHANNELS.check(log.columns.len())?;
    let mut signals: Vec<Vec<usize>> =
        (0..log.columns.len()).map(|channel| vec![channel]).collect();
    for names in &options.magnitudes {
        if !(2..=3).contains(&names.len()) {
            return Err(bad_usage!(
                "--magnitude takes two or three channels, as in --magnitude ax,ay,az"
            ));
        }
        let channel = |name: &String| {
            let position = table.find(name)?;
            let channel = log.schema.columns.iter().position(|column| column.position == position);
            channel.ok_or_else(|| {
                bad_data!("--magnitude names {}, which is not one of the inputs", quoted(name))
            })
        };
        signals.push(names.iter().map(channel).collect::<Result<_>>()?);
    }
    let reaches: Vec<[f64; 2]> =
        (0..log.columns.len()).map(|channel| reach(log, channel)).collect();
    let features = signals.iter().flat_map(|signal| {
        let bits = |kind: usize| {
            libm::frexp(
                signal
                    .iter()
                    .map(|&channel| reaches[channel][kind] * reaches[channel][kind])
                    .sum::<f64>()
                    .sqrt(),
            )
            .1
        };
        // The usual samples fill half of the fixed-point range, which leaves room for louder ones.
        let (level, change) = (17 - bits(0), (17 - bits(1)).min(27 - bits(0)));
        let channels = std::array::from_fn(|place| {
            signal.get(place).map_or(Feature::NONE, |&channel| channel as u8)
        });
        let exponent = |statistic: Statistic| {
            if statistic.is_level() { level } else { change }.clamp(-100, 100) as i8
        };
        Statistic::ALL.map(|statistic| Feature {
            statistic,
            exponent: exponent(statistic),
            channels,
        })
    });
    Ok(Windowing { length, hop, vote, group, features: features.collect() })
}

/// A channel's largest magnitude, and its range, not counting glitches far beyond the rest.
fn reach(log: &Dataset, channel: usize) -> [f64; 2] {
    let present = log.columns[channel].iter().filter(|&&key| key != MISSING);
    let mut values: Vec<f64> = present
        .map(|&key| log.schema.value_of(channel, key))
        .filter(|value| value.is_finite())
        .collect();
    values.sort_unstable_by(f64::total_cmp);
    let farthest = |from: f64| {
        let mut sizes: Vec<f64> =
            values.iter().map(|value| (value - from).abs()).filter(|&size| size > 0.0).collect();
        sizes.sort_unstable_by(f64::total_cmp);
        sizes.last().map_or(1.0, |largest| largest.min(16.0 * sizes[(sizes.len() - 1) * 99 / 100]))
    };
    [farthest(0.0), 2.0 * farthest(values.get(values.len() / 2).copied().unwrap_or(0.0))]
}

impl Dataset {
    /// Replaces samples by windows. `breaks` and `groups` say where a recording ends.
    pub(super) fn cut_windows(
        &mut self,
        breaks: &[usize],
        groups: Option<&[u32]>,
        split: Option<SplitBy>,
    ) -> Result<()> {
        let Some(window) = self.schema.window.clone() else { return Ok(()) };
        let (samples, channels) = (self.rows(), self.columns.len());
        // The samples that a stream would keep, and the row and recording of each.
        let (mut kept, mut rows, mut recordings) = (Vec::<i32>::new(), Vec::new(), Vec::new());
        let (mut run, mut recording, mut starts) = (0, 0, Vec::new());
        for row in 0..samples {
            let new_recording = row > 0
                && (breaks.binary_search(&row).is_ok()
                    || groups.is_some_and(|groups| groups[row] != groups[row - 1]));
            let new_class =
                row > 0 && self.target.class(row as u32) != self.target.class(row as u32 - 1);
            recording += u32::from(new_recording);
            if new_recording || new_class {
                run = 0;
            }
            if run == 0 && self.columns.iter().any(|column| column[row] == MISSING) {
                continue;
            }
            for column in &self.columns {
                kept.push(if column[row] == MISSING {
                    kept[kept.len() - channels]
                } else {
                    column[row]
                });
            }
            rows.push(row);
            run += 1;
            if run >= window.length
                && (run - window.length) % window.hop == 0
                && self.target.is_known(row)
            {
                starts.push(rows.len() - window.length);
                recordings.push(recording);
                self.spans.push(Span {
                    first: rows[rows.len() - window.length],
                    last: row,
                    fresh: run == window.length,
                });
            }
        }
        if starts.is_empty() {
            return Err(bad_data!(
                "no stretch of the log fills a window of {} samples: a window never crosses a file, a blank line, a group or a change of label, so each recording's rows must lie together",
                window.length
            ));
        }
        limits::CELLS.check(starts.len() * window.features.len())?;
        self.columns = match self.schema.input {
            InputType::F32 => measure(
                &kept.into_iter().map(float_of).collect::<Vec<_>>(),
                channels,
                &starts,
                &window,
            ),
            _ => measure(&kept, channels, &starts, &window),
        };

        let ends: Vec<usize> = self.spans.iter().map(|span| span.last).collect();
        let before = std::mem::replace(&mut self.target, Target::Absent);
        self.target = before.select(ends.iter().copied());
        self.remarks.push(format!(
            "cut {} into {}",
            counted(samples, "sample"),
            counted(ends.len(), "window")
        ));
        if let Target::Classes(classes) = &before
            && split != Some(SplitBy::Random)
        {
            let cut: foldhash::HashSet<usize> =
                (0..ends.len() as u32).map(|row| self.target.class(row)).collect();
            let lost = classes
                .iter()
                .filter_map(|&class| {
                    self.schema
                        .classes()
                        .get(usize::from(class))
                        .filter(|_| !cut.contains(&class.into()))
                })
                .next();
            if let Some(class) = lost {
                return Err(bad_data!(
                    "no stretch of the class {} fills a window of {} samples; shorten --window",
                    quoted(class),
                    window.length
                ));
            }
        }
        self.dependence = match (&self.dependence, split) {
            (Dependence::Groups(_), _) | (_, Some(_)) => self.dependence.select(&ends),
            (Dependence::None, _) | (Dependence::Time(_), _)
                if groups.is_none() && Dependence::can_group(&recordings, &self.target) =>
            {
                self.remarks.retain(|remark| !remark.contains("(--split time)"));
                self.remarks.push(
                    "each file or capture stays on one side of every validation split".to_owned(),
                );
                Dependence::Groups(recordings)
            }
            _ => Dependence::by_row(ends.len()),
        };
        Ok(())
    }
}

fn measure<I: Input + Sync>(
    samples: &[I],
    channels: usize,
    starts: &[usize],
    window: &Windowing,
) -> Vec<Vec<i32>> {
    let column = |feature: &Feature| {
        let one = |&start: &usize| {
            feature.measure(&Samples {
                older: &samples[start * channels..][..window.length * channels],
                newer: &[],
                channels,
            })
        };
        starts.iter().map(one).collect()
    };
    window.features.par_iter().map(column).collect()
}
