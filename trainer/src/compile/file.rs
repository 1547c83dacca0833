//! Writes the parts of a model as one file.

use infer::tools::{self, File, Section, Trees};

/// A value as postcard writes it.
pub(crate) fn encoded(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("postcard can write any of our types to a growing buffer")
}

fn sections<'a>(file: &File<'a>) -> Vec<Section<'a>> {
    let section = |kind: fn(&'a [u8]) -> Section<'a>, bytes: &'a [u8]| {
        (!bytes.is_empty()).then(|| kind(bytes))
    };
    let sections = [
        section(Section::Markers, file.markers()),
        section(Section::Slopes, file.trees.slopes),
        section(Section::Plan, file.window.map_or(&[], |window| window.plan)),
        section(Section::Distances, file.distances),
        section(Section::Trigger, file.trigger),
    ];
    sections.into_iter().flatten().collect()
}

/// The oldest format version that can hold a model, so that devices in the field accept it.
pub(crate) fn version(file: &File) -> u8 {
    if sections(file).is_empty() { 1 } else { tools::VERSION }
}

/// The file's bytes, from its magic to its checksum.
pub(super) fn write(file: &File) -> Vec<u8> {
    let mut nodes = encoded(&((file.trees.nodes.len() / file.trees.node_size()) as u32));
    nodes.extend_from_slice(file.trees.nodes);
    let file = File { trees: Trees { nodes: &nodes, ..file.trees }, ..*file };
    let mut bytes = encoded(&(tools::MAGIC, version(&file), file));
    if version(&file) > 1 {
        bytes.extend(encoded(&sections(&file)));
    }
    bytes.extend(tools::checksum(&bytes).to_le_bytes());
    bytes
}

/// The trees' tables with their names, in the file's order.
pub(crate) fn tables<'a>(trees: &Trees<'a>) -> [(&'static str, &'a [u8]); 9] {
    let Trees { header: _, nodes, roots, thresholds, side, scales, leaves, bias, markers, slopes } =
        *trees;
    [
        ("nodes", nodes),
        ("roots", roots),
        ("thresholds", thresholds),
        ("side", side),
        ("scales", scales),
        ("leaves", leaves),
        ("bias", bias),
        ("markers", markers),
        ("slopes", slopes),
    ]
}

/// The bytes of data in generated source.
pub(super) fn table_bytes(file: &File) -> usize {
    let window = file.window.map_or(0, |it| it.features.len() + it.plan.len() + it.markers.len());
    let alarms = file.distances.len() + file.trigger.len();
    window + alarms + tables(&file.trees).iter().map(|(_, table)| table.len()).sum::<usize>()
}
