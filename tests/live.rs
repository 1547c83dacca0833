//! `predict MODEL -` answers each line as it arrives.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::support::{Scratch, TRAINER, capture, samples};

struct Port {
    program: Child,
    answers: Receiver<String>,
}

impl Port {
    fn open(scratch: &Scratch) -> Self {
        let mut command = scratch.command(TRAINER, "predict m.bin -");
        let mut program = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let lines = BufReader::new(program.stdout.take().unwrap()).lines();
        let (sender, answers) = channel();
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { program, answers }
    }

    fn send(&mut self, text: &str) {
        self.program.stdin.as_ref().unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// The limit only keeps a failure from hanging.
    fn answer(&self) -> String {
        self.answers
            .recv_timeout(Duration::from_secs(60))
            .expect("no answer while the input is open")
    }

    /// Ends the input, and gives the answers that are left.
    fn close(mut self) -> Vec<String> {
        assert!(self.program.wait().unwrap().success());
        self.answers.iter().collect()
    }
}

fn trained(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("data/idle.csv", capture(false, 200, 1));
    scratch.write("data/shake.csv", capture(true, 200, 2));
    scratch.ok(&format!("build data -o m.bin {flags}"));
    scratch
}

#[test]
fn each_row_is_answered_before_the_next_is_sent() {
    let scratch = trained("");
    let mut port = Port::open(&scratch);
    port.send("Booting...\r\nax,ay,az\r\n0,0,1\r");
    assert_eq!([port.answer(), port.answer()], ["prediction", "idle"]);
    for (line, answer) in [
        ("\n2,2,2\r\n0,", "shake"),
        ("0,1\r\n", "idle"),
        ("2,2\r\n", "\"\""),
        ("-2,2,2\n", "shake"),
    ] {
        port.send(line);
        assert_eq!(port.answer(), answer);
    }
    assert!(port.close().is_empty());
}

#[test]
fn a_banner_that_is_longer_than_the_rows_is_passed_over() {
    let scratch = trained("");
    let mut port = Port::open(&scratch);
    port.send("rst:0x1 (POWERON_RESET),boot:0x13\nmode:DIO, clock div:1\nload:0x3fff0030,len:1344\nentry 0x400805e4\n");
    port.send(&"ax:2,ay:2,az:2\n".repeat(3));
    assert_eq!([(); 4].map(|()| port.answer()), ["prediction", "shake", "shake", "shake"]);
}

#[test]
fn windows_votes_and_gaps_are_those_of_a_file() {
    let scratch = trained("--window 8 --hop 3 --vote 3");
    let rows = [samples(false, 41, 3), samples(true, 50, 4), samples(false, 60, 5)].concat();
    let line = |(row, [x, y, z]): (usize, &[String; 3])| match row {
        70 => format!("I ({}) imu: x=0.1 y\n", 20 * row),
        _ => format!("I ({}) imu: ax={x} ay={y} az={z}\n", 20 * row + 9000 * (row / 120)),
    };
    let lines: Vec<String> = rows.iter().enumerate().map(line).collect();
    let expected = scratch.predict(&lines.concat());

    let mut port = Port::open(&scratch);
    let mut sent = 0;
    for (window, answer) in expected.iter().enumerate() {
        let last_row: usize = answer.rsplit(',').next().unwrap().parse().unwrap();
        port.send(&lines[sent..last_row].concat());
        sent = last_row;
        if window == 0 {
            assert_eq!(port.answer(), "prediction,first_row,last_row");
        }
        assert_eq!(port.answer(), *answer);
    }
    assert!(expected.len() > 40 && port.close().is_empty());
}
