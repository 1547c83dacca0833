//! Writes a tree as source for Graphviz.

use super::drawing::{BoxKind, Drawing};

/// Lines as one quoted label. Graphviz reads HTML entities even in these, hence `&amp;`.
fn label<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let escaped: Vec<String> = lines
        .into_iter()
        .map(|line| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
        .collect();
    format!("\"{}\"", escaped.join("\\n"))
}

pub(super) fn write(drawing: &Drawing) -> String {
    let mut dot = format!(
        "digraph tree {{\n  graph [ordering=out, labelloc=t, fontname=Helvetica, label={}];\n",
        label([drawing.title.as_str()])
    );
    dot += "  node [shape=box, fontname=Helvetica];\n  edge [fontname=Helvetica];\n";
    for (index, node) in drawing.boxes.iter().enumerate() {
        let style = match node.kind {
            BoxKind::Decision => String::new(),
            BoxKind::Leaf => {
                format!(", style=\"rounded,filled\", fillcolor=\"{}\"", node.colour.hex(0.4))
            }
            BoxKind::Folded => ", style=dashed".to_owned(),
        };
        let highlighted = if node.highlighted { ", color=\"#c81e1e\", penwidth=3" } else { "" };
        dot += &format!(
            "  n{index} [label={}{style}{highlighted}];\n",
            label(node.title.iter().chain(&node.notes).map(String::as_str))
        );
        if let Some(parent) = node.parent {
            let lines = node
                .edge
                .iter()
                .map(String::as_str)
                .chain(node.takes_missing.then_some("or missing"));
            dot += &format!("  n{parent} -> n{index} [label={}{highlighted}];\n", label(lines));
        }
    }
    dot + "}\n"
}
