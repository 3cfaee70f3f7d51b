//! The options of `condor_submit_dag`, which `submit` takes among its own and passes on.

use std::ffi::{OsStr, OsString};

use clap::CommandFactory;

use crate::condor::DagOptions;

/// In the order in which an abbreviation picks them, each with whether it takes a value.
const OPTIONS: &[(&str, bool)] = &[
    ("append", true),
    ("addtoenv", true),
    ("allowversionmismatch", false),
    ("alwaysrunpost", false),
    ("autorescue", true),
    ("batch-name", true),
    ("batch_name", true),
    ("batch-id", true),
    ("config", true),
    ("csdversion", true),
    ("dagman", true),
    ("debug", true),
    ("do_recurse", false),
    ("dont_suppress_notification", false),
    ("dontalwaysrunpost", false),
    ("dorecovery", false),
    ("dorescuefrom", true),
    ("dumprescue", false),
    ("force", false),
    ("help", false),
    ("import_env", false),
    ("include_env", true),
    ("insert_env", true),
    ("insert_sub_file", true),
    ("load_save", true),
    ("lockfile", true),
    ("maxhold", true),
    ("maxidle", true),
    ("maxjobs", true),
    ("maxpost", true),
    ("maxpre", true),
    ("no_submit", false),
    ("no_recurse", false),
    ("notification", true),
    ("outfile_dir", true),
    ("priority", true),
    ("remote", true),
    ("rescuefile", true),
    ("schedd-address-file", true),
    ("schedd-daemon-ad-file", true),
    ("submitmethod", true),
    ("suppress_notification", false),
    ("terse", false),
    ("update_submit", false),
    ("usedagdir", false),
    ("verbose", false),
    ("valgrind", false),
    ("version", false),
];

fn look_up(word: &OsString) -> Option<(&'static str, bool)> {
    let name = word
        .to_str()?
        .strip_prefix('-')?
        .trim_start_matches('-')
        .to_ascii_lowercase();
    OPTIONS
        .iter()
        .copied()
        .find(|(known, _)| known.starts_with(&name))
}

/// Moves HTCondor's options behind `--`, where clap leaves them alone. The other commands get
/// `-usedagdir` in the spelling that users know.
pub fn set_apart(words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let words: Vec<OsString> = words.collect();
    if words.get(1).is_none_or(|command| command != "submit") {
        let is_hook = words.get(1).is_some_and(|command| command == "hook");
        let respell = |word: OsString| {
            if !is_hook && word.eq_ignore_ascii_case("-usedagdir") {
                "--usedagdir".into()
            } else {
                word
            }
        };
        return words.into_iter().map(respell).collect();
    }
    let command = super::Cli::command();
    let own: Vec<_> = command
        .find_subcommand("submit")
        .into_iter()
        .flat_map(|submit| submit.get_arguments())
        .collect();
    let (mut ours, mut theirs, mut words) = (Vec::new(), Vec::new(), words.into_iter());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let long = text.strip_prefix("--");
        let own = own
            .iter()
            .find(|option| long.is_some() && option.get_long() == long);
        let is_ours = !text.starts_with('-')
            || own.is_some()
            || ["-h", "--help"].contains(&text.as_str())
            || long.is_some() && look_up(&word).is_none();
        let takes_value = match own {
            Some(option) => option.get_action().takes_values(),
            None => !is_ours && look_up(&word).is_some_and(|(_, takes_value)| takes_value),
        };
        let side = if is_ours { &mut ours } else { &mut theirs };
        if text == "--" {
            theirs.extend(words.by_ref());
        } else {
            side.push(if long.is_some() && !is_ours {
                text[1..].into()
            } else {
                word
            });
            side.extend(takes_value.then(|| words.next()).flatten());
        }
    }
    ours.into_iter()
        .chain(["--".into()])
        .chain(theirs)
        .collect()
}

/// Options as typed, each with its full name.
pub struct CondorOptions(Vec<(&'static str, OsString, Option<OsString>)>);

impl CondorOptions {
    pub fn new(words: Vec<OsString>) -> Self {
        let (mut options, mut words) = (Vec::new(), words.into_iter());
        while let Some(word) = words.next() {
            let (name, takes_value) = look_up(&word).unwrap_or(("", false));
            options.push((name, word, takes_value.then(|| words.next()).flatten()));
        }
        Self(options)
    }

    pub fn set(&mut self, name: &'static str, value: Option<OsString>) {
        self.0.retain(|(known, ..)| *known != name);
        self.0.push((name, format!("-{name}").into(), value));
    }

    pub fn words(&self) -> impl Iterator<Item = &OsString> {
        self.0
            .iter()
            .flat_map(|(_, word, value)| [word].into_iter().chain(value))
    }
}

impl DagOptions for CondorOptions {
    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(known, ..)| *known == name)
    }

    fn value(&self, name: &str) -> Option<&OsStr> {
        let (.., value) = self.0.iter().rfind(|(known, ..)| *known == name)?;
        value.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_of_both_kinds_may_stand_anywhere() {
        let typed = "x submit -f --temporary -a.tmp -Priority -5 a.dag --force -batch-n b.dag --config c -config d e.dag";
        let expected = "x submit --temporary -a.tmp a.dag --config c e.dag -- -f -Priority -5 -force -batch-n b.dag -config d";
        assert_eq!(
            set_apart(typed.split(' ').map(OsString::from)),
            expected.split(' ').collect::<Vec<_>>()
        );
    }
}
