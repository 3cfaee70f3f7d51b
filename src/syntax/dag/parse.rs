//! One DAG statement as a [`Command`].

use super::lexer::{Lexer, Parsed};
use super::{Command, Declaration, Keyword, Statement, Word, setting};
use crate::syntax::{Span, SyntaxError, excerpt, nearest};

impl Statement<'_> {
    pub fn command(&self) -> Result<Command<'_>, SyntaxError> {
        let (first, span) = self.first_word();
        let keyword = self.keyword.ok_or_else(|| unknown(first, span))?;
        let words = &mut Lexer {
            line: &self.line,
            at: first.len(),
            dialect: self.dialect,
        };
        let (spelling, version) = (keyword.spelling(), self.dialect.version);
        if version < keyword.since() {
            let since = keyword.since();
            let message = format!(
                "{spelling} needs HTCondor {}.{} or later, not {version}",
                since.0, since.1
            );
            return Err(SyntaxError::new(span, message));
        }
        if !self.dialect.newer_parser && !words.is(first, spelling) {
            return Err(SyntaxError::new(
                span,
                format!("HTCondor {version} knows this command only as {spelling}"),
            ));
        }
        self.parse(keyword, words)
            .map_err(|error| with_usage(error, keyword))
    }

    fn parse<'a>(&'a self, keyword: Keyword, words: &mut Lexer<'a>) -> Parsed<Command<'a>> {
        use Keyword::*;
        let command = match keyword {
            Job | Final | Service | Provisioner | Subdag => return self.node(keyword, words),
            Vars | Script | Retry | Priority | Category | AbortDagOn | PreSkip | Tolerance => {
                return setting::parse(keyword, words);
            }
            Parent | Weak => edges(words, keyword == Weak)?,
            SubmitDescription => {
                let name = words.word("the description's name")?;
                let inline = self
                    .inline
                    .as_deref()
                    .ok_or_else(|| words.missing("the opening `{`"))?;
                let body = inline.as_ref().map_err(Clone::clone)?.body;
                return Ok(Command::Description { name, body });
            }
            Splice => Command::Splice {
                name: words.word("the splice's name")?,
                file: words.newer_path("the DAG file")?,
                dir: words
                    .eat("DIR")
                    .then(|| words.newer_path("the directory"))
                    .transpose()?,
            },
            Include => Command::Include(words.newer_path("the DAG file")?),
            Config => Command::Config(words.newer_path("the file")?),
            Done => Command::Done(words.word("the node")?),
            SavePointFile => {
                let node = words.word("the node")?;
                words.next()?;
                Command::SavePoint(node)
            }
            MaxJobs => Command::MaxJobs {
                category: words.word("the category")?,
                limit: words.number("the limit", 0..=i32::MAX)? as u32,
            },
            Connect => Command::Connect(
                words.word("the first splice")?,
                words.word("the second splice")?,
            ),
            PinIn | PinOut => Command::Pin {
                node: words.word("the node")?,
                number: words.number("the pin", 1..=i32::MAX)? as u32,
                outward: keyword == PinOut,
            },
            Reject => Command::Reject,
            Dot | NodeStatusFile | JobstateLog | SetJobAttr | Env => {
                return other(keyword, words);
            }
        };
        words.end().map(|()| command)
    }

    fn node<'a>(&'a self, keyword: Keyword, words: &mut Lexer<'a>) -> Parsed<Command<'a>> {
        let external = if keyword == Keyword::Subdag {
            words.expect("EXTERNAL")
        } else {
            Ok(())
        };
        let name = words.word("the node's name")?;
        let mut node = Declaration {
            name,
            description: None,
            inline: None,
            dir: None,
            noop: false,
            done: false,
            fault: None,
        };
        let parsed = external.and_then(|()| self.after_name(keyword, &mut node, words));
        node.fault = parsed.err().map(|error| with_usage(error, keyword));
        Ok(Command::Node(node))
    }

    fn after_name<'a>(
        &'a self,
        keyword: Keyword,
        node: &mut Declaration<'a>,
        words: &mut Lexer<'a>,
    ) -> Parsed<()> {
        let description = words.path(if keyword == Keyword::Subdag {
            "the DAG file"
        } else {
            "the submit file"
        })?;
        if let Some(inline) = self.inline.as_deref() {
            let inline = inline.as_ref().map_err(Clone::clone)?;
            node.inline = Some(inline.body);
            // The older parser reads options after the opening brace, the newer after the closing.
            if self.dialect.newer_parser {
                (words.line, words.at) = (&inline.closing_line, inline.closer_length);
            }
        } else {
            node.description = Some(description);
        }
        while !words.rest().is_empty() {
            let before = words.at;
            if words.eat("DIR") {
                node.dir = Some(words.path("the directory")?);
            }
            node.noop |= words.eat("NOOP");
            node.done |= words.eat("DONE");
            if words.at == before || !self.dialect.newer_parser {
                break;
            }
        }
        words.end()
    }
}

