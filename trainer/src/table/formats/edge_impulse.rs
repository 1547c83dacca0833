//! Edge Impulse's data acquisition format, as JSON: one recording of named sensors.

use std::io::Read;

use serde::Deserialize;

use super::Signal;
use crate::support::error::{Result, error};
use crate::support::text::counted;

#[derive(Deserialize)]
struct Message {
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    interval_ms: f64,
    sensors: Vec<Sensor>,
    values: Vec<Sample>,
}

#[derive(Deserialize)]
struct Sensor {
    name: String,
}

/// A recording of one sensor may leave out the inner lists.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a number, or a list of numbers")]
enum Sample {
    One(f64),
    Several(Box<[Option<f64>]>),
}

pub(super) fn recognise(start: &[u8]) -> bool {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    let has = |key: &str| memchr::memmem::find(text, key.as_bytes()).is_some();
    text.starts_with(b"{") && has("\"payload\"") && has("\"interval_ms\"")
}

pub(super) fn open(mut bytes: impl std::io::BufRead) -> Result<Signal<'static>> {
    // Anything before the opening brace is a byte-order mark or a space.
    bytes.skip_until(b'{').map_err(crate::support::error::Error::reading)?;
    let Message { payload } = serde_json::from_reader(b"{".chain(bytes))
        .map_err(|cause| error!(Data, "this is not Edge Impulse's JSON as expected: {cause}"))?;
    let channels = payload.sensors.len();
    let mut values = Vec::new();
    for (index, sample) in payload.values.into_iter().enumerate() {
        match sample {
            Sample::One(value) => values.push(value),
            Sample::Several(all) => {
                values.extend(all.iter().map(|value| value.unwrap_or(f64::NAN)))
            }
        }
        if values.len() != (index + 1) * channels {
            let found = counted(values.len() - index * channels, "value");
            let sensors = counted(channels, "sensor");
            return Err(error!(
                Data,
                "sample {} has {found}, but the file lists {sensors}",
                index + 1
            ));
        }
    }
    Ok(Signal {
        format: "Edge Impulse JSON".to_owned(),
        names: Some(payload.sensors.into_iter().map(|sensor| sensor.name).collect()),
        channels,
        rate: 1000.0 / payload.interval_ms,
        values: Box::new(values.into_iter().map(Ok)),
    })
}
