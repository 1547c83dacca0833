//! WAV files: a channel for each track, with the values as they are stored.

use std::io::Read;

use hound::{SampleFormat, WavReader};

use super::Signal;
use crate::support::error::{Error, Result, error};

pub(super) fn recognise(start: &[u8]) -> bool {
    start.starts_with(b"RIFF") && start.get(8..12) == Some(b"WAVE")
}

fn unreadable(cause: hound::Error) -> Error {
    error!(Data, "this WAV file cannot be read ({cause}); save it again as PCM or 32-bit float")
}

pub(super) fn open<'a>(bytes: impl Read + Send + 'a) -> Result<Signal<'a>> {
    let reader = WavReader::new(bytes).map_err(unreadable)?;
    let spec = reader.spec();
    let (values, kind): (Box<dyn Iterator<Item = _> + Send>, _) = match spec.sample_format {
        SampleFormat::Int => (Box::new(reader.into_samples::<i32>().map(|x| x.map(f64::from))), ""),
        SampleFormat::Float => {
            (Box::new(reader.into_samples::<f32>().map(|x| x.map(f64::from))), " float")
        }
    };
    Ok(Signal {
        format: format!("{}-bit{kind} WAV", spec.bits_per_sample),
        names: None,
        channels: spec.channels.into(),
        rate: spec.sample_rate.into(),
        values: Box::new(values.map(|value| value.map_err(unreadable))),
    })
}
