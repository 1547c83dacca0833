//! Faults that were found once, each as a small test of its own.

use crate::import::{LIGHTGBM, XGBOOST};
use crate::support::{Random, mixed};
use crate::zoo::exercise;

/// A quick, seeded stand-in for the fuzz targets.
#[test]
fn mangled_tables_and_imports_never_panic() {
    let arff = "@relation r\n@attribute a real\n@attribute b {x,'y z'}\n@data\n1,x\n?,'y z'\n";
    let table = mixed(12, 2, false, 1);
    let mut random = Random::new(1);
    for (original, exercise) in [
        (&*table, exercise::table as fn(&[u8]) -> bool),
        (arff, exercise::table),
        (XGBOOST, exercise::import),
        (LIGHTGBM, exercise::import),
    ] {
        let mut mangled = || {
            let mut bytes = original.as_bytes().to_vec();
            for _ in 0..=random.below(3) {
                let (at, marks) = (random.below(bytes.len()), b",;\t \n\r\"'#-.09e");
                bytes.splice(at..at + random.below(2), [marks[random.below(marks.len())]]);
            }
            bytes
        };
        assert!((0..300).filter(|_| exercise(&mangled())).count() > 5);
    }
}
