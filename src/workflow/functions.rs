//! The macro functions, such as `$Fn(name)` and `$INT(name,%04d)`.

use compact_str::{ToCompactString, format_compact};

use super::expand::Expansion;
use super::{CLUSTER, Problem, ProblemKind, UNKNOWN, is_known, paths};
use crate::syntax::arithmetic::{self, Failure, Number};
use crate::syntax::macros::{Reference, is_name};
use crate::syntax::printf::{self, Argument};
use crate::syntax::{Text, Version, excerpt};

/// `None` stands for a value that cannot be known.
type Outcome<T = Text> = Result<Option<T>, Problem>;

impl Expansion<'_> {
    pub fn call(&self, call: &Reference) -> Result<Text, Problem> {
        let refuses = self.macros.setup.version < Version(25, 1, 0) && call.function == "INT";
        let value = match self.value_of(call) {
            // HTCondor mostly goes on after a faulty call, with whatever text comes to hand.
            Err(problem) if problem.kind == ProblemKind::SubmitValue && !refuses => {
                self.macros.setup.note(|notes| {
                    if notes
                        .faulty_calls
                        .iter()
                        .all(|other| other.span != problem.span)
                    {
                        notes.faulty_calls.push(problem);
                    }
                });
                None
            }
            outcome => outcome?,
        };
        Ok(value.unwrap_or_else(|| UNKNOWN.to_compact_string()))
    }

    fn value_of(&self, call: &Reference) -> Outcome {
        if call.function != "ENV" && call.body.contains("$(") && !call.function.starts_with('F') {
            let complaint = "it ends at the first `)`, so it takes a macro's name and no `$(...)`";
            return Err(self.invalid(call.function, complaint.into()));
        }
        let (first, rest) = call
            .body
            .split_once(',')
            .map_or((call.body, None), |(first, rest)| (first, Some(rest)));
        Ok(match call.function {
            "ENV" => self.environment(call),
            "RANDOM_CHOICE" | "RANDOM_INTEGER" => {
                self.macros.lookup(call.body);
                None
            }
            "INT" => self.integer(first, rest)?,
            "REAL" => self
                .number("REAL", first)?
                .and_then(|number| real(number.real(), rest)),
            "STRING" => string(&self.argument(first)?, rest),
            "EVAL" => evaluate(&self.argument(call.body)?),
            "CHOICE" => self.choice(first.trim_ascii(), rest.unwrap_or(""))?,
            "SUBSTR" => self.substring(first, rest)?,
            "DIRNAME" => self.path("p", call.body, None)?,
            "BASENAME" => match call
                .body
                .rsplit_once(',')
                .filter(|_| self.macros.setup.version >= Version(24, 12, 0))
            {
                Some((name, suffix)) => self.path("nx", name, Some(suffix.trim_ascii_start()))?,
                None => self.path("nx", call.body, None)?,
            },
            function => self.path(&function[1..].to_ascii_lowercase(), call.body, None)?,
        })
    }

    fn invalid(&self, function: &str, complaint: String) -> Problem {
        Problem::new(
            ProblemKind::SubmitValue,
            self.span,
            format!("${function}(): {complaint}"),
        )
    }

    /// The value of the macro so named, or else the text itself.
    fn argument(&self, text: &str) -> Result<Text, Problem> {
        match self.macros.lookup(text) {
            Some((value, _)) => self.inner(text, &value),
            None => self.inner(text, text),
        }
    }

    fn environment(&self, call: &Reference) -> Option<Text> {
        let (name, default) = call.name_and_default();
        self.macros.looked_outside.set(true);
        self.macros
            .setup
            .note(|notes| notes.reads_environment = true);
        match std::env::var_os(name) {
            _ if self.macros.setup.hide_environment => None,
            Some(value) => value.to_str().map(Text::new),
            None => Some(default.unwrap_or("UNDEFINED").into()),
        }
    }

    fn number(&self, function: &str, argument: &str) -> Outcome<Number> {
        let text = self.argument(argument)?;
        match arithmetic::evaluate(&text) {
            Ok(number) => Ok(Some(number)),
            Err(Failure::Unsupported) => Ok(None),
            Err(Failure::NotANumber) => {
                Err(self.invalid(function, format!("`{}` is not a number", excerpt(&text))))
            }
        }
    }

    fn integer(&self, name: &str, pattern: Option<&str>) -> Outcome {
        if pattern.is_none() && self.argument(name)?.chars().eq([CLUSTER]) {
            return Ok(Some(CLUSTER.to_compact_string()));
        }
        let number = self.number("INT", name)?;
        Ok(number.and_then(|number| {
            formatted(
                pattern.unwrap_or("%lld"),
                Argument::Integer(number.integer()),
            )
        }))
    }

    fn choice(&self, index: &str, list: &str) -> Outcome {
        let index = self.number("CHOICE", index)?;
        let list = match list.trim_ascii() {
            several if several.contains(',') => several.into(),
            name if self.macros.lookup(name).is_some() => self.argument(name)?,
            name => {
                return Err(self.invalid("CHOICE", format!("no list is named `{}`", excerpt(name))));
            }
        };
        let Some(index) = index
            .map(Number::integer)
            .filter(|_| !list.contains(UNKNOWN))
        else {
            return Ok(None);
        };
        let item = usize::try_from(index)
            .ok()
            .and_then(|index| list.split(',').nth(index));
        let item = item.ok_or_else(|| {
            self.invalid(
                "CHOICE",
                format!("the list has no item {index}; items count from 0"),
            )
        })?;
        Ok(Some(item.trim_ascii().into()))
    }

    fn substring(&self, name: &str, bounds: Option<&str>) -> Outcome {
        let bounds = bounds.ok_or_else(|| self.invalid("SUBSTR", "the start is missing".into()))?;
        let (start, length) = bounds.split_once(',').unwrap_or((bounds, "1000000000"));
        let (Some(start), Some(length)) = (
            self.number("SUBSTR", start)?,
            self.number("SUBSTR", length)?,
        ) else {
            return Ok(None);
        };
        if self.macros.lookup(name).is_none() {
            self.note_undefined(name, self.span);
            return Ok(Some(Text::default()));
        }
        let text = self.argument(name)?;
        let within = |at: i64, size: usize| {
            (if at < 0 { at + size as i64 } else { at }).clamp(0, size as i64) as usize
        };
        let start = within(start.integer(), text.len());
        let part = text.get(start..start + within(length.integer(), text.len() - start));
        Ok(part.filter(|_| is_known(&text)).map(Text::new))
    }

    fn path(&self, options: &str, name: &str, suffix: Option<&str>) -> Outcome {
        if is_name(name) && !name.contains(['.', '/']) && self.macros.lookup(name).is_none() {
            self.note_undefined(name, self.span);
        }
        let value = self.argument(name)?;
        let has = |option| options.contains(option);
        let quoted = ['"', '\'']
            .into_iter()
            .find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
        let mut path = Text::new(quoted.unwrap_or(&value));
        if path.contains(UNKNOWN) {
            return Ok(None);
        }
        if has('f') && !path.starts_with('/') {
            self.macros.looked_outside.set(true);
            let setup = &self.macros.setup;
            // While jobs are made HTCondor resolves against the job's own directory.
            if self
                .macros
                .layers()
                .iter()
                .flat_map(|layer| &layer.definitions)
                .any(super::assemble::sets_initialdir)
            {
                return Ok(None);
            }
            let dir = setup.sources.run_dir().join(setup.dir);
            let Some(dir) = dir.canonicalize().unwrap_or(dir).to_str().map(Text::new) else {
                return Ok(None);
            };
            path = format_compact!(
                "{}/{}",
                dir.trim_end_matches('/'),
                path.trim_start_matches("./")
            );
        }
        match options.rfind(['u', 'w']).map(|at| &options[at..=at]) {
            Some("u") => path = path.replace('\\', "/").into(),
            Some(_) => path = path.replace('/', "\\").into(),
            None => {}
        }
        // Within quotes HTCondor miscounts where a part is empty or a name starts with a dot.
        let sound =
            |part: &&str| !has('q') || !part.is_empty() && !paths::split(&path).1.starts_with('.');
        let part = select(&path, options, suffix).filter(sound);
        let quote = if !has('q') {
            ""
        } else if has('a') {
            "'"
        } else {
            "\""
        };
        Ok(part.map(|part| format_compact!("{quote}{part}{quote}")))
    }
}

