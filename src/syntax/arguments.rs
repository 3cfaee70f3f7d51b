//! The small languages inside submit values: arguments, environments, file lists and remaps.

use super::{Text, excerpt};

/// Splits `arguments`, in the new syntax if it starts with a double quote, else in the old.
pub fn split_arguments(text: &str, mut emit: impl FnMut(Text)) -> Result<(), String> {
    let text = text.trim_ascii();
    if text.starts_with('"') {
        return split_quoted(text, emit);
    }
    for word in text.split_ascii_whitespace() {
        if !word.as_bytes().contains(&b'"') {
            emit(word.into());
        } else if word.matches('"').count() == word.matches("\\\"").count() {
            emit(word.replace("\\\"", "\"").into());
        } else {
            return Err(r#"a double quote must be written `\"`, unless the whole value is in double quotes"#.into());
        }
    }
    Ok(())
}

fn split_quoted(text: &str, mut emit: impl FnMut(Text)) -> Result<(), String> {
    let mut letters = text.chars().skip(1).peekable();
    let (mut word, mut grouping) = (None::<Text>, false);
    loop {
        match letters
            .next()
            .ok_or("the opening double quote is never closed")?
        {
            '"' if letters.next_if_eq(&'"').is_none() => break,
            '\'' if !grouping || letters.next_if_eq(&'\'').is_none() => {
                grouping = !grouping;
                word.get_or_insert_default();
            }
            ' ' | '\t' | '\n' | '\r' if !grouping => word.take().into_iter().for_each(&mut emit),
            letter => word.get_or_insert_default().push(letter),
        }
    }
    if letters.next().is_some() {
        return Err(r#"text follows the closing double quote; write a literal one as `""`"#.into());
    }
    if grouping {
        return Err(
            "a single quote is never closed; write a literal one as `''` inside single quotes"
                .into(),
        );
    }
    word.into_iter().for_each(emit);
    Ok(())
}

/// Splits `environment` into entries, each of which should be `name=value`.
pub fn split_environment(text: &str, emit: impl FnMut(Text)) -> Result<(), String> {
    if text.trim_ascii_start().starts_with('"') {
        return split_quoted(text.trim_ascii(), emit);
    }
    // In the old syntax, leading punctuation chooses the separator.
    let chosen = text
        .chars()
        .next()
        .filter(|first| "!#$%&*+,-/:;<>?@^`|~\x1f".contains(*first));
    let entries = text
        .split([chosen.unwrap_or(';'), '\n'])
        .map(str::trim_ascii_start);
    entries
        .filter(|entry| !entry.is_empty())
        .map(Text::new)
        .for_each(emit);
    Ok(())
}

pub fn split_variable(entry: &str) -> Result<(&str, &str), String> {
    let pair = entry.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.ok_or_else(|| format!("`{}` is not of the form name=value", excerpt(entry)))
}

/// Drops blanks and one pair of double quotes around a value.
pub fn unquote(text: &str) -> &str {
    let text = text.trim_ascii();
    text.strip_prefix('"')
        .and_then(|inner| inner.strip_suffix('"'))
        .unwrap_or(text)
}

/// Only commas separate file names, so a name may hold spaces.
pub fn split_files(text: &str) -> impl Iterator<Item = &str> {
    text.split([','])
        .map(str::trim_ascii)
        .filter(|name| !name.is_empty())
}

/// Splits `name = path; name = path`. A name may hold `\=`, and a path `\;`.
pub fn split_remaps(text: &str) -> Vec<(Text, Text)> {
    let mut remaps = Vec::new();
    let (mut name, mut part) = (None::<Text>, Text::default());
    let letters = unquote(text)
        .chars()
        .filter(|letter| !matches!(letter, '\t' | '\n'));
    for letter in letters.chain([';']) {
        let end = if name.is_some() { ';' } else { '=' };
        if letter == end && part.ends_with('\\') {
            part.pop();
            part.push(letter);
        } else if letter == end || letter == ';' {
            let finished = Text::new(std::mem::take(&mut part).trim_ascii());
            match name.take() {
                Some(name) => remaps.push((name, finished)),
                None => name = (letter == '=').then_some(finished),
            }
        } else {
            part.push(letter);
        }
    }
    remaps
}

/// A size such as `1.5G` in multiples of `unit_bytes`, rounded up. A bare number is in that unit.
pub fn parse_size(text: &str, unit_bytes: u64) -> Option<u64> {
    let text = text.trim_ascii();
    let digits = text
        .bytes()
        .take_while(|byte| byte.is_ascii_digit() || *byte == b'.')
        .count();
    // HTCondor reads three decimals at most.
    let read = text[..digits]
        .find('.')
        .map_or(digits, |point| digits.min(point + 4));
    let number: f64 = text[..read].parse().ok()?;
    let factor = match text[digits..].trim_ascii_start().as_bytes() {
        [] => unit_bytes,
        [unit] | [unit, b'b' | b'B'] => {
            1 << (10
                * (1 + b"KMGT"
                    .iter()
                    .position(|known| known.eq_ignore_ascii_case(unit))?))
        }
        _ => return None,
    };
    Some(((number * factor as f64) as u64).div_ceil(unit_bytes))
}
