use itertools::Itertools;

use crate::lint::near;
use crate::lint::prelude::*;
use crate::syntax::classad::{Expression, Kind};

pub static RULE: Rule = Rule {
    name: "suspicious-expression",
    severity: Severity::Warning,
    summary: "An expression is valid, but is undefined or an error when evaluated.",
    explanation: "\
A bare word is the name of an attribute, so `+ProjectName = genomes` and `OpSys == LINUX` are
undefined: put strings in double quotes. The opposite slip, quotes round the whole of
`requirements`, makes it a string. An unknown function gives an error value. In `requirements`, each
of these leaves the job idle for ever.",
    checks: &[Check::Command(check)],
};

const FUNCTIONS: &str = "absTime allCompare anyCompare argsToList avg bool ceil ceiling countMatches \
currentTime dayTime debug envV1ToV2 eval evalInEachContext floor formatTime getDayOfMonth \
getDayOfWeek getDayOfYear getDays getHours getMinutes getMonth getSeconds getYear identicalMember \
ifThenElse int interval isAbsTime isBoolean isClassAd isError isInteger isList isReal isRelTime \
isString isUndefined join listToArgs log max member mergeEnvironment min pow quantize random real \
regexp regexpMember regexps relTime replace replaceAll round size split splitSinful splitSlotName \
splitTime splitUserName strcat strcmp stricmp string stringListAvg stringListIMember \
stringListISubsetMatch stringListMax stringListMember stringListMin stringListSize \
stringListSubsetMatch stringListSum stringList_regexpMember stringListsIntersect substr sum time \
timeZoneOffset toLower toUpper unparse unresolved userHome userMap versionEQ versionGE versionGT \
versionLE versionLT version_in_range versioncmp";

/// Attributes that hold text, so that a bare word beside one is a string without its quotes.
const TEXTUAL: &str = "AccountingGroup Arch DESIRED_Sites JobBatchName JobDurationCategory JobFlavour \
Machine OpSys OpSysAndVer OpSysName ProjectName SingularityImage";

fn among(list: &str, word: &str) -> bool {
    list.split(' ')
        .any(|known| known.eq_ignore_ascii_case(word))
}

fn check(command: &Command, report: &mut Report) {
    let Some(Ok(expression)) = &command.expression else {
        return;
    };
    if let Some(name) = expression.functions().find(|name| !among(FUNCTIONS, name)) {
        let finding = RULE.at(command.span, format!("`{name}` is not a ClassAd function"));
        report.add(finding.suggest(near::nearest(name, FUNCTIONS.split(' '))));
    }
    if let Some(word) = unquoted(command, expression) {
        let message = format!("`{word}` is taken as an attribute's name, not as a string");
        let help = format!("write `\"{}\"`", word.trim_matches('\''));
        report.add(RULE.at(command.span, message).help(help));
    }
    if [
        "requirements",
        "request_cpus",
        "request_memory",
        "request_disk",
    ]
    .contains(&command.name)
        && matches!(expression.words().exactly_one(), Ok((Kind::String, _)))
    {
        let finding = RULE.at(
            command.span,
            format!("`{}` is a string, so no machine matches", command.name),
        );
        report.add(finding.help("remove the outer quotes"));
    }
}

fn unquoted<'a>(command: &Command, expression: &Expression<'a>) -> Option<&'a str> {
    let is_set = |word: &str| command.job.command(&format!("MY.{word}")).is_some();
    if let Ok((Kind::Name, word)) = expression.words().exactly_one() {
        // HTCondor's own attributes are capitalised and have no digits.
        let looks_like_text = word.starts_with('\'')
            || !word.contains(|c: char| c.is_ascii_uppercase())
            || word.contains(|c: char| c.is_ascii_digit());
        let is_own = word.to_ascii_lowercase().starts_with("request")
            || among("Owner User AcctGroup DAGNodeName", word);
        let wants_text = looks_like_text
            || command
                .name
                .get(3..)
                .is_some_and(|name| among(TEXTUAL, name));
        return (command.is_attribute() && wants_text && !is_own && !is_set(word)).then_some(word);
    }
    let words = expression.words().chain([(Kind::Constant, "")]);
    words
        .tuple_windows()
        .find_map(|(left, operator, right, next)| {
            let compares =
                matches!(operator.1, "==" | "!=" | "=?=" | "=!=") && right.0 == Kind::Name;
            let is_bare = compares && !matches!(next.1, "." | "(") && !is_set(right.1);
            let is_constant = !right.1.contains(|c: char| c.is_ascii_lowercase());
            let is_text = right.1.starts_with('\'')
                || among(TEXTUAL, left.1)
                    && (is_constant || !left.1.eq_ignore_ascii_case("Machine"));
            (is_bare && is_text).then_some(right.1)
        })
}