/// The part of `path` that the letters `p`, `d`, `n`, `x` and `b` ask for.
fn select<'a>(path: &'a str, options: &str, suffix: Option<&str>) -> Option<&'a str> {
    let has = |option| options.contains(option);
    if path.contains('\\') {
        return options
            .chars()
            .all(|option| !"pdnx".contains(option))
            .then_some(path);
    }
    let (dir, name) = paths::split(path);
    if let Some(suffix) = suffix
        && let Some((stem, end)) = name
            .len()
            .checked_sub(suffix.len())
            .and_then(|cut| name.split_at_checked(cut))
        && end.eq_ignore_ascii_case(suffix)
    {
        return Some(stem);
    }
    let dot = dir.len() + name.rfind('.').filter(|&dot| dot > 0).unwrap_or(name.len());
    let levels = options.matches('d').count();
    let start = match (levels, has('p'), has('n'), has('x')) {
        (0, false, false, false) => return Some(path),
        (_, _, false, true) if dir.is_empty() || levels == 0 && !has('p') => {
            (dot + usize::from(has('b'))).min(path.len())
        }
        (0, false, ..) => dir.len(),
        (0, true, ..) => 0,
        _ if dir.is_empty() => 0,
        _ if levels > dir.matches('/').count() => return None,
        _ => dir
            .rmatch_indices('/')
            .nth(levels)
            .map_or(0, |(slash, _)| slash + 1),
    };
    let end = match (has('n'), has('x')) {
        (_, true) => path.len(),
        (true, false) => dot,
        (false, false) => dir.len().saturating_sub(usize::from(has('b'))),
    };
    path.get(start..end)
}

