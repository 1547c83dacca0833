//! The model file: its exact bytes, and what a damaged one meets.

use infer::tools::{File, Node, Section, Trees};
use infer::{Error, Model, Prediction};

use crate::released::model_files;
use crate::support::{PLAIN, Random, Scratch};
use crate::zoo;

/// The file that docs/format.md takes apart.
const GOLDEN: &str = "
    54 4c 54 01 c2 53 16 db 00 00 01 01 00 01 02 01
    00 01 01 03 01 01 00 f0 01 02 0b 02 01 c0 3f 01
    00 00 40 40 04 03 00 00 00 00 04 02 a0 05 50 00
    00 1c 02 01 79 01 06 01 61 01 62 01 63 00 04 01
    74 00 00 02 01 01 00 00 80 3f 00 00 80 40 3b e0
    84 b1";

fn golden() -> Vec<u8> {
    GOLDEN.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}

#[test]
fn the_bytes_are_pinned() {
    let scratch = Scratch::with("t,y\n1,a\n2,b\n2,b\n2,c\n4,c\n");
    scratch.build(PLAIN);
    assert_eq!(scratch.bytes("m.bin"), golden());
}

#[test]
fn the_node_array_is_a_postcard_sequence() {
    let bytes = golden();
    let (file, _) = postcard::take_from_bytes::<File>(&bytes[4..]).unwrap();
    let nodes: heapless::Vec<Node<u8, [u8; 2], u8>, 4> =
        postcard::from_bytes(file.trees.nodes).unwrap();
    let walked = *Model::from_bytes(&bytes).unwrap().tables();
    assert_eq!(nodes.len(), 2);
    for (index, node) in (0..).zip(nodes) {
        let wide = Node {
            test: node.test.into(),
            operand: u16::from_le_bytes(node.operand).into(),
            left: node.left.into(),
            right: node.right.into(),
        };
        assert_eq!(walked.node(index), Some(wide));
    }
}

#[test]
fn the_loader_reads_what_serde_reads() {
    for case in zoo::LEARNED.iter() {
        let (by_serde, rest) = postcard::take_from_bytes::<File>(&case.bytes[4..]).unwrap();
        let (count, nodes) = postcard::take_from_bytes::<u32>(by_serde.trees.nodes).unwrap();
        let mut expected = File { trees: Trees { nodes, ..by_serde.trees }, ..by_serde };
        if case.bytes[3] > 1 {
            for section in postcard::take_from_bytes::<Vec<Section>>(rest).unwrap().0 {
                match section {
                    Section::Markers(markers) => expected = expected.with_markers(markers),
                    Section::Slopes(slopes) => expected.trees.slopes = slopes,
                    Section::Plan(plan) => expected.window.as_mut().unwrap().plan = plan,
                    Section::Distances(distances) => expected.distances = distances,
                    Section::Trigger(trigger) => expected.trigger = trigger,
                }
            }
        }
        assert_eq!(case.model().file(), expected, "{}", case.name);
        assert_eq!(count as usize * expected.trees.node_size(), nodes.len());
    }
}

#[test]
fn a_loaded_model_gives_names_paths_and_probabilities_at_any_alignment() {
    let padded = [&[0][..], &golden(), &[0xff; 9]].concat();
    assert_eq!(Model::from_bytes(&padded[1..]).err(), Some(Error::TrailingBytes));
    let model = Model::from_prefix(&padded[1..]).unwrap();
    assert_eq!(
        (model.predict(&[2.0f32]), model.class_name(1), model.max_steps()),
        (Ok(Prediction::Class(1)), Some("b"), 2)
    );
    assert_eq!(model.names().unwrap().inputs().map(|input| input.name).collect::<Vec<_>>(), ["t"]);
    let path: heapless::Vec<_, 2> = model.path(&[2.0f32]).unwrap().map(|step| step.right).collect();
    assert_eq!(path, [true, false]);
    let mut chances = [0.0; 3];
    model.probabilities(&[2.0f32], &mut chances).unwrap();
    assert_eq!(chances, [0.0, 2.0 / 3.0, 1.0 / 3.0]);
    assert_eq!(model.predict(&[2u8]), Err(Error::InputType));
    assert_eq!(model.predict(&[2.0f32, 1.0]), Err(Error::InputCount));
    assert_eq!(model.probabilities(&[2.0f32], &mut [0.0]), Err(Error::OutputCount));
}

#[test]
fn every_truncation_and_every_flipped_bit_is_refused() {
    for mut bytes in model_files().iter().map(|path| std::fs::read(path).unwrap()) {
        for length in 0..bytes.len() {
            assert!(Model::from_prefix(&bytes[..length]).is_err());
        }
        for bit in 0..8 * bytes.len() {
            bytes[bit / 8] ^= 1 << (bit % 8);
            assert!(Model::from_prefix(&bytes).is_err());
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
    }
}

#[test]
fn whatever_gets_past_a_repaired_checksum_runs_shows_and_exports() {
    let mut random = Random::new(1);
    let mut loaded = 0;
    for original in model_files().iter().map(|path| std::fs::read(path).unwrap()) {
        for _ in 0..150 {
            let mut bytes = original[..original.len() - 4].to_vec();
            for _ in 0..=random.below(2) {
                let reach = [40, bytes.len()][random.below(2)].min(bytes.len());
                bytes[random.below(reach)] =
                    [0, 1, 2, 0x7f, 0xff, random.below(256) as u8][random.below(6)];
            }
            bytes.extend(infer::tools::checksum(&bytes).to_le_bytes());
            loaded += usize::from(zoo::exercise::model(bytes));
        }
    }
    assert!(loaded > 300, "only {loaded} got past the loader");
}

#[test]
fn a_bad_model_file_gets_one_clear_error() {
    let scratch = Scratch::with("t\n1\n");
    let good = golden();
    let changed = |at: usize, byte| [&good[..at], &[byte], &good[at + 1..]].concat();
    for (bytes, cause) in [
        (good[..30].to_vec(), "truncated"),
        (changed(5, 0), "checksum"),
        (changed(3, 3), "format version 3"),
        (Vec::new(), "not a treelet model"),
    ] {
        scratch.write("m.bin", bytes);
        for command in ["show m.bin", "predict m.bin data.csv", "export m.bin -o m.rs"] {
            scratch.refuses(command, &["m.bin", cause]);
        }
    }
}
