//! The `bloomrange` command.

#![forbid(unsafe_code)]

mod args;
mod commands;
mod filter;
mod formats;
mod output;
mod server;
mod stream;
mod survey;
mod table;

use std::process::ExitCode;

use bloomrange_import::show::argument;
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
        Command::Export(export) => commands::export::run(&export, &connection),
        Command::Lookup(lookup) => commands::lookup::run(&lookup, &connection),
        Command::Add(add) => commands::add::run(&add, &connection),
        Command::Check(check) => commands::check::run(&check, &connection),
        Command::Copy(copy) => commands::copy::run(&copy, &connection),
        Command::Status(status) => commands::status::run(&status, &connection),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // Quietly, with the status of a process that SIGPIPE ended.
        Err(error) if error.is::<output::OutputClosed>() => ExitCode::from(141),
        Err(error) => {
            output::message(format_args!("bloomrange: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// A usage error repeats the argument, which may be a URL in the wrong place.
fn without_secrets(mut error: clap::Error) -> clap::Error {
    use ContextKind::{InvalidArg, InvalidSubcommand, InvalidValue, Suggested};
    for kind in [InvalidArg, InvalidSubcommand, InvalidValue] {
        if let Some(ContextValue::String(text)) = error.get(kind) {
            let shown = argument(text);
            if shown != *text {
                error.remove(Suggested);
                error.insert(kind, ContextValue::String(shown));
            }
        }
    }
    error
}
