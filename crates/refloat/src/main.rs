//! The command line: parses arguments, calls `engine`, and prints through `output`.

mod args;
mod board;
mod changing;
mod commands;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use output::Exit;

// More threads would only add heaps: the API server is the limit.
#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    let exit = commands::run(&args::Cli::parse()).await.unwrap_or_else(|message| {
        terminal::note(&output::error(&message));
        Exit::CouldNotRun
    });
    ExitCode::from(exit as u8)
}
