//! Checks the order of tokens. Precedence cannot make an expression invalid, so a stack of open
//! brackets does the work of a recursive parser, at any depth.

use super::Error;
use super::token::{Kind, Token};

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Parentheses,
    Arguments,
    Subscript,
    List,
    Record,
    /// Between `?` and `:`.
    Condition,
}

#[derive(Clone, Copy, PartialEq)]
enum Expect {
    Operand,
    /// At the start of an argument or list item, where the bracket may also close.
    Item,
    Operator,
    /// After a bare name, which a `(` turns into a call.
    OperatorOrCall,
    /// The name after a `.`.
    Member,
    /// The name of a record's field, or its end.
    Field,
    Equals,
}

pub fn check(text: &str, tokens: &[Token]) -> Result<(), Error> {
    let mut open = Vec::new();
    let mut expect = Expect::Operand;
    for token in tokens {
        let Some(next) = step(expect, token, &mut open) else {
            let word = &text[token.range.clone()];
            return Err(Error::at(token, unexpected(expect, token.kind, word)));
        };
        expect = next;
    }
    let Some(last) = tokens.last() else {
        let (message, range) = ("the expression is empty".into(), 0..0);
        return Err(Error { message, range });
    };
    if !matches!(expect, Expect::Operator | Expect::OperatorOrCall) {
        let message = format!("nothing follows `{}`", &text[last.range.clone()]);
        return Err(Error::at(last, message));
    }
    match open.pop() {
        None => Ok(()),
        Some((Open::Condition, token)) => Err(Error::at(token, "a `?` has no `:`".into())),
        Some((_, token)) => {
            let message = format!("a `{}` is never closed", &text[token.range.clone()]);
            Err(Error::at(token, message))
        }
    }
}

fn step<'a>(expect: Expect, token: &'a Token, open: &mut Vec<(Open, &'a Token)>) -> Option<Expect> {
    use Expect::{Equals, Field, Item, Member, Operand, Operator, OperatorOrCall};
    use Kind::Mark;

    let inside = open.last().map(|&(bracket, _)| bracket);
    let mut enter = |bracket, next| {
        open.push((bracket, token));
        Some(next)
    };
    match (expect, token.kind, inside) {
        (Operand | Item, Kind::Name, _) => Some(OperatorOrCall),
        (Operand | Item, Kind::Number | Kind::String | Kind::Constant, _) => Some(Operator),
        (Operand | Item, Kind::Prefix | Kind::Sign, _) => Some(Operand),
        (Operand | Item, Mark(b'('), _) => enter(Open::Parentheses, Operand),
        (Operand | Item, Mark(b'{'), _) => enter(Open::List, Item),
        (Operand | Item, Mark(b'['), _) => enter(Open::Record, Field),
        (Operand | Item | Operator | OperatorOrCall, Mark(b'.'), _) => Some(Member),
        (Member, Kind::Name, _) => Some(Operator),
        (Field, Kind::Name, _) => Some(Equals),
        (Equals, Mark(b'='), _) => Some(Operand),
        (OperatorOrCall, Mark(b'('), _) => enter(Open::Arguments, Item),
        (Operator | OperatorOrCall, Kind::Infix | Kind::Sign, _) => Some(Operand),
        (Operator | OperatorOrCall, Mark(b'['), _) => enter(Open::Subscript, Operand),
        (Operator | OperatorOrCall, Mark(b'?'), _) => enter(Open::Condition, Operand),
        (Operator | OperatorOrCall, Mark(b':'), Some(Open::Condition)) => {
            open.pop().map(|_| Operand)
        }
        (Operator | OperatorOrCall, Mark(b',' | b';'), Some(Open::Arguments))
        | (Operator | OperatorOrCall, Mark(b','), Some(Open::List)) => Some(Item),
        (Operator | OperatorOrCall | Field, Mark(b';'), Some(Open::Record)) => Some(Field),
        (Operator | OperatorOrCall, Mark(b')'), Some(Open::Parentheses))
        | (Operator | OperatorOrCall, Mark(b']'), Some(Open::Subscript))
        | (Operator | OperatorOrCall | Item, Mark(b')'), Some(Open::Arguments))
        | (Operator | OperatorOrCall | Item, Mark(b'}'), Some(Open::List))
        | (Operator | OperatorOrCall | Field, Mark(b']'), Some(Open::Record)) => {
            open.pop().map(|_| Operator)
        }
        _ => None,
    }
}

fn unexpected(expect: Expect, kind: Kind, word: &str) -> String {
    match (expect, kind) {
        (Expect::Operand | Expect::Item, _) => format!("a value is missing before `{word}`"),
        (Expect::Member | Expect::Field, _) => format!("a name is missing before `{word}`"),
        (Expect::Equals, _) => format!("`=` is missing before `{word}`"),
        (_, Kind::Mark(b')' | b']' | b'}')) => format!("`{word}` matches no open bracket"),
        (_, Kind::Mark(b'=' | b',' | b';' | b':')) => format!("`{word}` is not an operator"),
        _ => format!("an operator is missing before `{word}`"),
    }
}
