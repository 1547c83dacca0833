//! The `trainer` program: parses a command, calls the library, and presents what it gives.
//!
//! It lies in the library so that the Python package can run it too. It may change in any release.

mod alarms;
mod build;
pub mod calls;
mod compare;
mod console;
mod describe;
mod eval;
mod export;
mod flags;
mod import;
mod outputs;
mod plot;
mod predict;
mod profile;
mod record;
mod runtime;
mod scores;
mod show;
mod spelling;
mod windows;

use std::ffi::OsString;

use crate::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  trainer build data.csv -o model.bin                 learn a small tree, and score it
  trainer build data.csv --budget 2KiB -o model.rs    the best model that fits, as Rust
  trainer build logs/ --window auto -o model.h        from a folder of recordings, as C
  trainer predict model.bin new.csv                   a prediction for each row
  trainer plot model.bin --data data.csv -o tree.svg  draw it
  trainer export model.bin -o model.h                 a C header";

/// Puts a command's examples before its flags.
const LAYOUT: &str = "{about}\n\n{before-help}{usage-heading} {usage}\n\n{all-args}";

/// Learns decision trees from sensor recordings or a table, and compiles them for microcontrollers.
#[derive(Parser)]
#[command(name = "trainer", version, before_help = EXAMPLES, help_template = LAYOUT, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; the result is the same with any number [default: all]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Machine")]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    Build(build::Build),
    Predict(predict::Predict),
    Eval(eval::Eval),
    Show(show::Show),
    Plot(plot::Plot),
    Export(export::Export),
    Runtime(runtime::Runtime),
    Import(import::Import),
    Profile(profile::Profile),
    Compare(compare::Compare),
    /// Print completions for a shell
    #[command(help_template = LAYOUT, before_help = "Example:\n  trainer completions bash > ~/.local/share/bash-completion/completions/trainer")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// `line` is the command as generated source records it.
fn dispatch(cli: Cli, line: Option<String>) -> anyhow::Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(cli.threads.unwrap_or(0).into())
        .use_current_thread()
        .build_global()?;
    match cli.command {
        Command::Build(command) => command.run(line),
        Command::Predict(command) => command.run(),
        Command::Eval(command) => command.run(),
        Command::Show(command) => command.run(),
        Command::Plot(command) => command.run(),
        Command::Export(command) => command.run(line),
        Command::Runtime(command) => command.run(),
        Command::Import(command) => command.run(line),
        Command::Profile(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "trainer", &mut script);
            console::print(&String::from_utf8(script)?)
        }
    }
}

/// Runs the program, and gives its exit code. The first argument is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let mut program = Cli::command();
    let matches = program.try_get_matches_from_mut(arguments).unwrap_or_else(|error| error.exit());
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let Err(error) = dispatch(cli, record::command_line(&program, &matches)) else { return 0 };
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
    {
        return 0;
    }
    let (text, code) = explain(&error);
    console::remark(&format!("error: {text}"));
    code
}

/// The message for an error, and the exit code.
fn explain(error: &anyhow::Error) -> (String, u8) {
    let Some(error) = error.downcast_ref::<crate::Error>() else { return (error.to_string(), 1) };
    let mut text = spelling::with_flags(&error.message());
    if error.kind() == ErrorKind::Model(infer::Error::NotAModel) {
        text += "; `trainer build` and `trainer import` write one with -o model.bin";
    }
    if error.kind() == ErrorKind::ScoreTooLow {
        text += "; nothing was written";
    }
    (text, if error.kind() == ErrorKind::Usage { 2 } else { 1 })
}

/// Refuses flags that do not go together.
fn usage<T>(text: &str) -> anyhow::Result<T> {
    Err(crate::Error::new(ErrorKind::Usage, text).into())
}
