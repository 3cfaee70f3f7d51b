//! The commands that set something on one node or on ALL_NODES.

use std::ops::RangeInclusive;

use super::lexer::{Lexer, Parsed};
use super::{Command, Keyword, Var, vars};
use crate::syntax::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScriptKind {
    Pre,
    Post,
    Hold,
}

impl ScriptKind {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Pre => "PRE",
            Self::Post => "POST",
            Self::Hold => "HOLD",
        }
    }
}

#[derive(Debug)]
pub enum Setting {
    Vars(Vec<Var>),
    Script {
        kind: ScriptKind,
        words: Vec<Text>,
        defer: Option<(i32, u32)>,
        debug: Option<(Text, Text)>,
    },
    Retry {
        count: u32,
        unless_exit: Option<i32>,
    },
    Abort {
        on: i32,
        returning: Option<i32>,
    },
    PreSkip(i32),
    Priority(i32),
    Category(Text),
    Tolerance(Text),
}

const ANY: RangeInclusive<i32> = i32::MIN..=i32::MAX;
const COUNT: RangeInclusive<i32> = 0..=i32::MAX;
const STATUS: RangeInclusive<i32> = 0..=255;

pub(super) fn parse<'a>(keyword: Keyword, words: &mut Lexer<'a>) -> Parsed<Command<'a>> {
    if keyword == Keyword::Script {
        return script(words);
    }
    let node = words.word("the node")?;
    let setting = match keyword {
        Keyword::Vars => Setting::Vars(vars::parse(words)?),
        Keyword::Retry => Setting::Retry {
            count: words.number("the number of retries", COUNT)? as u32,
            unless_exit: option(words, "UNLESS-EXIT", ANY)?,
        },
        Keyword::AbortDagOn => Setting::Abort {
            on: words.number("the exit status", ANY)?,
            returning: option(words, "RETURN", STATUS)?,
        },
        Keyword::PreSkip => Setting::PreSkip(words.number("the exit status", STATUS)?),
        Keyword::Priority => Setting::Priority(words.number("the priority", ANY)?),
        Keyword::Category => Setting::Category(words.word("the category")?.text.into()),
        _ => {
            let text = words.rest().into();
            words.number("the tolerance", COUNT)?;
            words.eat("%");
            let _ = words.eat("FAIL-FAST") || words.eat("WAIT");
            Setting::Tolerance(text)
        }
    };
    // The older parser stops reading after the option.
    let has_option = matches!(
        setting,
        Setting::Retry {
            unless_exit: Some(_),
            ..
        } | Setting::Abort {
            returning: Some(_),
            ..
        }
    );
    if words.dialect.newer_parser || !has_option {
        words.end()?;
    }
    Ok(Command::Set { node, setting })
}

fn option(words: &mut Lexer, keyword: &str, range: RangeInclusive<i32>) -> Parsed<Option<i32>> {
    words
        .eat(keyword)
        .then(|| words.number(&format!("the status after {keyword}"), range))
        .transpose()
}

fn script<'a>(words: &mut Lexer<'a>) -> Parsed<Command<'a>> {
    let (mut defer, mut debug) = (None, None);
    let kind = loop {
        if words.eat("PRE") {
            break ScriptKind::Pre;
        } else if words.eat("POST") {
            break ScriptKind::Post;
        } else if words.eat("HOLD") {
            break ScriptKind::Hold;
        } else if (words.dialect.newer_parser || debug.is_none()) && words.eat("DEFER") {
            let status = words.number("the status after DEFER", ANY)?;
            defer = Some((
                status,
                words.number("the time to defer", ANY)?.max(0) as u32,
            ));
        } else if words.eat("DEBUG") {
            let file = words.word("the file after DEBUG")?.text.into();
            let stream = ["STDOUT", "STDERR", "ALL"]
                .into_iter()
                .find(|stream| words.eat(stream));
            debug = Some((
                file,
                stream
                    .ok_or_else(|| words.missing("STDOUT, STDERR or ALL"))?
                    .into(),
            ));
        } else {
            return Err(words.missing("PRE, POST or HOLD"));
        }
    };
    let node = words.word("the node")?;
    let command: Vec<Text> = words
        .rest()
        .split_ascii_whitespace()
        .map(Text::new)
        .collect();
    if command.is_empty() {
        return Err(words.missing("the program"));
    }
    Ok(Command::Set {
        node,
        setting: Setting::Script {
            kind,
            words: command,
            defer,
            debug,
        },
    })
}
