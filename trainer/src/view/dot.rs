//! Writes a tree as source for Graphviz.

use super::drawing::{Drawing, Kind};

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
    for (index, card) in drawing.cards.iter().enumerate() {
        let style = match card.kind {
            Kind::Decision => String::new(),
            Kind::Leaf => {
                format!(", style=\"rounded,filled\", fillcolor=\"{}\"", card.colour.hex(0.4))
            }
            Kind::Folded => ", style=dashed".to_owned(),
        };
        let lit = if card.lit { ", color=\"#c81e1e\", penwidth=3" } else { "" };
        dot += &format!(
            "  n{index} [label={}{style}{lit}];\n",
            label(card.title.iter().chain(&card.notes).map(String::as_str))
        );
        if let Some(parent) = card.parent {
            let lines = card
                .edge
                .iter()
                .map(String::as_str)
                .chain(card.takes_missing.then_some("or missing"));
            dot += &format!("  n{parent} -> n{index} [label={}{lit}];\n", label(lines));
        }
    }
    dot + "}\n"
}
