//! The commands in the manual work as they stand.

use crate::support::{IRIS, Scratch, assert_has, repository};

#[path = "../examples/recordings.rs"]
mod recordings;

/// The contents of a page's code blocks in one language.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository().join(page)).unwrap();
    let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    blocks.filter(|block| block.0 == language).map(|block| block.1.to_owned()).collect()
}

/// Runs a page's `console` blocks in order, and checks that the output shown is what comes.
fn replay(page: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("examples/iris.data", IRIS);
    recordings::write_recordings(&scratch.path("")).unwrap();
    let transcript = format!("\n{}", blocks(page, "console").concat());
    assert!(transcript.contains("\n$ "));
    for step in transcript.split("\n$ ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        assert_has(
            &scratch.shell(command),
            &shown.lines().filter(|line| *line != "...").collect::<Vec<_>>(),
        );
    }
    scratch
}

#[test]
#[cfg(unix)]
fn the_recipes_for_alarms_events_and_retraining_run_as_written() {
    replay("docs/alarms.md");
    replay("docs/events.md");
    replay("docs/retraining.md");
}

#[test]
#[cfg(unix)]
fn the_readme_and_the_tutorial_show_what_really_comes() {
    replay("README.md");
    let tutorial = replay("docs/tutorial.md");
    assert!(
        tutorial.text("tree.svg")
            == std::fs::read_to_string(repository().join("docs/iris.svg")).unwrap(),
        "docs/iris.svg is stale"
    );
}

#[test]
#[ignore = "needs gcc"]
#[cfg(unix)]
fn the_tutorials_c_raises_the_alarm_for_a_loose_fan() {
    let scratch = Scratch::new();
    recordings::write_recordings(&scratch.path("")).unwrap();
    let transcript = blocks("docs/tutorial.md", "console").concat();
    let build = transcript.lines().find(|line| line.ends_with("-o model.rs")).unwrap();
    scratch.shell(&build.replace("$ ", "").replace(".rs", ".h"));
    let main = r#"int main(void) {
        float ax, ay, az;
        while (scanf("%*d,%f,%f,%f", &ax, &ay, &az) == 3) on_sample(16384 * ax, 16384 * ay, 16384 * az);
    }"#;
    let before = r#"#include <stdio.h>
        #define set_alarm(is_on) printf("%d", is_on)"#;
    scratch.write("main.c", [before, &blocks("docs/tutorial.md", "c")[0], main].join("\n"));
    scratch.shell("gcc -std=c99 -Wall -Werror main.c -o main");
    let alarms = |state: &str| {
        let answers = scratch.shell(&format!("tail -n +2 recordings/{state}/fan1.csv | ./main"));
        answers.matches('1').count() as f64 / answers.len() as f64
    };
    assert!(alarms("loose") > 0.9 && alarms("normal") < 0.3);
}
