//! Nothing is lost, and nothing runs away.
#![cfg(unix)]

use crate::support::{Scratch, assert_has, mixed, table};

#[test]
fn an_output_never_replaces_an_input() {
    let scratch = Scratch::iris();
    scratch.build("");
    scratch.shell("ln -s data.csv soft.bin; ln data.csv hard.bin; ln data.csv page.html");
    let before = [scratch.bytes("data.csv"), scratch.bytes("m.bin")];
    for command in [
        "build data.csv -o data.csv",
        "build data.csv -o soft.bin",
        "build data.csv -o hard.bin",
        "build data.csv --report page.html",
        "export m.bin -o ./m.bin --strip",
        "import m.bin -o m.bin",
    ] {
        scratch.refuses(command, &["is also an input"]);
    }
    assert_has(
        &scratch.shell("! trainer build - -o hard.bin < data.csv 2>&1"),
        &["is also an input"],
    );
    assert!(before == [scratch.bytes("data.csv"), scratch.bytes("m.bin")]);
}

#[test]
fn a_failure_leaves_the_old_output_whole_and_no_litter() {
    let scratch = Scratch::with(mixed(3000, 3, false, 1));
    scratch.write("m.bin", "old");
    scratch.refuses("build data.csv --target absent -o m.bin", &["absent"]);
    scratch.refuses("build data.csv -o nowhere/m.bin", &["nowhere"]);
    // A limit on file size fails a write halfway, as a full disk does.
    assert_has(&scratch.shell("trap '' XFSZ; ulimit -f 1; ! trainer build data.csv --prune none --folds 0 -o m.bin 2>&1"), &["error: m.bin"]);
    assert_has(
        &scratch.shell("chmod a-w m.bin; ! trainer build data.csv --folds 0 -o m.bin 2>&1"),
        &["permission denied"],
    );
    assert_eq!(
        (scratch.text("m.bin"), scratch.shell("ls -A")),
        ("old".to_owned(), "data.csv\nm.bin\n".to_owned())
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_in_the_middle_of_a_write_leaves_the_old_output_whole() {
    use std::os::unix::process::ExitStatusExt;
    let scratch = Scratch::with(mixed(3000, 3, false, 1));
    scratch.write("out/m.bin", "old");
    // Past a limit on file size, the kernel sends SIGXFSZ from inside the write. We handle no
    // signal, so it ends us as Ctrl-C would.
    let script = format!(
        "ulimit -c 0 -f 1; exec env --default-signal=XFSZ '{}' build data.csv --prune none --folds 0 -o out/m.bin",
        crate::support::TRAINER
    );
    let status = scratch.command("bash", "-c").arg(script).output().unwrap().status;
    assert!(status.signal().is_some(), "{status}");
    assert_eq!(scratch.text("out/m.bin"), "old");
    // The draft holds the first KiB of the new model, so the signal did come during the write.
    assert_eq!(scratch.shell("cat out/.tmp* | wc -c").trim(), "1024");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let scratch = Scratch::with(mixed(30_000, 3, false, 1));
    scratch.build("--prune none --folds 0");
    for command in
        ["predict m.bin data.csv --explain", "predict m.bin data.csv --json", "show m.bin"]
    {
        assert_eq!(
            scratch.shell(&format!("trainer {command} 2>err | head -1 | wc -l")).trim(),
            "1"
        );
        assert!(!scratch.text("err").contains("error"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn input_past_a_limit_is_refused_under_a_cap_on_memory_and_time() {
    let scratch = Scratch::new();
    scratch.write("wide.csv", format!("{}1\n", "1,".repeat(70_000)).repeat(3));
    scratch.write("cell.csv", format!("x,y\n1,a\n2,{}\n", "b".repeat(2 << 20)));
    scratch.write(
        "classes.csv",
        table("x,y", 40_000, |row| format!("{}.5,c{}", row % 9, row % 11_000)),
    );
    scratch.write("categories.csv", table("x,y", 70_000, |row| format!("k{row},{}", row % 2)));
    scratch.shell("truncate -s 600M large.bin");
    let comments =
        crate::formats::gzip(format!("% {}\n", "x".repeat(1 << 16)).repeat(128).as_bytes());
    let start = crate::formats::gzip(b"@relation r\n@attribute x real\n@data\n");
    scratch.write("bomb.gz", [start, comments.repeat(130)].concat());
    for (command, limit) in [
        ("build wide.csv", "columns: the limit is 65,535"),
        ("build cell.csv", "bytes in a cell"),
        ("build /dev/zero", "bytes in a row"),
        ("build classes.csv", "classes: the limit is 10,000"),
        ("build categories.csv --features x", "categories in a column"),
        ("build bomb.gz", "bytes in an unpacked spreadsheet or gzip file"),
        ("show large.bin", "bytes in a model file"),
        ("import large.bin -o m.bin", "bytes in a model file"),
    ] {
        assert_has(
            &scratch
                .shell(&format!("ulimit -v 600000 -t 20; ! trainer {command} --threads 1 2>&1")),
            &[limit],
        );
    }
}
