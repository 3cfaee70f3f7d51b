//! The text of one event.

use std::time::UNIX_EPOCH;

use super::{EventKind, Exit, JobId, Usage};
use crate::condor::is_host_name;
use crate::syntax::Text;

/// An event before it is tied to a node: only some events name theirs.
pub struct Record {
    pub node: Option<Text>,
    pub job: JobId,
    pub clock_seconds: u64,
    pub kind: EventKind,
}

/// `None` for other kinds of event, and for damaged ones.
pub fn record(text: &str) -> Option<Record> {
    let (header, body) = text.split_once('\n')?;
    let [number, job, date, time, title] = *header.splitn(5, ' ').collect::<Vec<_>>() else {
        return None;
    };
    let first_line = body.lines().next().unwrap_or_default().trim();
    let kind = match number {
        "000" => EventKind::Submitted,
        "001" => EventKind::Executing {
            machine: machine(title, body),
        },
        "004" | "007" | "024" => EventKind::Evicted { usage: usage(body) },
        "005" => EventKind::Terminated {
            exit: exit(first_line)?,
            usage: usage(body),
        },
        "002" => EventKind::Aborted {
            reason: title.to_owned(),
        },
        "009" => EventKind::Aborted {
            reason: first_line.to_owned(),
        },
        "012" => EventKind::Held {
            reason: first_line.to_owned(),
            code: number_after(body, "\n\tCode ").unwrap_or(0),
        },
        "013" => EventKind::Released,
        "016" => EventKind::PostScriptEnded(exit(first_line)?),
        "034" => EventKind::PreSkipped,
        "035" => EventKind::FactoryOpened,
        "036" => EventKind::FactoryClosed {
            complete: first_line.ends_with("\tComplete"),
        },
        _ => return None,
    };
    let names_its_node = matches!(number, "000" | "016" | "034" | "035");
    Some(Record {
        node: names_its_node.then(|| node(body)).flatten(),
        job: job_id(job)?,
        clock_seconds: clock_seconds(date, time)?,
        kind,
    })
}

/// Whether a line begins an event, like `005 (012.000.000) ...`.
pub fn is_header(line: &[u8]) -> bool {
    matches!(
        line,
        [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b' ', b'(', ..]
    )
}

fn job_id(text: &str) -> Option<JobId> {
    let mut numbers = text.trim_matches(['(', ')']).split('.');
    let mut next = || numbers.next()?.parse().ok();
    Some(JobId {
        cluster: next()?,
        process: next()?,
        subprocess: next()?,
    })
}

/// DEFAULT_USERLOG_FORMAT_OPTIONS allows `2027-01-02` or `01/02`, and a fraction and a `Z` after
/// the time. The year that stands in is a leap year.
fn clock_seconds(date: &str, time: &str) -> Option<u64> {
    let text = match date.split_once('/') {
        Some((month, day)) => format!("2000-{month}-{day} {time}"),
        None => format!("{date} {time}"),
    };
    let moment = humantime::parse_rfc3339_weak(&text).ok()?;
    Some(moment.duration_since(UNIX_EPOCH).ok()?.as_secs())
}

fn node(body: &str) -> Option<Text> {
    body.lines().map(str::trim).find_map(|line| {
        if let Some(name) = line.strip_prefix("DAG Node: ") {
            return Some(name.into());
        }
        let (_, literal) = line.strip_prefix('[')?.split_once(" DAGNodeName = \"")?;
        unescape(literal.as_bytes())
    })
}

/// Reads a ClassAd string up to its closing quote. Bytes beyond ASCII stand in octal.
fn unescape(mut rest: &[u8]) -> Option<Text> {
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [] => return None,
            [b'"', ..] => return Some(Text::from_utf8_lossy(&bytes)),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', escaped, ..] => (escaped, 2),
            [plain, ..] => (plain, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

fn machine(title: &str, body: &str) -> Option<Text> {
    let alias = title.split_once("alias=");
    let alias = alias.and_then(|(_, rest)| rest.split(['&', '>']).next());
    let slot = (body.lines()).find_map(|line| line.trim().strip_prefix("SlotName: "));
    let name = alias.or_else(|| Some(slot?.rsplit_once('@')?.1))?;
    is_host_name(name).then(|| name.into())
}

fn exit(line: &str) -> Option<Exit> {
    let code = number_after(line, "Normal termination (return value ").map(Exit::Code);
    code.or_else(|| number_after(line, "Abnormal termination (signal ").map(Exit::Signal))
}

fn usage(body: &str) -> Usage {
    let mut usage = Usage::default();
    for line in body.lines().map(str::trim) {
        let before = |label| line.strip_suffix(label)?.trim().parse().ok();
        if let Some(bytes) = before("-  Run Bytes Received By Job") {
            usage.input_bytes = bytes;
        } else if let Some(bytes) = before("-  Run Bytes Sent By Job") {
            usage.output_bytes = bytes;
        } else if line.starts_with("TimeExecute") {
            // 23 logs the time since 1970 for a job that was removed while it ran.
            usage.run_seconds = number_after(line, ":").filter(|&seconds| seconds < 1_000_000_000);
        }
    }
    usage
}

fn number_after<T: std::str::FromStr>(text: &str, label: &str) -> Option<T> {
    let (_, rest) = text.split_once(label)?;
    let word = rest.split_whitespace().next()?;
    word.trim_end_matches(')').parse().ok()
}