fn with_usage(mut error: SyntaxError, keyword: Keyword) -> SyntaxError {
    error.help.get_or_insert_with(|| keyword.usage());
    error
}

fn unknown(word: &str, span: Span) -> SyntaxError {
    let error = SyntaxError::new(span, format!("`{}` is not a DAG command", excerpt(word)));
    if word.starts_with("//") {
        return error.with_help("start the comment with `#`; `//` needs HTCondor 25.6 or later");
    }
    let synonym = word.eq_ignore_ascii_case("NODE").then_some("JOB");
    match synonym.or_else(|| nearest(word, Keyword::spellings())) {
        Some(near) => error.with_help(format!("did you mean {near}?")),
        None => error,
    }
}

fn edges<'a>(words: &mut Lexer<'a>, weak: bool) -> Parsed<Command<'a>> {
    if weak {
        words.expect("PARENT")?;
    }
    let (mut names, mut parents) = (Vec::<Word>::new(), None);
    while let Some(word) = words.next()? {
        if word.text.eq_ignore_ascii_case("CHILD")
            && (parents.is_none() || words.dialect.newer_parser)
        {
            parents.get_or_insert(names.len());
        } else {
            names.push(word);
        }
    }
    match parents {
        None => Err(words.missing("the word CHILD")),
        Some(0) => Err(words.missing("the parent")),
        Some(parents) if parents == names.len() => Err(words.missing("the child")),
        Some(parents) => Ok(Command::Edges {
            names,
            parents,
            weak,
        }),
    }
}

fn other<'a>(keyword: Keyword, words: &mut Lexer<'a>) -> Parsed<Command<'a>> {
    if keyword == Keyword::Env && !words.eat("GET") && !words.eat("SET") {
        return Err(words.missing("GET or SET"));
    }
    if matches!(keyword, Keyword::Env | Keyword::SetJobAttr) {
        return if words.rest().is_empty() {
            Err(words.missing("the name"))
        } else {
            Ok(Command::Other)
        };
    }
    let file = words.newer_path("the file")?;
    while !words.rest().is_empty() {
        match keyword {
            Keyword::Dot if words.eat("INCLUDE") => drop(words.word("the header file")?),
            Keyword::Dot
                if ["UPDATE", "DONT-UPDATE", "OVERWRITE", "DONT-OVERWRITE"]
                    .iter()
                    .any(|option| words.eat(option)) => {}
            Keyword::Dot if !words.dialect.newer_parser => drop(words.next()?),
            Keyword::NodeStatusFile if words.eat("ALWAYS-UPDATE") => {}
            Keyword::NodeStatusFile => {
                words.number("the time between updates", i32::MIN..=i32::MAX)?;
            }
            _ => break,
        }
    }
    words.end().map(|()| match keyword {
        Keyword::Dot => Command::Other,
        _ => Command::Record(file),
    })
}