/// HTCondor formats numbers into a buffer of this size.
fn formatted(pattern: &str, argument: Argument) -> Option<Text> {
    printf::format(pattern, argument)
        .filter(|text| text.len() < 56)
        .map(Text::from)
}

fn real(value: f64, pattern: Option<&str>) -> Option<Text> {
    let text = formatted(pattern.unwrap_or("%.16G"), Argument::Real(value))?;
    Some(if pattern.is_some() && !text.contains('.') {
        text + ".0"
    } else {
        text
    })
}

/// A ClassAd string with no escapes.
fn string_literal(text: &str) -> Option<&str> {
    text.trim_ascii()
        .strip_prefix('"')?
        .strip_suffix('"')
        .filter(|inner| !inner.contains(['"', '\\']))
}

fn string(text: &str, pattern: Option<&str>) -> Option<Text> {
    let text = string_literal(text).or((!text.contains(['"', '('])).then_some(text))?;
    match pattern {
        Some(pattern) => printf::format(pattern, Argument::Text(text))
            .filter(|_| is_known(text))
            .map(Text::from),
        None => Some(text.into()),
    }
}

fn evaluate(text: &str) -> Option<Text> {
    match arithmetic::evaluate(text) {
        Ok(Number::Integer(value)) => Some(value.to_compact_string()),
        Ok(Number::Boolean(value)) => Some(value.to_compact_string()),
        _ => string_literal(text).map(Text::new),
    }
}
