//! What follows the word `queue`, once its macros are expanded.

use std::ops::Range;

use super::Text;

use super::excerpt;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Queue<'a> {
    /// An expression; empty for one.
    pub count: &'a str,
    pub variables: Vec<&'a str>,
    pub source: Option<Source>,
    pub slice: Slice,
    /// `from table(...)`: the options.
    pub table: Option<&'a str>,
    /// Items, patterns or a file's name, without parentheses.
    pub list: &'a str,
    pub parenthesized: bool,
    /// The list goes on in the following lines.
    pub open: bool,
    /// Where `in`, `from` or `matching` is, and where the list starts.
    pub keyword: Range<usize>,
    pub list_start: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    In,
    From,
    Matching { files: bool, dirs: bool },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Slice {
    start: Option<i64>,
    end: Option<i64>,
    step: Option<i64>,
}

impl Slice {
    pub fn indices(self, length: usize) -> impl Iterator<Item = usize> {
        let place = |at: i64| {
            (if at < 0 { at + length as i64 } else { at }).clamp(0, length as i64) as usize
        };
        (self.start.map_or(0, place)..self.end.map_or(length, place))
            .step_by(self.step.unwrap_or(1) as usize)
    }

    /// Whether it counts back past the first item.
    pub fn starts_before(self, length: usize) -> bool {
        self.start.is_some_and(|start| start + (length as i64) < 0)
    }

    fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split(':').map(str::trim_ascii_start);
        let mut part = || match parts.next() {
            None | Some("") => Some(None),
            Some(number) => number.parse::<i32>().ok().map(|number| Some(number.into())),
        };
        let slice = Self {
            start: part()?,
            end: part()?,
            step: part()?,
        };
        (parts.next().is_none() && slice.step.is_none_or(|step| step > 0)).then_some(slice)
    }
}

pub fn leaves_list_open(arguments: &str) -> bool {
    // A macro in the slice or among the patterns does not matter to where the list ends.
    arguments.ends_with('(')
        || arguments.contains('(') && Queue::parse(arguments).is_ok_and(|queue| queue.open)
}

/// Items of an `in` list, and patterns.
pub fn split_list(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ' ', '\t', '\r', '\n'])
        .filter(|item| !item.is_empty())
}

impl<'a> Queue<'a> {
    /// The text of the items: what stands in the statement, and the `lines` that followed it.
    pub fn written<'b>(&'b self, lines: &'b [Text]) -> impl Iterator<Item = &'b str> + Clone {
        let own = Some(self.list).filter(|list| !list.is_empty());
        own.into_iter().chain(lines.iter().map(Text::as_str))
    }

    pub fn parse(text: &'a str) -> Result<Self, String> {
        let text = text.trim_ascii_end();
        let Some((keyword, mut source)) = find_keyword(text) else {
            return Ok(Self {
                count: text.trim_ascii(),
                ..Self::default()
            });
        };
        let (count, variables) = split_head(&text[..keyword.start]);
        let mut queue = Self {
            count,
            variables: split_list(variables).collect(),
            keyword,
            ..Self::default()
        };
        let mut rest = text[queue.keyword.end..].trim_ascii_start();
        loop {
            let length = rest.find([' ', '\t', '(']).unwrap_or(0);
            let (word, mut after) = rest.split_at(length);
            match (word.to_ascii_lowercase().as_str(), source) {
                (
                    kind @ ("files" | "dirs" | "any"),
                    Source::Matching {
                        files: true,
                        dirs: true,
                    },
                ) => {
                    source = Source::Matching {
                        files: kind != "dirs",
                        dirs: kind != "files",
                    };
                }
                ("table", Source::From) => {
                    let options = after
                        .strip_prefix('(')
                        .and_then(|options| options.split_once(')'));
                    let (options, beyond) = options.unwrap_or(("", after));
                    (queue.table, after) = (Some(options), beyond);
                }
                ("files" | "dirs" | "any" | "table", _) => {
                    return Err(format!("`{word}` cannot stand here"));
                }
                _ if word.starts_with('[') => {
                    let parts = rest[1..].split_once(']');
                    let parsed =
                        parts.and_then(|(slice, beyond)| Some((Slice::parse(slice)?, beyond)));
                    (queue.slice, after) = parsed.ok_or_else(|| {
                        format!(
                            "`{}` is no slice of the form [start:end:step]",
                            excerpt(word)
                        )
                    })?;
                }
                _ => break,
            }
            rest = after.trim_ascii_start();
        }
        (queue.source, queue.list, queue.list_start) =
            (Some(source), rest, text.len() - rest.len());
        if let Some(inner) = rest.strip_prefix('(') {
            (queue.parenthesized, queue.open) = (true, !inner.ends_with(')'));
            queue.list = inner.strip_suffix(')').unwrap_or(inner).trim_ascii();
        }
        Ok(queue)
    }
}

fn find_keyword(text: &str) -> Option<(Range<usize>, Source)> {
    let mut start = 0;
    for (end, _) in text.match_indices([' ', '\t', '(']) {
        let is = |keyword: &str| text[start..end].eq_ignore_ascii_case(keyword);
        match () {
            () if is("in") => return Some((start..end, Source::In)),
            () if is("from") => return Some((start..end, Source::From)),
            () if is("matching") => {
                return Some((
                    start..end,
                    Source::Matching {
                        files: true,
                        dirs: true,
                    },
                ));
            }
            () => start = end + 1,
        }
    }
    None
}

/// Parts the count from the variables, from the right: digits are in a name only after a letter.
fn split_head(head: &str) -> (&str, &str) {
    let bytes = head.as_bytes();
    let mut start = bytes.len();
    loop {
        let digits = bytes[..start]
            .iter()
            .rev()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        match bytes[..start - digits].last() {
            Some(byte) if byte.is_ascii_alphabetic() || digits == 0 && b" \t,_.".contains(byte) => {
                start -= digits + 1
            }
            _ => return (head[..start].trim_ascii(), &head[start..]),
        }
    }
}

/// One item's values for `columns` variables. The last takes what remains.
pub fn split_item(item: &str, columns: usize, blanks_separate: bool) -> impl Iterator<Item = &str> {
    let separators: &[char] = match item.contains('\x1f') {
        true => &['\x1f'],
        false if blanks_separate => &[',', ' ', '\t'],
        false => &[','],
    };
    let mut rest = Some(item);
    (1..=columns).map_while(move |column| {
        let text = rest.take()?.trim_ascii();
        let parts = text.split_once(separators).filter(|_| column < columns);
        rest = parts.map(|(_, after)| after);
        Some(parts.map_or(text, |(value, _)| value.trim_ascii_end()))
    })
}
