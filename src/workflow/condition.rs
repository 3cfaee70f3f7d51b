//! The conditions of `if` and `elif`, and HTCondor's words for true and false.

use std::cmp::Ordering;

use super::macros::Macros;
use super::{Problem, ProblemKind, Unseen, is_known};
use crate::syntax::macros::is_name;
use crate::syntax::{Span, Version, arithmetic, excerpt};

/// A setting's or command's value as a truth value.
pub fn boolean(text: &str) -> Option<bool> {
    truth_word(text.trim_ascii()).or_else(|| {
        arithmetic::evaluate(text)
            .ok()
            .map(|number| number.real() != 0.0)
    })
}

fn truth_word(text: &str) -> Option<bool> {
    let among = |words: [&str; 3]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    among(["true", "yes", "t"])
        .then_some(true)
        .or(among(["false", "no", "f"]).then_some(false))
}

fn literal(text: &str) -> Option<bool> {
    let number = text
        .starts_with(|first: char| first.is_ascii_digit() || "-.".contains(first))
        .then(|| text.parse::<f64>().ok());
    truth_word(text).or(number.flatten().map(|number| number != 0.0))
}

impl Macros<'_> {
    pub fn condition(&self, written: &str, span: Span) -> Result<bool, Unseen> {
        let expanded = self.expand(written, span)?;
        if !is_known(&expanded) {
            return Err(Unseen::Unknowable(span));
        }
        let negated = expanded.trim_ascii().strip_prefix('!');
        let text = negated.unwrap_or(&expanded).trim_ascii();
        let after = |keyword: &str| {
            let (word, rest) = text.split_at_checked(keyword.len())?;
            (word.eq_ignore_ascii_case(keyword) && !rest.starts_with(char::is_alphanumeric))
                .then(|| rest.trim_ascii())
        };
        let value = if text.is_empty() && written.contains('$') {
            Some(false)
        } else if let Some(name) = after("defined") {
            if name.starts_with("use ") {
                return Err(Unseen::Unknowable(span));
            }
            match self.lookup(name) {
                Some((value, None)) if !is_known(&value) => return Err(Unseen::Unknowable(span)),
                Some((value, _)) => Some(!value.is_empty()),
                None => (name.is_empty() || is_name(name)).then(|| literal(name).is_some()),
            }
        } else if let Some(comparison) = after("version") {
            compare(self.setup.version, comparison)
        } else {
            literal(text)
        };
        value.map(|value| value != negated.is_some()).ok_or_else(|| {
            let problem = Problem::new(ProblemKind::SubmitSyntax, span, format!("`{}` is no condition that HTCondor can test", excerpt(text)));
            problem.with_help("`if` takes true, false, a number, `defined name` or `version >= 24.0`; compute others first with $INT()").into()
        })
    }
}

fn compare(version: Version, comparison: &str) -> Option<bool> {
    let (operator, number) =
        comparison.split_at(comparison.find(|letter| !"<>=!".contains(letter))?);
    let parts: Result<Vec<u16>, _> = number
        .trim_ascii()
        .trim_start_matches(['v', 'V'])
        .split('.')
        .map(str::parse)
        .collect();
    let order = match *parts.ok()? {
        [major @ (6..), minor] => version.cmp(&Version(major, minor, version.2)),
        [major @ (6..), minor, patch] => version.cmp(&Version(major, minor, patch)),
        _ => return None,
    };
    match operator {
        "==" | "=" => Some(order == Ordering::Equal),
        "!=" => Some(order != Ordering::Equal),
        "<" => Some(order.is_lt()),
        "<=" => Some(order.is_le()),
        ">" => Some(order.is_gt()),
        ">=" => Some(order.is_ge()),
        _ => None,
    }
}
