//! Writes the section of distances, and reads it back.

use infer::tools::distance::{self, HEADER_SIZE, TERM_SIZE};

use super::put;
use crate::model::Novelty;
use crate::model::detector::{Coordinate, Detector, Direction, Region};

pub(super) fn write(detector: &Detector) -> Vec<u8> {
    let Detector { coordinates, regions, period, threshold, .. } = detector;
    let mut bytes = vec![coordinates.len() as u8, detector.directions() as u8, regions.len() as u8];
    bytes.extend(period.to_le_bytes());
    bytes.extend(threshold.to_le_bytes());
    for &coordinate in coordinates {
        let (exponent, gain, offset) = match coordinate {
            Coordinate::Number { exponent, gain, offset, .. } => (exponent, gain, offset as u16),
            Coordinate::Category { code, .. } => (0, 0, code),
        };
        put(&mut bytes, coordinate.input() as u32, 2);
        bytes.extend([exponent as u8, gain]);
        bytes.extend(offset.to_le_bytes());
    }
    for region in regions {
        bytes.push(region.gain);
        bytes.extend(region.offset.to_le_bytes());
        bytes.extend(region.centre.iter().map(|&it| it as u8));
        for direction in &region.directions {
            let pair = |pair: &[i8]| pair[0] as u8 & 15 | (*pair.get(1).unwrap_or(&0) as u8) << 4;
            bytes.extend(direction.shrinkage.to_le_bytes());
            bytes.extend(direction.weights.chunks(2).map(pair));
        }
    }
    bytes
}

/// For a section that [`distance::is_valid`].
pub(super) fn read(section: &[u8], novelty: Novelty) -> Detector {
    let count = usize::from(section[0]);
    let (terms, regions) = section[HEADER_SIZE..].split_at(TERM_SIZE * count);
    let short = |bytes: &[u8]| u16::from_le_bytes([bytes[0], bytes[1]]);
    let coordinate = |term: &[u8]| {
        let input = short(term).into();
        let offset = short(&term[4..]);
        match term[3] {
            0 => Coordinate::Category { input, code: offset },
            gain => {
                Coordinate::Number { input, exponent: term[2] as i8, gain, offset: offset as i16 }
            }
        }
    };
    let direction = |bytes: &[u8]| {
        let weights = bytes[2..].iter().flat_map(|&pair| [(pair << 4) as i8 >> 4, pair as i8 >> 4]);
        Direction { shrinkage: short(bytes), weights: weights.take(count).collect() }
    };
    let region = |bytes: &[u8]| Region {
        gain: bytes[0],
        offset: short(&bytes[1..]),
        centre: bytes[3..][..count].iter().map(|&it| it as i8).collect(),
        directions: bytes[3 + count..].chunks(2 + count.div_ceil(2)).map(direction).collect(),
    };
    Detector {
        novelty,
        coordinates: terms.chunks(TERM_SIZE).map(coordinate).collect(),
        regions: regions.chunks(regions.len() / usize::from(section[2])).map(region).collect(),
        period: distance::period(section),
        threshold: distance::threshold(section),
    }
}
