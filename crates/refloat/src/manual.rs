//! Completions, manual pages and the reference, all from the one definition of the command line.

use std::path::Path;

use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;

use crate::args::Cli;

/// `refloat` hands the arguments of `sweep` on unread, so here that program's own stand in their place.
fn commands() -> Command {
    let sweep = |ours: Command| {
        let theirs = sweep_args::Cli::command();
        let (about, after) = (ours.get_about().cloned(), theirs.get_after_help().cloned());
        let whole = Command::new("sweep").args(theirs.get_arguments());
        whole.about(about.unwrap_or_default()).after_help(after.unwrap_or_default())
    };
    Cli::command().mut_subcommand("sweep", sweep).disable_help_subcommand(true)
}

pub(crate) fn completion(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut commands(), "refloat", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

pub(crate) fn write_pages(folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    clap_mangen::generate_to(commands(), folder)
}

pub(crate) fn markdown() -> String {
    let root = commands();
    let mut page = format!(
        "# Commands\n\nMade by `cargo xtask docs`. A flag beats its variable, which beats the [settings \
         file](settings.md).\n\n## Flags of every command\n\nOf these, `sweep` takes only `--output` and \
         `--verbose`.\n\n{}",
        table(&root)
    );
    describe_all("refloat", &root, &mut page);
    page
}

fn describe_all(path: &str, parent: &Command, page: &mut String) {
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set()) {
        let path = format!("{path} {}", command.get_name());
        if command.has_subcommands() {
            describe_all(&path, command, page);
            continue;
        }
        let about = command.get_about().map(ToString::to_string).unwrap_or_default();
        let after = command.get_after_help().map(|text| format!("\n{text}\n")).unwrap_or_default();
        page.push_str(&format!("\n## {path}\n\n{about}.\n\n{}{after}", table(command)));
    }
}

fn table(command: &Command) -> String {
    let rows: String = command.get_arguments().filter(|argument| !argument.is_hide_set()).map(row).collect();
    format!("| Argument | Meaning |\n|---|---|\n{rows}")
}

fn row(argument: &Arg) -> String {
    let takes_value = argument.get_action().takes_values();
    let named = argument.get_value_names().and_then(|names| names.first()).map(ToString::to_string);
    let value = takes_value.then(|| named.unwrap_or(argument.get_id().as_str().to_uppercase()));
    let forms = [
        argument.get_short().map(|short| format!("-{short},")),
        argument.get_long().map(|long| format!("--{long}")),
        value,
    ];
    let mut meaning = argument.get_help().map(ToString::to_string).unwrap_or_default();
    let choices: Vec<_> = argument.get_possible_values().iter().map(|choice| choice.get_name().to_owned()).collect();
    if takes_value && !choices.is_empty() {
        meaning += &format!(" [one of: {}]", choices.join(", "));
    }
    let defaults = argument.get_default_values().iter().filter(|_| takes_value);
    meaning.extend(defaults.map(|value| format!(" [default: {}]", value.display())));
    meaning.extend(argument.get_env().map(|name| format!(" [variable: `{}`]", name.display())));
    let form = forms.into_iter().flatten().collect::<Vec<_>>().join(" ");
    format!("| `{form}` | {} |\n", meaning.replace('|', "\\|"))
}
