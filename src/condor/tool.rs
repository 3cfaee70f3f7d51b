//! Running one of HTCondor's commands, which can hang for minutes when a daemon is away.

use std::ffi::OsStr;
use std::io::{self, Seek, Write};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::Ad;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum ToolError {
    #[error("cannot run {0}: {1}")]
    #[diagnostic(help("this needs an HTCondor access point, with its commands on the PATH"))]
    CannotRun(&'static str, io::Error),
    #[error("{0} did not answer within {1:?}")]
    TimedOut(&'static str, Duration),
    #[error("{0} failed: {1}")]
    Failed(&'static str, String),
}

pub struct Tool {
    name: &'static str,
    command: Command,
    input: String,
    timeout: Duration,
}

impl Tool {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            command: Command::new(name),
            input: String::new(),
            timeout: Duration::from_secs(20),
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn input(mut self, text: &str) -> Self {
        text.clone_into(&mut self.input);
        self
    }

    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Its standard output, if it succeeds.
    pub fn text(self) -> Result<String, ToolError> {
        let name = self.name;
        let output = self.output()?;
        if !output.status.success() {
            let message = String::from_utf8_lossy(&output.stderr);
            let words: Vec<_> = message.split_whitespace().take(60).collect();
            return Err(ToolError::Failed(name, words.join(" ")));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// For `condor_status`, `condor_q` and `condor_history`. An attribute may be an expression.
    pub fn ads(self, attributes: &[&str]) -> Result<Vec<Ad>, ToolError> {
        let text = self.args(["-autoformat:t"]).args(attributes).text()?;
        Ok(Ad::parse_table(attributes, &text))
    }

    fn output(mut self) -> Result<Output, ToolError> {
        let name = self.name;
        let cannot_run = |error| ToolError::CannotRun(name, error);
        let stdin = self.stdin().map_err(cannot_run)?;
        let command = self.command.stdin(stdin);
        let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().map_err(cannot_run)?;
        let pid = Pid::from_child(&child);
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait_with_output()));
        match receiver.recv_timeout(self.timeout) {
            Ok(output) => output.map_err(cannot_run),
            Err(_) => {
                kill_process(pid, Signal::KILL).ok();
                Err(ToolError::TimedOut(name, self.timeout))
            }
        }
    }

    /// A file, since writing to a pipe could block beyond the timeout.
    fn stdin(&self) -> io::Result<Stdio> {
        if self.input.is_empty() {
            return Ok(Stdio::null());
        }
        let mut file = tempfile::tempfile()?;
        file.write_all(self.input.as_bytes())?;
        file.rewind()?;
        Ok(file.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn input_reaches_the_tool() {
        assert_eq!(Tool::new("cat").input("a\n").text().unwrap(), "a\n");
    }

    #[test]
    fn each_way_of_failing_names_the_tool() {
        let message = |tool: Tool| tool.text().unwrap_err().to_string();
        let failing = Tool::new("sh").args(["-c", "echo 'no\n schedd' >&2; exit 1"]);
        assert_eq!(message(failing), "sh failed: no schedd");
        let hanging = Tool::new("sleep").args(["600"]).timeout(Duration::ZERO);
        assert!(message(hanging).starts_with("sleep did not answer"));
        assert!(message(Tool::new("condor_absent")).starts_with("cannot run condor_absent"));
    }
}
