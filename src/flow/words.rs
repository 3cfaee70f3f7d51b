//! Words in arguments, environments and script lines that could name a file.

use itertools::Either;

/// The parts of one argument that could be paths, each with whether it is marked as an output.
/// `previous` is the argument before it.
pub fn paths_in<'a>(argument: &'a str, previous: &str) -> impl Iterator<Item = (&'a str, bool)> {
    let mut output_next = marks_output(previous);
    if !argument.bytes().any(|byte| is_separator(byte.into())) {
        return Either::Left(
            could_be_path(argument)
                .then_some((argument, output_next))
                .into_iter(),
        );
    }
    // A URL holds colons and may hold equals signs; only a flag before it is split off.
    let url_start = argument.find("://").map_or(argument.len(), |colon| {
        let is_scheme = |c: char| c.is_ascii_alphanumeric() || c == '+';
        argument[..colon].trim_end_matches(is_scheme).len()
    });
    let (plain, url) = argument.split_at(url_start);
    let (url, rest) = url.split_once([' ', ',', ';']).unwrap_or((url, ""));
    let split = |text: &'a str| text.split_inclusive(is_separator);
    let pieces = split(plain).chain([url]).chain(split(rest));
    Either::Right(pieces.filter_map(move |piece| {
        let word = piece.trim_end_matches(is_separator);
        let is_output = output_next;
        if piece.ends_with('>') || !word.is_empty() {
            output_next = piece.ends_with('>') || marks_output(word);
        }
        could_be_path(word).then_some((word, is_output))
    }))
}

fn is_separator(c: char) -> bool {
    matches!(
        c,
        ' ' | '\t' | '=' | ':' | ',' | ';' | '<' | '>' | '|' | '&' | '"' | '\'' | '(' | ')'
    )
}

fn marks_output(word: &str) -> bool {
    let flag = word.trim_start_matches('-');
    let is_flag = flag.len() < word.len();
    let starts = |prefix: &str| {
        flag.get(..prefix.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    word == ">" || word == "of" || is_flag && (flag == "o" || starts("out") || starts("dest"))
}

fn could_be_path(word: &str) -> bool {
    !word.starts_with(['-', '$']) && word.chars().any(char::is_alphabetic) && word.len() < 4096
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(argument: &str, previous: &str, expected: &[(&str, bool)]) {
        assert_eq!(paths_in(argument, previous).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn paths_are_found_inside_flags_lists_and_shell_text() {
        check(
            "--in=a.txt,b.txt",
            "",
            &[("a.txt", false), ("b.txt", false)],
        );
        check("--output=c.h5", "", &[("c.h5", true)]);
        check("c.h5", "-o", &[("c.h5", true)]);
        check("0.tmp:1000", "--", &[("0.tmp", false)]);
        check(
            "wc <a > b",
            "-c",
            &[("wc", false), ("a", false), ("b", true)],
        );
        check("--from=s3://b/k?v=1", "", &[("s3://b/k?v=1", false)]);
        check("12.5", "", &[]);
    }
}
