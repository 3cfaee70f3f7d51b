//! The `generate` command: manuals, completions and the schema, from their definitions.

mod settings_page;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Command, CommandFactory};
use clap_complete::{Generator, Shell};
use miette::miette;

use super::{Cli, Outcome};
use crate::settings::Settings;

const EXAMPLES: &str = "\
Examples:
  condor-locality generate man submit | man -l -
  condor-locality generate man locality.yaml | man -l -
  source <(condor-locality generate completions bash)
  condor-locality generate schema > locality.schema.json";

const PROGRAM: &str = env!("CARGO_PKG_NAME");
const SOURCE: &str = concat!(env!("CARGO_PKG_NAME"), " ", env!("CARGO_PKG_VERSION"));

/// Print a man page, shell completions or the settings' JSON Schema
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(clap::Subcommand)]
enum What {
    /// Print a man page
    Man {
        /// A command, or locality.yaml
        #[arg(default_value = PROGRAM)]
        page: String,
    },
    /// Print completions for a shell
    Completions {
        /// The shell that will read them
        shell: Shell,
    },
    /// Print the JSON Schema of locality.yaml
    Schema,
    /// Write all of these into man/, completions/ and schema/
    Files {
        /// Where to put those three directories
        directory: PathBuf,
    },
}

pub fn run(args: Args) -> Outcome {
    let text = match args.what {
        What::Man { page } => man_page(&page)?,
        What::Completions { shell } => completions(shell),
        What::Schema => schema(),
        What::Files { directory } => {
            write_files(&directory)?;
            Vec::new()
        }
    };
    io::stdout().write_all(&text)?;
    Ok(ExitCode::SUCCESS)
}

struct Page {
    /// What `generate man` calls it.
    topic: String,
    file_name: String,
    text: Vec<u8>,
}

fn man_page(topic: &str) -> miette::Result<Vec<u8>> {
    let pages = man_pages();
    match pages.iter().find(|page| page.topic == topic) {
        Some(page) => Ok(page.text.clone()),
        None => {
            let topics: Vec<_> = pages.into_iter().map(|page| page.topic).collect();
            let help = format!("the pages are {}", topics.join(", "));
            Err(miette!(help = help, "there is no man page for `{topic}`"))
        }
    }
}

fn man_pages() -> Vec<Page> {
    let mut program = public_commands().disable_help_subcommand(true);
    program.build();
    // The walk is only as deep as the command table.
    let mut pending = vec![(PROGRAM.to_owned(), &program)];
    let mut pages = Vec::new();
    while let Some((topic, command)) = pending.pop() {
        for inner in command
            .get_subcommands()
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            let name = inner
                .get_display_name()
                .expect("building names every command");
            pending.push((name[PROGRAM.len() + 1..].to_owned(), inner));
        }
        let man = clap_mangen::Man::new(command.clone()).source(SOURCE);
        let mut text = Vec::new();
        man.render(&mut text).expect("writing to memory succeeds");
        pages.push(Page {
            topic,
            file_name: man.get_filename(),
            text: set_examples_apart(&text),
        });
    }
    pages.push(Page {
        topic: "locality.yaml".into(),
        file_name: "locality.yaml.5".into(),
        text: settings_page::render(&schemars::schema_for!(Settings), SOURCE).into(),
    });
    pages
}

/// clap_mangen calls the text after the options EXTRA; ours is always examples.
fn set_examples_apart(page: &[u8]) -> Vec<u8> {
    String::from_utf8_lossy(page)
        .replace(".SH EXTRA\nExamples:\n", ".SH EXAMPLES\n.nf\n")
        .into()
}

/// Completions would offer even a hidden command.
fn public_commands() -> Command {
    let all = Cli::command();
    let public = all
        .get_subcommands()
        .filter(|command| !command.is_hide_set());
    Command::new(PROGRAM)
        .version(env!("CARGO_PKG_VERSION"))
        .about(all.get_about().cloned().unwrap_or_default())
        .after_help(all.get_after_help().cloned().unwrap_or_default())
        .args(all.get_arguments())
        .subcommand_required(true)
        .subcommands(public)
}

fn completions(shell: Shell) -> Vec<u8> {
    let mut text = Vec::new();
    clap_complete::generate(shell, &mut public_commands(), PROGRAM, &mut text);
    text
}

fn schema() -> Vec<u8> {
    format!("{:#}\n", schemars::schema_for!(Settings).as_value()).into()
}

fn write_files(directory: &Path) -> io::Result<()> {
    let write = |folder: &str, name: &str, text: &[u8]| {
        fs_err::create_dir_all(directory.join(folder))?;
        fs_err::write(directory.join(folder).join(name), text)
    };
    for page in man_pages() {
        write("man", &page.file_name, &page.text)?;
    }
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        write(
            "completions",
            &shell.file_name(PROGRAM),
            &completions(shell),
        )?;
    }
    write("schema", "locality.schema.json", &schema())
}
