//! The C formats that `$INT`, `$REAL` and `$STRING` take.

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Integer(i64),
    Real(f64),
    Text(&'a str),
}

/// `None` for a format that we leave to HTCondor.
pub fn format(pattern: &str, argument: Argument) -> Option<String> {
    let (before, rest) = pattern.split_once('%')?;
    let (flags, rest) = rest.split_at(rest.find(|letter| !"-+0 ".contains(letter))?);
    let (width, rest) = number(rest)?;
    let (precision, rest) = match rest.strip_prefix('.') {
        Some(rest) => number(rest).map(|(precision, rest)| (Some(precision), rest))?,
        None => (None, rest),
    };
    let long = rest.starts_with('l');
    let (conversion, after) = rest.trim_start_matches('l').split_at_checked(1)?;
    let (negative, digits) = match (conversion, argument) {
        (_, _) if after.contains('%') => return None,
        ("s", Argument::Text(text)) => (
            false,
            text.get(..precision.unwrap_or(text.len()).min(text.len()))?
                .to_owned(),
        ),
        (_, Argument::Integer(value)) if long || i32::try_from(value).is_ok() => {
            let least = precision.unwrap_or(1);
            let digits = match conversion {
                _ if least == 0 => return None,
                "d" | "i" => format!("{:0least$}", value.unsigned_abs()),
                "u" if value >= 0 => format!("{value:0least$}"),
                "x" if value >= 0 => format!("{value:0least$x}"),
                "X" if value >= 0 => format!("{value:0least$X}"),
                "o" if value >= 0 => format!("{value:0least$o}"),
                _ => return None,
            };
            (value < 0, digits)
        }
        (_, Argument::Real(value)) if value.is_finite() => (
            value.is_sign_negative(),
            real(value.abs(), conversion, precision.unwrap_or(6))?,
        ),
        _ => return None,
    };
    let signed = !"suxXo".contains(conversion);
    let sign = ["+", " "]
        .into_iter()
        .find(|flag| signed && flags.contains(flag));
    let sign = if negative { "-" } else { sign.unwrap_or("") };
    let gap = width.saturating_sub(sign.len() + digits.len());
    let zeros = flags.contains('0')
        && match argument {
            Argument::Integer(_) => precision.is_none(),
            Argument::Real(_) => true,
            Argument::Text(_) => false,
        };
    Some(if flags.contains('-') {
        format!("{before}{sign}{digits}{}{after}", " ".repeat(gap))
    } else if zeros {
        format!("{before}{sign}{}{digits}{after}", "0".repeat(gap))
    } else {
        format!("{before}{}{sign}{digits}{after}", " ".repeat(gap))
    })
}

/// A width or precision, zero if absent.
fn number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit())?);
    (digits.len() <= 2).then(|| (digits.parse().unwrap_or(0), rest))
}

fn real(value: f64, conversion: &str, precision: usize) -> Option<String> {
    let scientific = |decimals: usize| {
        let text = format!("{value:.decimals$e}");
        let (mantissa, exponent) = text.split_once('e')?;
        Some((mantissa.to_owned(), exponent.parse::<i32>().ok()?))
    };
    let trim = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    let letter = if "EG".contains(conversion) { 'E' } else { 'e' };
    match conversion {
        "f" => Some(format!("{value:.precision$}")),
        "e" | "E" => scientific(precision)
            .map(|(mantissa, exponent)| format!("{mantissa}{letter}{exponent:+03}")),
        "g" | "G" => {
            let significant = precision.max(1);
            let (mantissa, exponent) = scientific(significant - 1)?;
            Some(if (-4..significant as i32).contains(&exponent) {
                trim(&format!(
                    "{value:.*}",
                    (significant as i32 - 1 - exponent) as usize
                ))
            } else {
                format!("{}{letter}{exponent:+03}", trim(&mantissa))
            })
        }
        _ => None,
    }
}
