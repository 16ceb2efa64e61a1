//! The `bloomrange` command.

#![forbid(unsafe_code)]

mod args;
mod commands;
mod record_json;
mod server;
mod show;

use std::process::ExitCode;

use clap::Parser;
use clap::error::{ContextKind, ContextValue};

use args::{Cli, Command};

fn main() -> ExitCode {
    let Cli {
        command,
        connection,
    } = Cli::try_parse().unwrap_or_else(|error| without_secrets(error).exit());
    let outcome = match command {
        Command::Import(import) => commands::import::run(&import, &connection),
        Command::Export { key } => commands::export::run(key.as_encoded_bytes(), &connection),
        Command::Lookup(stream) => commands::lookup::run(&stream, &connection),
        Command::Add(add) => commands::filter::add(&add, &connection),
        Command::Check(check) => commands::filter::check(&check, &connection),
        Command::Copy(copy) => commands::copy::run(&copy, &connection),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // Quietly, with the status of a process that SIGPIPE ended.
        Err(error) if error.is::<commands::OutputClosed>() => ExitCode::from(141),
        Err(error) => {
            show::message(format_args!("bloomrange: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// A usage error repeats the argument, which may be a URL in the wrong place.
fn without_secrets(mut error: clap::Error) -> clap::Error {
    use ContextKind::{InvalidArg, InvalidSubcommand, InvalidValue, Suggested};
    for kind in [InvalidArg, InvalidSubcommand, InvalidValue] {
        if let Some(ContextValue::String(text)) = error.get(kind) {
            let shown = show::argument(text);
            if shown != *text {
                error.remove(Suggested);
                error.insert(kind, ContextValue::String(shown));
            }
        }
    }
    error
}
