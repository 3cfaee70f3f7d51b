//! ClassAd expressions, as in `requirements` or `+Attribute`. They are checked and searched for
//! names, never evaluated, so no tree is built.

mod grammar;
mod token;

use std::ops::Range;

pub use token::{Kind, Token};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    /// Bytes of the parsed text.
    pub range: Range<usize>,
}

impl Error {
    fn at(token: &Token, message: String) -> Self {
        let range = token.range.clone();
        Self { message, range }
    }
}

/// Text that HTCondor accepts as an expression.
#[derive(Debug)]
pub struct Expression<'a> {
    text: &'a str,
    tokens: Vec<Token>,
}

impl<'a> Expression<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        let tokens = token::tokens(text)?;
        grammar::check(text, &tokens)?;
        Ok(Self { text, tokens })
    }

    /// Each token's kind and text.
    pub fn words(&self) -> impl Iterator<Item = (Kind, &'a str)> {
        let tokens = self.tokens.iter();
        tokens.map(|token| (token.kind, &self.text[token.range.clone()]))
    }

    /// The attributes that it mentions, without a scope such as `TARGET.`.
    pub fn attributes(&self) -> impl Iterator<Item = &'a str> {
        self.names_before(|next| !matches!(next, Some(Kind::Mark(b'(' | b'.'))))
    }

    /// The functions that it calls.
    pub fn functions(&self) -> impl Iterator<Item = &'a str> {
        self.names_before(|next| next == Some(Kind::Mark(b'(')))
    }

    fn names_before(&self, wanted: fn(Option<Kind>) -> bool) -> impl Iterator<Item = &'a str> {
        let numbered = self.words().enumerate();
        numbered.filter_map(move |(index, (kind, word))| {
            let next = self.tokens.get(index + 1).map(|token| token.kind);
            (kind == Kind::Name && wanted(next)).then_some(word)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn accepts_what_htcondor_accepts() {
        for text in [
            r#"(OpSys == "LINUX") && TARGET.Memory >= 2.5e3 || !HasDocker"#,
            "a =?= undefined && b isnt error && c IS true",
            "a ? b ? 1 : 2 : -.5",
            "a ?: b ? : c",
            "-007",
            "f() + g(1, {2, 3}[0]; 4)",
            "[a = 1; b = [];].a",
            r#"'odd name' == "say \"hi\"" // why"#,
            r#""C:\dir\""#,
            "1 /* one */ >>> 0 - 00.5",
        ] {
            assert!(Expression::parse(text).is_ok(), "{text}");
        }
    }

    #[test]
    fn names_the_fault_and_its_place() {
        for (text, message, place) in [
            ("(a) and (b)", "an operator is missing before `and`", "and"),
            ("a = 1", "`=` is not an operator", "="),
            ("a => 1", "`=` is not an operator", "="),
            ("(a && (b)", "a `(` is never closed", "("),
            ("a)", "`)` matches no open bracket", ")"),
            ("a &&", "nothing follows `&&`", "&&"),
            ("&& a", "a value is missing before `&&`", "&&"),
            ("a ? b", "a `?` has no `:`", "?"),
            ("Memory > 2GB", "`2GB` is not a number", "2GB"),
            ("1.", "`1.` is not a number", "1."),
            ("007", "a whole number cannot begin with 0", "007"),
            ("a == \"b", "a quote is never closed", "\"b"),
            ("a == “b”", "`“` has no meaning outside a string", "“"),
            ("", "the expression is empty", ""),
        ] {
            let error = Expression::parse(text).unwrap_err();
            assert_eq!((&*error.message, &text[error.range]), (message, place));
        }
    }

    #[test]
    fn tells_attributes_from_functions_and_scopes() {
        let expression = Expression::parse(r#"regexp("a", TARGET.Machine) && Cpus > 1"#).unwrap();
        assert_eq!(Vec::from_iter(expression.attributes()), ["Machine", "Cpus"]);
        assert_eq!(Vec::from_iter(expression.functions()), ["regexp"]);
    }

    #[test]
    fn depth_costs_no_stack() {
        let text = format!("{}1{}", "(!".repeat(200_000), ")".repeat(200_000));
        assert!(Expression::parse(&text).is_ok());
    }

    fn valid() -> impl Strategy<Value = String> {
        let leaf = r#"x[a-z_0-9]{0,4}|[1-9][0-9]{0,3}(\.[0-9])?|"[a-z()é ]{0,4}"|true"#;
        leaf.prop_recursive(5, 40, 3, |inner| {
            (0..7, inner.clone(), inner.clone(), inner).prop_map(|(form, a, b, c)| match form {
                0 => format!("{a} && {b} =!= {c}"),
                1 => format!("{a} ? {b} : {c}"),
                2 => format!("-({a})"),
                3 => format!("f({a}, {b})"),
                4 => format!("{{{a}, {b}}}[{c}]"),
                5 => format!("[k = {a}; l = {b}].k"),
                _ => format!("{a}-{b}"),
            })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn generated_expressions_parse_until_a_bracket_is_added(text in valid()) {
            prop_assert!(Expression::parse(&text).is_ok());
            for broken in [format!("({text}"), format!("{text})")] {
                prop_assert!(Expression::parse(&broken).is_err());
            }
        }

        #[test]
        fn any_text_gives_a_place_within_it(text in r#"[-a-e0-2é"'\\(){}\[\].,;:?=!<>&|/* ]{0,24}"#) {
            if let Err(error) = Expression::parse(&text) {
                prop_assert!(text.get(error.range).is_some());
            }
        }
    }
}
