//! The window features, in the units that people read, against their definitions in floats.

use std::f64::consts::TAU;
use std::fmt::Write;

use infer::InputType;

use super::{DataOptions, Dataset, WindowOptions};
use crate::model::{Feature, FeatureSet, Frames, Measure, Signal};
use crate::support::random::Random;

/// One window of these channels for each of two classes.
fn windows(channels: &[Vec<f64>], input: InputType) -> Dataset {
    let length = channels[0].len();
    let mut log: String = (0..channels.len()).map(|channel| format!("c{channel},")).collect();
    log += "label\n";
    for row in 0..2 * length {
        channels.iter().for_each(|values| write!(log, "{},", values[row % length]).unwrap());
        log += ["a\n", "b\n"][row / length];
    }
    let feature_set = Some(FeatureSet::Spectral);
    let window = WindowOptions { length, hop: Some(length), feature_set, ..Default::default() };
    let features = (0..channels.len()).map(|channel| format!("c{channel}")).collect();
    let options = DataOptions { input, window: Some(window), features, ..Default::default() };
    Dataset::from_bytes(log.as_bytes(), &options).unwrap()
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values);
    values.iter().sum::<f64>() / values.len() as f64
}

/// A signal's values, their standard deviation, and the values in that unit from their mean.
fn standardised(channels: &[Vec<f64>], signal: Signal) -> (Vec<f64>, f64, Vec<f64>) {
    let value = |row: usize| match signal.is_magnitude() {
        true => signal.channels().map(|it| channels[it][row].powi(2)).sum::<f64>().sqrt(),
        false => channels[usize::from(signal.channels[0])][row],
    };
    let values = Vec::from_iter((0..channels[0].len()).map(value));
    let centre = mean(values.iter().copied());
    let deviation = mean(values.iter().map(|it| (it - centre).powi(2))).sqrt();
    let standard = values.iter().map(|it| (it - centre) / deviation).collect();
    (values, deviation, standard)
}

/// The share of a standardised signal's power in some bins, by Welch's method.
fn band(values: &[f64], Frames { count, span, size }: Frames, [first, last]: [u8; 2]) -> f64 {
    let of_frame = |frame: usize| {
        let values = &values[values.len() - span - frame * size / 2..][..span];
        let of_bin = |bin: u8| {
            let sum = |wave: fn(f64) -> f64| {
                let term = |(index, value): (usize, &f64)| {
                    let hann = 0.5 - 0.5 * (TAU * (index as f64 + 0.5) / span as f64).cos();
                    value * hann * wave(TAU * f64::from(bin) * index as f64 / size as f64)
                };
                values.iter().enumerate().map(term).sum::<f64>()
            };
            2.0 * (sum(f64::cos).powi(2) + sum(f64::sin).powi(2)) / (0.375 * (span * size) as f64)
        };
        (first..=last).map(of_bin).sum::<f64>()
    };
    mean((0..count).map(of_frame))
}

/// A feature's value, and how far the device's may be from it.
fn expected(channels: &[Vec<f64>], peers: &[Signal], signal: Signal, measure: Measure) -> [f64; 2] {
    let (values, deviation, z) = standardised(channels, signal);
    let length = z.len();
    let power_db = |power: f64| 10.0 * power.log10();
    let roughness = power_db(mean(z.windows(2).map(|it| (it[1] - it[0]).abs())).powi(2));
    let loudness = power_db(deviation * deviation);
    let least = |values: &[f64]| values.iter().copied().fold(f64::MAX, f64::min);
    let most = |values: &[f64]| values.iter().copied().fold(f64::MIN, f64::max);
    let of_peers =
        |plain| mean(peers.iter().map(|&peer| expected(channels, peers, peer, plain)[0]));
    // A power is good to a few hundredths of its amplitude, plus the rounding noise.
    let of_share = |share: f64| [power_db(share), 0.25 + 0.12 / share.sqrt()];
    match measure {
        Measure::Mean => [mean(values.iter().copied()), 0.01 * deviation],
        Measure::Minimum => [least(&values), 0.01 * deviation],
        Measure::Maximum => [most(&values), 0.01 * deviation],
        Measure::Deviation => [loudness, 0.1],
        Measure::RelativeDeviation => [loudness - of_peers(Measure::Deviation), 0.1],
        Measure::Step => [loudness + roughness, 0.1],
        Measure::RelativeStep => [loudness + roughness - of_peers(Measure::Step), 0.1],
        Measure::Roughness => [roughness, 0.1],
        Measure::Trough => [least(&z), 0.02],
        Measure::Peak => [most(&z), 0.02],
        Measure::Skewness => [mean(z.iter().map(|it| it.powi(3))), 0.04],
        Measure::Kurtosis => [power_db(mean(z.iter().map(|it| it.powi(4)))), 0.1],
        Measure::Crossings => {
            let crossings = z.windows(2).filter(|it| (it[0] < 0.0) != (it[1] < 0.0)).count();
            [crossings as f64, 2.0 + 0.005 * length as f64]
        }
        Measure::Correlation(other) => {
            [mean(z.iter().zip(standardised(channels, other).2).map(|(a, b)| a * b)), 0.01]
        }
        Measure::PartMean(part) => [mean(z[part.places(length)].iter().copied()), 0.01],
        Measure::PartPower(part) => of_share(mean(z[part.places(length)].iter().map(|it| it * it))),
        Measure::Band(part, bins) => {
            of_share(band(&z[part.places(length)], Frames::of(part, length), bins))
        }
    }
}

