//! Shell text in which the user's text stays text.

use std::fmt::{Display, Write};

use crate::syntax::Text;
use crate::workflow::CLUSTER;

/// One word that means `text`, with the job's cluster number filled in.
pub fn word(text: &str) -> String {
    if text.is_empty() {
        return "''".into();
    }
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:,+@%".contains(c);
    let pieces = text
        .split(CLUSTER)
        .map(|piece| match piece.chars().all(is_plain) {
            true => piece.to_owned(),
            false => format!("'{}'", piece.replace('\'', "'\\''")),
        });
    pieces.collect::<Vec<_>>().join("\"$cluster\"")
}

/// A path under the directory in a variable.
pub fn under(variable: &str, path: &str) -> String {
    format!("\"${variable}\"/{}", word(path))
}

/// Characters that can stand between a path and the rest of an argument.
pub fn is_separator(c: char) -> bool {
    c.is_whitespace() || "=:,;\"'".contains(c)
}

/// Where `text` names `path` or something under it.
pub fn find_path(text: &str, path: &str) -> Option<usize> {
    let starts = text.match_indices(path).map(|(start, _)| start);
    starts.into_iter().find(|&start| {
        let before = text[..start]
            .rsplit(is_separator)
            .next()
            .unwrap_or_default();
        // A compiler's -I/path counts.
        let is_flag = path.starts_with('/') && before.len() == 2 && before.starts_with('-');
        (before.is_empty() || is_flag)
            && text[start + path.len()..]
                .chars()
                .next()
                .is_none_or(|c| c == '/' || is_separator(c))
    })
}

/// Like [`word`], with each path replaced by the shell word that goes with it.
pub fn word_with(mut text: &str, replacements: &[(Text, String)]) -> String {
    let mut result = String::new();
    loop {
        let found = replacements
            .iter()
            .filter_map(|(path, shell)| Some((find_path(text, path)?, path.len(), shell)));
        let Some((start, length, shell)) =
            found.min_by_key(|&(start, length, _)| (start, std::cmp::Reverse(length)))
        else {
            return result + &word(text);
        };
        result = result + &word(&text[..start]) + shell;
        text = &text[start + length..];
    }
}

/// The body of a shell function.
#[derive(Default)]
pub struct Lines(String);

impl Lines {
    pub fn add(&mut self, line: impl Display) {
        let _ = writeln!(self.0, "  {line}");
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn append(&mut self, other: &Self) {
        self.0 += &other.0;
    }

    pub fn function(&self, name: impl Display) -> String {
        match self.is_empty() {
            true => format!("{name}() {{ :; }}\n"),
            false => format!("{name}() {{\n{}}}\n", self.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 40, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn the_shell_reads_back_any_text(text in "[ -~\n\té]{0,40}") {
            let script = format!("printf %s {}", word(&text));
            let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), text);
        }
    }

    #[test]
    fn only_whole_paths_are_replaced() {
        let replacements = [("/s/env".into(), "$T".to_owned())];
        for (text, expected) in [
            ("/s/env/bin:/s/env", "''$T/bin:$T''"),
            ("-I/s/env/include", "-I$T/include"),
            ("/s/env2:/x/s/env", "/s/env2:/x/s/env"),
        ] {
            assert_eq!(word_with(text, &replacements), expected);
        }
    }
}
