//! `refloat sweep`: reads an AWS account, lets `leftovers` decide, and carries the steps out.

mod aws;
mod files;
mod removal;
mod run;
mod terminal;
mod text;

use std::process::ExitCode;

use clap::Parser;
use output::Exit;

/// The unoptimised SDK has very large futures.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    let cli = sweep_args::Cli::parse();
    let work = move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(|error| error.to_string())?.block_on(run::run(&cli))
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map_err(|error| error.to_string());
    let ending = thread.and_then(|thread| thread.join().unwrap_or(Err("it broke off; run it again to go on".into())));
    let exit = ending.unwrap_or_else(|message| {
        terminal::note(&output::error(&message));
        Exit::CouldNotRun
    });
    ExitCode::from(exit as u8)
}
