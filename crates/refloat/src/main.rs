//! The command line: parses arguments, calls `engine`, and prints through `output`.

mod args;
mod board;
mod commands;
mod console;
mod manual;
mod terminal;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use output::Exit;

/// As a plugin it is called `oc-refloat`, and typed as `oc refloat`.
fn arguments() -> impl Iterator<Item = OsString> {
    let mut given = std::env::args_os();
    let called = given.next().unwrap_or_default().to_string_lossy().replace("-refloat", " refloat");
    std::iter::once(called.into()).chain(given)
}

/// The HTTP clients take the provider of the process, and rustls chooses none when the AWS SDK has brought a second.
fn choose_cryptography() {
    #[expect(deprecated, reason = "ring is the provider that kube brings")]
    let provider = rustls::crypto::ring::default_provider();
    _ = provider.install_default();
}

fn main() -> ExitCode {
    choose_cryptography();
    // More threads would only add heaps: the API server is the limit.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let ending = runtime.map_err(|error| error.to_string()).and_then(|runtime| {
        let ending = runtime.block_on(commands::run(&args::Cli::parse_from(arguments())));
        // A read of standard input cannot be cancelled, and is not waited for.
        runtime.shutdown_background();
        ending
    });
    let exit = ending.unwrap_or_else(|message| {
        terminal::note(&output::error(&message));
        Exit::CouldNotRun
    });
    ExitCode::from(exit as u8)
}
