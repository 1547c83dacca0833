//! What a model takes on a device, runtime included, worked out with no cross compiler.
//!
//! `parts` lists the pieces of code that a model links, and how often its worst prediction runs each.
//! `stream` does the same for what a model of windows adds, and `alarms` for a score and a trigger.
//! `prices` has what each costs on each processor. `benches/footprint.py` fits those prices to real
//! builds, and must be run again after a change to either runtime.

mod alarms;
mod parts;
mod prices;
mod sloped;
mod stream;

use serde::Serialize;

use self::alarms::AddedParts;
use self::parts::Part;
pub use self::parts::Parts;
use self::stream::StreamParts;
use crate::compile::{Compiled, Form};
use crate::model::Schema;

/// The processor that a model is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cpu {
    /// Also the Cortex-M0+.
    #[default]
    CortexM0,
    /// With or without floating point, which is not used.
    CortexM4,
    /// RV32IMC.
    Riscv32,
    /// An 8-bit ATmega. Its instructions are counted as clock cycles, and its runtime is C's.
    Avr,
}

impl Cpu {
    /// Every processor.
    pub const ALL: [Self; 4] = [Self::CortexM0, Self::CortexM4, Self::Riscv32, Self::Avr];

    /// Its name as a setting.
    pub fn name(self) -> &'static str {
        match self {
            Self::CortexM0 => "cortex-m0",
            Self::CortexM4 => "cortex-m4",
            Self::Riscv32 => "riscv32",
            Self::Avr => "avr",
        }
    }

    /// Its name in a sentence, after "on".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::CortexM0 => "a Cortex-M0",
            Self::CortexM4 => "a Cortex-M4",
            Self::Riscv32 => "32-bit RISC-V",
            Self::Avr => "an AVR",
        }
    }

    /// The most bytes that its C compiler allows in one array.
    pub fn largest_array(self) -> usize {
        match self {
            Self::CortexM0 | Self::CortexM4 | Self::Riscv32 => i32::MAX as usize,
            Self::Avr => i16::MAX as usize,
        }
    }

    /// What [`Footprint::instructions`] counts on it.
    pub fn unit_of_work(self) -> &'static str {
        match self {
            Self::CortexM0 | Self::CortexM4 | Self::Riscv32 => "instructions",
            Self::Avr => "cycles",
        }
    }
}

/// What a model is written as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    /// A model file, for `Model::from_bytes`.
    #[default]
    Binary,
    /// A Rust module.
    Rust,
    /// A self-contained C99 header.
    C,
}

/// Where a model will run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Device {
    /// The processor.
    pub cpu: Cpu,
    /// For a model in [`Form::Source`], whether it is C. Otherwise it is taken to be Rust.
    pub language: Language,
}

impl Device {
    /// The form that a model takes on it. Beside source, there may be a file of this form for the host.
    pub fn form(self, beside: Form) -> Form {
        if self.language == Language::Binary { beside } else { Form::Source }
    }

    /// The name of the runtime in the table of prices.
    fn runtime(self, form: Form) -> &'static str {
        match (form, self.language) {
            (Form::Named | Form::Stripped, _) => "loader",
            (Form::Source, Language::Binary | Language::Rust) if self.cpu != Cpu::Avr => "rust",
            (Form::Source, Language::Binary | Language::Rust | Language::C) => "c",
        }
    }

    /// The fewest instructions that are allowed for one step of a tree.
    pub(crate) fn instructions_per_step(self, form: Form) -> usize {
        let step = |name| prices::total(self.cpu, self.runtime(form), "instructions", &[(name, 1)]);
        step(parts::COMPARISONS).max(1)
    }
}

/// The most that a model and its runtime take, in firmware that is built for size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Footprint {
    /// Bytes of all that a call to predict links: the model, the runtime, features and helpers.
    #[serde(rename = "flash_bytes")]
    pub flash: usize,
    /// Bytes of stack, and of a stream's samples.
    #[serde(rename = "ram_bytes")]
    pub ram: usize,
    /// Of the worst prediction, or the worst push of a sample.
    #[serde(rename = "max_instructions")]
    pub instructions: usize,
}

/// Limits on a [`Footprint`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// The most [`Footprint::flash`].
    pub flash: Option<usize>,
    /// The most [`Footprint::ram`].
    pub ram: Option<usize>,
    /// The most [`Footprint::instructions`].
    pub instructions: Option<usize>,
}

impl Limits {
    /// Whether any is set.
    pub fn any(self) -> bool {
        self != Self::default()
    }

    /// Each limit, with what `footprint` takes of it.
    pub(crate) fn beside(self, footprint: Footprint) -> [(Option<usize>, usize); 3] {
        [
            (self.flash, footprint.flash),
            (self.ram, footprint.ram),
            (self.instructions, footprint.instructions),
        ]
    }

    pub(crate) fn allow(self, footprint: Footprint) -> bool {
        self.beside(footprint)
            .iter()
            .all(|&(limit, taken)| limit.is_none_or(|limit| taken <= limit))
    }
}

impl Compiled {
    /// What the model takes on a device, as a loaded file or as a table. It does not hold for
    /// inline source, whose size a compiler decides.
    pub fn footprint(&self, form: Form, device: Device) -> Footprint {
        let parts = Parts::of(self);
        let total = |measure: &str, parts: &[_]| {
            prices::total(device.cpu, device.runtime(form), measure, parts)
        };
        let streams = parts.streams.as_ref();
        let stream =
            streams.map(|it| it[usize::from(form == Form::Source)].footprint(form, device).0);
        let stream = stream.unwrap_or_default();
        let added = |measure: &str, of: fn(&AddedParts) -> &[Part]| {
            parts
                .added
                .iter()
                .map(|it| total(&format!("{} {measure}", it.family), of(it)))
                .sum::<usize>()
        };
        Footprint {
            flash: self.size(form)
                + added("flash", |it| &it.code)
                + total(&format!("{} flash", parts.family), &parts.code)
                + stream.flash,
            ram: total(&format!("{} ram", parts.family), &parts.code)
                + stream.ram
                + added("ram", |it| &it.code),
            instructions: total("instructions", &parts.work)
                + stream.instructions
                + added("push", |it| &it.push)
                + added("answer", |it| &it.answer),
        }
    }

    /// For a model of windows, the most instructions that a push takes on average. For one of events, those
    /// of a push that gives no answer.
    pub fn mean_push(&self, form: Form, device: Device) -> Option<usize> {
        let window = self.schema().window.as_ref()?;
        let (_, push) = StreamParts::of(self.schema(), window, form).footprint(form, device);
        if window.trigger.is_some() {
            let of_trigger = |it: &AddedParts| {
                prices::total(device.cpu, device.runtime(form), "trigger push", &it.push)
            };
            return Some(push + alarms::of(&self.program).iter().map(of_trigger).sum::<usize>());
        }
        Some(push + (self.footprint(form, device).instructions - push).div_ceil(window.hop))
    }
}

/// What a model's stream and features take, without their records and without the trees.
pub(crate) fn of_stream(schema: &Schema, form: Form, device: Device) -> Footprint {
    let parts = schema.window.as_ref().map(|window| StreamParts::of(schema, window, form));
    parts.map(|parts| parts.footprint(form, device).0).unwrap_or_default()
}
