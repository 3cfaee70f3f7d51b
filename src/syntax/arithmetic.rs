//! Constant ClassAd arithmetic, as in `$INT(n)` and `queue 2*3`.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    Real(f64),
    Boolean(bool),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// HTCondor would not get a number either.
    NotANumber,
    /// It uses functions, strings or operators that we leave to HTCondor.
    Unsupported,
}

use Failure::*;
use Number::*;

impl Number {
    pub fn integer(self) -> i64 {
        match self {
            Integer(value) => value,
            Real(value) => value as i64,
            Boolean(value) => value.into(),
        }
    }

    pub fn real(self) -> f64 {
        if let Real(value) = self {
            value
        } else {
            self.integer() as f64
        }
    }
}

pub fn evaluate(text: &str) -> Result<Number, Failure> {
    if let Ok(value) = text.trim_ascii().parse() {
        return Ok(Integer(value));
    }
    let mut parser = Parser {
        rest: text,
        depth: 0,
    };
    let value = parser.conditional().and_then(|value| {
        parser
            .rest
            .trim_ascii()
            .is_empty()
            .then_some(value)
            .ok_or(NotANumber)
    });
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b" \t._+-*/,".contains(&byte);
    value.map_err(|failure| {
        if text.bytes().all(plain) {
            failure
        } else {
            Unsupported
        }
    })
}

/// Loosest first; within a level, no operator starts with an earlier one.
const LEVELS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["+", "-"],
    &["*", "/", "%"],
];
const DEEPEST: u32 = 40;

struct Parser<'a> {
    rest: &'a str,
    depth: u32,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let after = self.rest.trim_ascii_start().strip_prefix(token);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), Failure> {
        self.eat(token).then_some(()).ok_or(NotANumber)
    }

    fn nested(
        &mut self,
        parse: fn(&mut Self) -> Result<Number, Failure>,
    ) -> Result<Number, Failure> {
        self.depth += 1;
        let value = if self.depth > DEEPEST {
            Err(Unsupported)
        } else {
            parse(self)
        };
        self.depth -= 1;
        value
    }

    fn conditional(&mut self) -> Result<Number, Failure> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let yes = self.nested(Self::conditional)?;
        self.expect(":")?;
        let no = self.nested(Self::conditional)?;
        Ok(if condition.real() != 0.0 { yes } else { no })
    }

    fn binary(&mut self, level: usize) -> Result<Number, Failure> {
        let Some(operators) = LEVELS.get(level) else {
            return self.operand();
        };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            left = apply(operator, left, self.binary(level + 1)?)?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Number, Failure> {
        if let Some(sign) = ["-", "+"].iter().find(|sign| self.eat(sign)) {
            return apply(sign, Integer(0), self.nested(Self::operand)?);
        }
        if self.eat("!") {
            return Ok(Boolean(self.nested(Self::operand)?.real() == 0.0));
        }
        if self.eat("(") {
            let value = self.nested(Self::conditional)?;
            return self.expect(")").map(|()| value);
        }
        let rest = self.rest.trim_ascii_start();
        let length = rest
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte))
            .count();
        let (word, after) = rest.split_at(length);
        self.rest = after;
        if word.eq_ignore_ascii_case("true") || word.eq_ignore_ascii_case("false") {
            Ok(Boolean(word.len() == 4))
        } else if !word.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            Err(NotANumber)
        } else if let Ok(value) = word.parse() {
            // A leading zero has meant octal in some releases.
            if word.len() > 1 && word.starts_with('0') {
                Err(Unsupported)
            } else {
                Ok(Integer(value))
            }
        } else {
            word.parse().map(Real).map_err(|_| Unsupported)
        }
    }
}

fn apply(operator: &str, left: Number, right: Number) -> Result<Number, Failure> {
    let (x, y) = (left.real(), right.real());
    let (a, b) = (left.integer(), right.integer());
    let real = matches!(left, Real(_)) || matches!(right, Real(_));
    Ok(match operator {
        "||" => Boolean(x != 0.0 || y != 0.0),
        "&&" => Boolean(x != 0.0 && y != 0.0),
        "==" => Boolean(x == y),
        "!=" => Boolean(x != y),
        "<=" => Boolean(x <= y),
        ">=" => Boolean(x >= y),
        "<" => Boolean(x < y),
        ">" => Boolean(x > y),
        "+" if real => Real(x + y),
        "-" if real => Real(x - y),
        "*" if real => Real(x * y),
        "/" if real && y != 0.0 => Real(x / y),
        _ if real => return Err(Unsupported),
        "+" => Integer(a.wrapping_add(b)),
        "-" => Integer(a.wrapping_sub(b)),
        "*" => Integer(a.wrapping_mul(b)),
        "/" => Integer(a.checked_div(b).ok_or(NotANumber)?),
        _ => Integer(a.checked_rem(b).ok_or(NotANumber)?),
    })
}
