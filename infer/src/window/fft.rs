//! The power spectrum of one frame, by a fixed-point FFT.
//!
//! The real values are taken in pairs as complex points, which halves the work. Every other stage
//! halves the points, which keeps their summed squares within those of the values. For a shape, that
//! is `2^28`, so 16 bits hold every point and nothing saturates.

use super::arithmetic::quotient;

/// The most samples in a frame.
pub const MAX_FRAME: usize = 512;

/// The real and the imaginary part.
pub type Point = [i16; 2];

/// The sine of each 128th of a right angle, in units of `2^-14`.
static SINES: [i16; 129] = {
    let mut sines = [0; 129];
    let mut step = 0;
    while step < sines.len() {
        // Taylor's series, summed by the compiler.
        let angle = step as f64 * core::f64::consts::PI / 256.0;
        let mut sine = 1.0;
        let mut power = 17.0;
        while power > 1.0 {
            sine = 1.0 - sine * angle * angle / (power * (power - 1.0));
            power -= 2.0;
        }
        sines[step] = (16384.0 * angle * sine + 0.5) as i16;
        step += 1;
    }
    sines
};

/// The cosine and the sine of an angle below half a turn, in 512ths of a turn.
#[inline(always)]
fn turned_by(angle: usize) -> [i32; 2] {
    let near = i32::from(SINES[angle & 127]);
    let far = i32::from(SINES[128 - (angle & 127)]);
    if angle < 128 { [far, near] } else { [-near, far] }
}

/// The samples in the frames for a stretch of so many: a power of two, from 4 to [`MAX_FRAME`].
#[inline(always)]
pub const fn frame_size(length: usize) -> usize {
    let mut size = 4;
    while size < length && size < MAX_FRAME {
        size *= 2;
    }
    size
}

/// Fills the points with `length` values under a Hann window, and then zeros, and transforms them.
/// The count of points is a power of two, and the values' squares add up to at most `2^28`.
#[inline(always)]
pub fn transform(points: &mut [Point], length: usize, value: impl Fn(usize) -> i32) {
    let values = points.as_flattened_mut();
    let mut index = values.len();
    while index > 0 {
        index -= 1;
        values[index] = if index < length { value(index) as i16 } else { 0 };
    }
    taper(values, length);
    reverse_bits(points);
    butterflies(points);
}

/// Multiplies the first `length` values by a Hann window, which is the same forward and backward.
#[inline(never)]
fn taper(values: &mut [i16], length: usize) {
    let step = quotient(1 << 18, length as u32);
    let mut phase = step / 2;
    let Some(mut values) = values.get_mut(..length) else { return };
    while let [first, rest @ .., last] = values {
        let weight = 16384 - turned_by((phase >> 9) as usize)[0];
        *first = ((i32::from(*first) * weight) >> 15) as i16;
        *last = ((i32::from(*last) * weight) >> 15) as i16;
        phase += step;
        values = rest;
    }
}

/// Moves each point to the place whose bits are those of its own in reverse order.
#[inline(never)]
fn reverse_bits(points: &mut [Point]) {
    let mut reversed = 0;
    let mut place = 0;
    while place < points.len() {
        if reversed < place {
            let [real, imaginary] = points[place];
            points[place] = points[reversed];
            points[reversed] = [real, imaginary];
        }
        let mut bit = points.len();
        loop {
            bit >>= 1;
            reversed ^= bit;
            if !reversed & bit == 0 {
                break;
            }
        }
        place += 1;
    }
}

