//! Keeping text from being read as ClassAd or submit syntax.

/// A ClassAd expression whose value is `text`, as a rule one string literal. It can stand as it
/// is in a submit file, a `-constraint` or `condor_qedit`: no macro is left in it. Those read the
/// old string syntax, which has no line breaks, so these become spaces.
pub fn classad_string(text: &str) -> String {
    let text = text.replace(['\n', '\r', '\0'], " ");
    // A piece ends at each `$`, so that nothing can follow one.
    let pieces: Vec<_> = text.split_inclusive('$').map(literal).collect();
    match pieces.as_slice() {
        [] => literal(""),
        [only] => only.clone(),
        _ => format!("strcat({})", pieces.join(", ")),
    }
}

/// A backslash stands for itself, except before a quote: also before the closing one.
fn literal(text: &str) -> String {
    let escaped = text.replace('"', "\\\"");
    match text.ends_with('\\') {
        true => format!("substr(\"{escaped} \", 0, -1)"),
        false => format!("\"{escaped}\""),
    }
}

/// What to write after `name =` in a submit file for the value to be `text`. `None` for what the
/// language cannot say: a line break, `$$(`, `$$NAME(` and `$(DOLLAR)`.
pub fn submit_value(text: &str) -> Option<String> {
    // An undefined macro is empty, and shields what the reader of lines would trim or join.
    const NOTHING: &str = "$(LOCALITY_NOTHING)";
    if text.contains(['\n', '\r', '\0']) || text.to_ascii_uppercase().contains("$(DOLLAR)") {
        return None;
    }
    let mut value = String::with_capacity(text.len());
    if text.starts_with(char::is_whitespace) {
        value.push_str(NOTHING);
    }
    for (at, character) in text.char_indices() {
        if character != '$' || !opens_macro(&text[at + 1..]) {
            value.push(character);
        } else if value.ends_with('$') {
            return None;
        } else {
            value.push_str("$(DOLLAR)");
        }
    }
    if text.ends_with(|last: char| last.is_whitespace() || last == '\\') {
        value.push_str(NOTHING);
    }
    Some(value)
}

/// The value of `arguments` for these words, before [`submit_value`].
pub fn quote_arguments(words: &[&str]) -> String {
    let quote = |word: &&str| format!("'{}'", word.replace('\'', "''").replace('"', "\"\""));
    format!(
        "\"{}\"",
        words.iter().map(quote).collect::<Vec<_>>().join(" ")
    )
}

/// A machine names itself, and its name ends up in lists, in requirements and on terminals.
pub fn is_host_name(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    !name.is_empty() && name.bytes().all(allowed)
}

/// Whether the text can end the name of an attribute or a macro.
pub fn is_name_part(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_in_name)
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn opens_macro(after_dollar: &str) -> bool {
    after_dollar.trim_start_matches(is_in_name).starts_with('(')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classad_strings_cannot_end_early_or_hold_a_macro() {
        for (text, expression) in [
            ("", r#""""#),
            (r#"a"b\c ö"#, r#""a\"b\c ö""#),
            (r"dir\", r#"substr("dir\ ", 0, -1)"#),
            ("$$(x)", r#"strcat("$", "$", "(x)")"#),
            ("a\nqueue", r#""a queue""#),
        ] {
            assert_eq!(classad_string(text), expression);
        }
    }

    #[test]
    fn submit_values_are_not_expanded_trimmed_or_joined() {
        for (text, value) in [
            ("$HOME costs $$5", Some("$HOME costs $$5")),
            ("$(x) $ENV(y)", Some("$(DOLLAR)(x) $(DOLLAR)ENV(y)")),
            (r" a\", Some(r"$(LOCALITY_NOTHING) a\$(LOCALITY_NOTHING)")),
            ("$$(Machine)", None),
            ("$(dollar)", None),
            ("a\nqueue", None),
        ] {
            assert_eq!(submit_value(text).as_deref(), value);
        }
    }
}
