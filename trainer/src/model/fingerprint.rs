//! The checksum of all that firmware relies on.
//!
//! Devices in the field refuse an update whose fingerprint differs from theirs, so the same schema
//! must give the same fingerprint in every release. Something new may join the message only in a
//! schema that uses it.

use infer::InputType;
use serde::Serialize;

use super::{Schema, TargetKind};
use crate::support::names::canonical;

/// What the checksum covers, as a postcard message. Every name is in its canonical form.
/// The markers of a missing value follow it, then a byte if there are scores, then the background of events.
#[derive(Serialize)]
struct Identity {
    input: InputType,
    /// Each input's name and categories.
    columns: Vec<(String, Vec<String>)>,
    classes: Vec<String>,
    /// In regression, the target's name.
    value: Option<String>,
    /// The length and the hop. The features are the model's own choice, and so no part of it.
    window: Option<(usize, usize)>,
}

fn all_canonical(names: &[String]) -> Vec<String> {
    names.iter().map(|name| canonical(name)).collect()
}

impl Schema {
    pub(crate) fn fingerprint(&self) -> u32 {
        let (classes, value) = match &self.target.kind {
            TargetKind::Classes(classes) => (all_canonical(classes), None),
            TargetKind::Value => (Vec::new(), Some(canonical(&self.target.name))),
        };
        let columns = self.columns.iter();
        let identity = Identity {
            input: self.input,
            columns: columns.map(|c| (canonical(&c.name), all_canonical(&c.labels))).collect(),
            classes,
            value,
            window: self.window.as_ref().map(|window| (window.length, window.hop)),
        };
        let message = postcard::to_allocvec(&identity).unwrap_or_default();
        let scores = self.novelty.iter().map(|_| 1).collect();
        let background =
            self.window.as_ref().and_then(|window| window.trigger).map(|it| it.background);
        let events = background.into_iter().flat_map(u16::to_le_bytes).collect();
        infer::tools::checksum(&[message, self.missing.marker_bytes(), scores, events].concat())
    }
}