/// Joins the transforms of single points into ever longer ones, two at a time.
#[inline(never)]
fn butterflies(points: &mut [Point]) {
    let mut half = 1;
    let mut turn = 256;
    let mut halving = 1;
    while half < points.len() {
        let mut first = 0;
        while first < half {
            let [cos, sin] = turned_by(first * turn);
            let [cos, sin] = [cos >> halving, sin >> halving];
            let mut rest = if first < points.len() { &mut points[first..] } else { return };
            while half < rest.len() {
                let [real, imaginary] = wide(rest[half]);
                let turned =
                    [(real * cos + imaginary * sin) >> 14, (imaginary * cos - real * sin) >> 14];
                let real = i32::from(rest[0][0]) >> halving;
                rest[0][0] = (real + turned[0]) as i16;
                rest[half][0] = (real - turned[0]) as i16;
                let imaginary = i32::from(rest[0][1]) >> halving;
                rest[0][1] = (imaginary + turned[1]) as i16;
                rest[half][1] = (imaginary - turned[1]) as i16;
                rest = match rest.split_at_mut_checked(2 * half) {
                    Some((_, more)) => more,
                    None => break,
                };
            }
            first += 1;
        }
        half *= 2;
        turn >>= 1;
        halving ^= 1;
    }
}

#[inline(always)]
fn wide(point: Point) -> [i32; 2] {
    [point[0] as i32, point[1] as i32]
}

/// The summed power of the bins from `first` to `last`, from transformed points.
#[inline(never)]
pub fn power(points: &[Point], first: usize, last: usize) -> u32 {
    let count = points.len();
    let turn = quotient(256, count as u32) as usize;
    let mut sum = 0u32;
    let mut bin = first;
    while bin <= last && bin < count {
        // A bin's point and its mirror image hold the spectra of the even and of the odd values.
        let mirror = count - bin;
        let [a, b] = wide(points[bin]);
        let [c, d] = wide(points[if mirror < count { mirror } else { bin }]);
        let [cos, sin] = turned_by(bin * turn);
        let real = (((a + c) << 14) + (b + d) * cos + (c - a) * sin) >> 15;
        let imaginary = (((b - d) << 14) + (c - a) * cos - (b + d) * sin) >> 15;
        sum += (real * real + imaginary * imaginary) as u32;
        bin += 1;
    }
    sum
}

#[cfg(test)]
mod tests {
    extern crate std;
    use core::f64::consts::TAU;
    use std::vec::Vec;

    use super::*;

    /// Each bin's amplitude, by the definition, in floats.
    fn reference(values: &[i32], size: usize) -> Vec<f64> {
        let halvings = (size / 2).ilog2().div_ceil(2);
        let amplitude = |bin: usize| {
            let sum = |wave: fn(f64) -> f64| {
                let term = |(index, &value): (usize, &i32)| {
                    let hann = 0.5 - 0.5 * (TAU * (index as f64 + 0.5) / values.len() as f64).cos();
                    f64::from(value) * hann * wave(TAU * (bin * index) as f64 / size as f64)
                };
                values.iter().enumerate().map(term).sum::<f64>()
            };
            sum(f64::cos).hypot(sum(f64::sin)) / f64::from(1 << halvings)
        };
        (0..size / 2).map(amplitude).collect()
    }

    #[test]
    fn every_bin_is_close_to_that_of_a_float_transform() {
        let waves: [fn(usize, usize) -> f64; 5] = [
            |index, _| (0.7 * index as f64).sin() + 0.01 * (2.0 * index as f64).cos(),
            |index, _| (index * index * 7919 % 1009) as f64 - 504.0,
            |index, length| f64::from(index == length / 2),
            |index, _| [1.0, -1.0][index % 2],
            |_, _| 1.0,
        ];
        for length in [4, 8, 16, 25, 52, 64, 128, 200, 256, 512] {
            for wave in waves {
                let norm = (0..length).map(|at| wave(at, length).powi(2)).sum::<f64>().sqrt();
                let values = (0..length).map(|at| (16384.0 * wave(at, length) / norm) as i32);
                let values = Vec::from_iter(values);
                let size = frame_size(length);
                let mut points = std::vec![[0; 2]; size / 2];
                transform(&mut points, length, |index| values[index]);
                // The Hann window's angles are rounded to 512ths of a turn.
                let allowed = if 256 % length == 0 { 32.0 } else { 128.0 };
                for (bin, exact) in reference(&values, size).into_iter().enumerate() {
                    let ours = f64::from(power(&points, bin, bin)).sqrt();
                    assert!((ours - exact).abs() < allowed, "{length}, {bin}: {ours} for {exact}");
                }
            }
        }
    }
}