fn check(channels: &[Vec<f64>], input: InputType) -> Dataset {
    let data = windows(channels, input);
    let window = data.schema.window.as_ref().unwrap();
    for (input, &feature) in window.features.iter().enumerate() {
        let Feature::Shape(signal, measure) = feature else { panic!("{feature:?}") };
        let [exact, allowed] = expected(channels, &window.peers, signal, measure);
        let ours = data.schema.value_of(input, data.columns[input][0]);
        let name = data.schema.input_name(input);
        assert!(
            (ours - exact).abs() <= allowed,
            "{name} of {}: {ours}, not {exact}",
            window.length
        );
    }
    data
}

/// A tone and noise of about this size, on a level.
fn wave(length: usize, level: f64, size: f64, random: &mut Random) -> Vec<f64> {
    let pace = 0.5 + 0.3 * f64::from(random.normal()).abs();
    let value = |time: usize| {
        let noise = f64::from(random.normal());
        let value = (pace * time as f64).sin() + 0.3 * noise + 0.1 * noise * noise;
        f64::from((level + size * value) as f32)
    };
    (0..length).map(value).collect()
}

#[test]
fn shape_features_are_what_their_names_say() {
    let mut random = Random::new(1, 0);
    for length in [8, 25, 52, 128, 300] {
        let channels = [(0.0, 3.0), (9.8, 1.0), (-2.0, 0.5)];
        check(
            &channels.map(|(level, size)| wave(length, level, size, &mut random)),
            InputType::F32,
        );
    }
    check(&[wave(1400, 0.0, 1e-6, &mut random)], InputType::F32);
}

#[test]
fn a_small_ripple_on_a_large_level_gets_wide_levels() {
    let mut random = Random::new(2, 0);
    let counts = |level| wave(64, level, 300.0, &mut random).into_iter().map(f64::round).collect();
    let data = check(&[8e6, 0.0].map(counts), InputType::I32);
    let peers = &data.schema.window.as_ref().unwrap().peers;
    assert_eq!([peers[0].is_wide, peers[1].is_wide], [true, false]);
    check(&[wave(64, 101_325.0, 5.0, &mut random)], InputType::F32);
}

/// Tests are built with overflow checks, so measuring these is most of the test.
#[test]
fn the_longest_window_does_not_overflow_whatever_it_holds() {
    let length = infer::window::MAX_LENGTH;
    let extremes: [fn(usize) -> bool; 4] =
        [|at| at % 2 == 0, |at| at == 16_128, |at| at > 15_900 && at % 4 < 2, |_| true];
    for is_high in extremes {
        let values = (0..length).map(|at| if is_high(at) { 2.1e9 } else { -2.1e9 });
        let data = windows(&[values.collect()], InputType::I32);
        let features = &data.schema.window.as_ref().unwrap().features;
        let is_peak = |feature: &Feature| matches!(feature, Feature::Shape(_, Measure::Peak));
        let peak = features.iter().position(is_peak).unwrap();
        let high = (0..length).filter(|&at| is_high(at)).count() as f64;
        let exact = ((length as f64 - high) / high).sqrt();
        let ours = data.schema.value_of(peak, data.columns[peak][0]);
        assert!((ours - exact).abs() <= 0.01 * exact + 0.01, "{ours}, not {exact}");
    }
}
