//! Pictures and the report.

use crate::support::{PLAIN, Scratch, assert_has, mixed, succeed, table};

const AWKWARD: &str =
    "\"a&b <c> \"\"d\"\" \\e\",y\n1,</text><script>alert(1)</script>\n2,x&amp;\\n\n";

fn texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    document
        .descendants()
        .filter(|node| node.has_tag_name("text"))
        .map(|node| node.text().unwrap().trim().to_owned())
        .collect()
}

/// Each box's kind, its left, top, width and height, its fill, and its outline's colour.
fn boxes(svg: &str) -> Vec<(String, [f64; 4], String, String)> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let card = |group: roxmltree::Node| {
        let kind = group.attribute("class")?;
        let frame = group.first_element_child()?;
        let place = ["x", "y", "width", "height"]
            .map(|name| frame.attribute(name).unwrap().parse().unwrap());
        Some((
            kind.to_owned(),
            place,
            frame.attribute("fill")?.to_owned(),
            frame.attribute("stroke")?.to_owned(),
        ))
    };
    document.descendants().filter_map(card).collect()
}

#[test]
fn a_picture_has_thresholds_counts_a_lit_path_and_folds() {
    let scratch = Scratch::iris();
    scratch.build(PLAIN);
    scratch.ok("plot m.bin --data data.csv --row 1 --depth 2 -o t.svg");
    let svg = scratch.text("t.svg");
    assert_has(
        &texts(&svg).join("|"),
        &[
            "petal_length|150 rows|<= 2.45|Iris-setosa|100%, 50 rows|> 2.45|petal_width|100 rows",
            "5 leaves|54 rows",
        ],
    );
    let kinds: Vec<_> = boxes(&svg).into_iter().map(|card| (card.0, card.3 == "#c81e1e")).collect();
    assert_eq!(
        kinds,
        [
            ("decision", true),
            ("leaf", true),
            ("decision", false),
            ("folded", false),
            ("folded", false)
        ]
        .map(|(kind, lit)| (kind.to_owned(), lit))
    );
    scratch.refuses("plot m.bin --data data.csv --row 151 -o t.svg", &["150 rows"]);
}

#[test]
fn no_two_boxes_overlap() {
    let scratch = Scratch::with(mixed(4000, 5, false, 1));
    for flags in ["--max-leaves 500", "--algorithm c45", "--algorithm oblique --budget 400"] {
        scratch.build(&format!(
            "--folds 0 {flags} {}",
            if flags.contains("budget") { "" } else { "--prune none" }
        ));
        scratch.ok("plot m.bin --data data.csv -o t.svg");
        let cards = boxes(&scratch.text("t.svg"));
        assert!(cards.len() > 5);
        for (index, (_, a, ..)) in cards.iter().enumerate() {
            let apart = |b: &[f64; 4]| {
                a[0] + a[2] < b[0] || b[0] + b[2] < a[0] || a[1] + a[3] < b[1] || b[1] + b[3] < a[1]
            };
            assert!(a[0] > 0.0 && cards[..index].iter().all(|card| apart(&card.1)), "{flags}");
        }
    }
}

#[test]
fn each_of_many_classes_has_its_own_colour() {
    for classes in [11, 100] {
        let scratch =
            Scratch::with(table("x,y", 2 * classes, |row| format!("{}.5,c{}", row / 2, row / 2)));
        scratch.build(PLAIN);
        scratch.ok("plot m.bin -o t.svg");
        let fills: std::collections::HashSet<_> = boxes(&scratch.text("t.svg"))
            .into_iter()
            .filter(|card| card.0 == "leaf")
            .map(|card| card.2)
            .collect();
        assert_eq!(fills.len(), classes);
    }
}

#[test]
fn awkward_names_stay_text() {
    let scratch = Scratch::with(AWKWARD);
    scratch.build(&format!("{PLAIN} --report r.html"));
    scratch.shell("trainer plot m.bin -o t.svg; trainer plot m.bin -o t.dot");
    assert_has(
        &texts(&scratch.text("t.svg")).join("|"),
        &["a&b <c> \"d\" \\e", "</text><script>alert(1)</script>", "x&amp;\\n"],
    );
    assert_has(&scratch.text("t.dot"), &[r#""a&amp;b <c> \"d\" \\e""#]);
    assert!(!scratch.text("r.html").contains("<script"));
}

#[test]
fn wide_characters_get_wide_boxes() {
    let scratch = Scratch::with("有自己的房子和车子,y\n1,a\n2,b\n");
    scratch.build(PLAIN);
    scratch.ok("plot m.bin -o t.svg");
    assert!(boxes(&scratch.text("t.svg"))[0].1[2] > 9.0 * 13.0);
}

#[test]
fn text_that_no_font_has_is_an_error() {
    let scratch = Scratch::with("x\u{10fffd},y\n1,a\n2,b\n");
    scratch.build(PLAIN);
    scratch.refuses("plot m.bin -o t.png", &["no installed font can draw", ".svg"]);
    assert!(!scratch.path("t.png").exists());
}

#[test]
#[ignore = "needs Graphviz, and fonts for Latin and Chinese"]
fn graphviz_reads_our_dot_and_a_png_has_its_text() {
    let scratch = Scratch::with(AWKWARD.replace("y\n", "温度\n"));
    scratch.build(PLAIN);
    let drawn = scratch
        .shell("trainer plot m.bin -o t.dot; trainer plot m.bin -o t.png; dot -Tplain t.dot");
    assert_has(&drawn, &["a&b <c>", "</text><script>"]);
    assert!(scratch.bytes("t.png").starts_with(b"\x89PNG"));
}

#[test]
#[ignore = "needs Chromium"]
fn the_report_opens_offline_in_a_browser() {
    for (classes, section) in [(3, "Confusion matrix"), (0, "Residuals")] {
        let scratch = Scratch::with(mixed(300, classes, false, 1).replacen(
            "a,",
            "<img src=x onerror=document.write(7*191)>,",
            1,
        ));
        scratch.build("--report r.html");
        let page = scratch.text("r.html").replace("http://www.w3.org/2000/svg", "");
        assert!(!page.contains("http") && !page.contains("<link") && !page.contains("url("));
        // Chromium will not start as root with its sandbox.
        let sandbox = if scratch.shell("id -u").trim() == "0" { "--no-sandbox" } else { "" };
        let quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";
        let shown = succeed(&mut scratch.command(
            "chromium",
            &format!("--headless {sandbox} {quiet} --user-data-dir=profile --dump-dom r.html"),
        ));
        assert_has(
            &shown,
            &[
                "The tree",
                section,
                "Feature importance",
                "Score against tree size",
                "Score against bytes",
                "Data profile",
                "Device cost",
                "class=\"decision\"",
                "&lt;img",
            ],
        );
        assert!(!shown.contains("<img"));
    }
}
