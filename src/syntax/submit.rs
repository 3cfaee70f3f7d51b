//! The statements of a submit description, with macros as written.

use compact_str::format_compact;

use super::lines::{Joining, Line, Lines};
use super::{Span, SyntaxError, Text, Version, excerpt, nearest, queue};

#[derive(Clone, Debug)]
pub struct Submit {
    pub statements: Vec<Statement>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// `+Name` is given as `MY.Name`. With `+=`, `joiner` goes between the old value and this.
    Assign {
        name: Text,
        value: Text,
        joiner: Option<Text>,
    },
    If(Text),
    Elif(Text),
    Else,
    Endif,
    Include {
        file: Text,
        optional: bool,
        runs_command: bool,
    },
    /// `use category : template`, whose text is in the access point's configuration.
    Use(Text),
    /// `error : message`.
    Error(Text),
    Warning,
    /// `lines` are those up to the `)` of a list that the statement leaves open.
    Queue {
        arguments: Text,
        lines: Vec<Text>,
    },
    /// An error only where the conditions let it be reached.
    Invalid(Box<SyntaxError>),
}

impl Statement {
    /// The name that it assigns to, and its own place.
    pub fn assignment(&self) -> Option<(Text, Span)> {
        match &self.kind {
            Kind::Assign { name, .. } => Some((name.clone(), self.span)),
            _ => None,
        }
    }
}

impl Submit {
    /// Reads `part` of `file`, which is the whole text of its source.
    pub fn parse(file: &str, part: Span, joining: Joining, version: Version) -> Self {
        let mut lines = Lines::new(file, part, joining);
        let mut statements = Vec::new();
        while let Some(line) = lines.next() {
            let mut span = line.span;
            let mut parser = Parser {
                file,
                lines: &mut lines,
                span: &mut span,
                joining,
                version,
            };
            let kind = parser
                .statement(&line)
                .unwrap_or_else(|error| Kind::Invalid(Box::new(error)));
            statements.push(Statement { kind, span });
        }
        Self {
            statements,
            span: part,
        }
    }
}

struct Parser<'a, 'b> {
    file: &'a str,
    lines: &'b mut Lines<'a>,
    /// Grows when the statement takes more lines.
    span: &'b mut Span,
    joining: Joining,
    version: Version,
}

impl Parser<'_, '_> {
    fn statement(&mut self, line: &Line) -> Result<Kind, SyntaxError> {
        let text = line.text.trim_ascii();
        let ends_name = |byte: u8| byte.is_ascii_whitespace() || byte == b'=' || byte == b':';
        let (name, after) = text.split_at(text.bytes().position(ends_name).unwrap_or(text.len()));
        let rest = after.trim_ascii_start();
        let is = |keyword: &str| name.eq_ignore_ascii_case(keyword);
        if is("queue") || !after.starts_with(['=', ':']) {
            match () {
                () if is("if") => return Ok(Kind::If(rest.into())),
                () if is("elif") => return Ok(Kind::Elif(rest.into())),
                () if is("else") => return Ok(Kind::Else),
                () if is("endif") => return Ok(Kind::Endif),
                () if is("queue") || is("iterate") && !rest.starts_with('=') => {
                    return self.queue(rest);
                }
                () => {}
            }
        }
        if let Some(value) = rest.strip_prefix('=') {
            let value = value.trim_ascii_start();
            let (name, value) = match name.split_at_checked(1) {
                Some(("+", attribute)) => (format_compact!("MY.{attribute}"), value),
                Some(("-", attribute)) => (format_compact!("MY.{attribute}"), ""),
                _ => (name.into(), value),
            };
            return Ok(Kind::Assign {
                name,
                value: value.into(),
                joiner: None,
            });
        }
        if let Some(tag) = rest.strip_prefix("@=") {
            return self.long_value(name, tag.trim_ascii());
        }
        if let Some((operator, value)) =
            rest.strip_prefix('+').and_then(|rest| rest.split_once('='))
            && self.version >= Version(25, 11, 0)
            && let Some(joiner) = joiner(operator)
        {
            return Ok(Kind::Assign {
                name: name.into(),
                value: value.trim_ascii().into(),
                joiner: Some(joiner),
            });
        }
        if let Some((options, value)) = rest.split_once(':')
            && let Some(kind) = directive(name.trim_start_matches('@'), options, value.trim_ascii())
        {
            return Ok(kind);
        }
        let error = SyntaxError::new(
            line.span,
            format!(
                "`{}` is neither `name = value` nor a queue statement",
                excerpt(text)
            ),
        );
        Err(match nearest(name, ["queue", "include", "endif"]) {
            Some("include") => error.with_help("the form is `include [ifexist] : file`"),
            Some(near) => error.with_help(format!("did you mean `{near}`?")),
            None => error,
        })
    }

    fn long_value(&mut self, name: &str, tag: &str) -> Result<Kind, SyntaxError> {
        let mut value = Text::default();
        for line in &mut *self.lines {
            if line.text.strip_prefix('@') == Some(tag) {
                self.span.end = line.span.end;
                return Ok(Kind::Assign {
                    name: name.into(),
                    value,
                    joiner: None,
                });
            }
            value.extend((!value.is_empty()).then_some('\n'));
            value.push_str(&line.text);
        }
        Err(SyntaxError::new(
            *self.span,
            format!("no line `@{}` ends this value", excerpt(tag)),
        ))
    }

    fn queue(&mut self, arguments: &str) -> Result<Kind, SyntaxError> {
        let mut lines = Vec::new();
        if queue::leaves_list_open(arguments) {
            let joining = if self.joining == Joining::Inline {
                Joining::Inline
            } else {
                Joining::Verbatim
            };
            let mut items = Lines::new(self.file, self.lines.rest(), joining);
            let closing = items.find(|line| {
                if !line.text.starts_with(['#', ')']) {
                    lines.push(Text::new(&line.text));
                }
                line.text.starts_with(')')
            });
            *self.lines = Lines::new(self.file, items.rest(), self.joining);
            let unclosed = || {
                SyntaxError::new(
                    *self.span,
                    "no line starting with `)` closes this list of items",
                )
            };
            self.span.end = closing.ok_or_else(unclosed)?.span.end;
        }
        Ok(Kind::Queue {
            arguments: arguments.into(),
            lines,
        })
    }
}

/// What `+=`, `+,=` or `+&&=` puts between the values.
fn joiner(operator: &str) -> Option<Text> {
    match operator.as_bytes() {
        [] => Some(" ".into()),
        [one] if b",;|&*".contains(one) => Some(operator.into()),
        [one, two] if one == two && b",;|&*".contains(one) => Some(format_compact!(" {operator} ")),
        _ => None,
    }
}

fn directive(name: &str, options: &str, value: &str) -> Option<Kind> {
    match name.to_ascii_lowercase().as_str() {
        "use" => Some(Kind::Use(options.trim_ascii().into())),
        "error" => Some(Kind::Error(value.into())),
        "warning" => Some(Kind::Warning),
        "include" => {
            let mut options = options.split_ascii_whitespace().peekable();
            let optional = options
                .next_if(|word| matches!(*word, "ifexist" | "ifexists"))
                .is_some();
            let runs_command = match options.next() {
                Some("command" | "output") => true,
                Some(_) => return None,
                None => false,
            };
            Some(Kind::Include {
                file: value.into(),
                optional,
                runs_command,
            })
        }
        _ => None,
    }
}
