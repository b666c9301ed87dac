//! How a command ends when it does not succeed.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use avrel::Report;
use avrel::codec::ErrorKind;

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// Mistakes in sources, not yet shown.
    Report(Report),
    /// Bad input, or an operation that failed.
    Message(String),
    /// Flags that do not go together.
    Usage(String),
    /// Findings that were already shown.
    Findings,
    /// Whoever was reading standard output has seen enough.
    ClosedPipe,
}

impl Failure {
    pub fn file(action: &str, path: &Path, error: io::Error) -> Failure {
        Failure::Message(format!("cannot {action} {}: {error}", path.display()))
    }

    pub fn into_message(self) -> String {
        match self {
            Failure::Report(report) => report.to_line(),
            Failure::Message(message) | Failure::Usage(message) => message,
            Failure::Findings | Failure::ClosedPipe => String::new(),
        }
    }

    pub fn report(self) -> ExitCode {
        let status = match self {
            Failure::ClosedPipe => 0,
            Failure::Usage(_) => 2,
            _ => 1,
        };
        match self {
            Failure::Report(report) => crate::findings::show_text(&report),
            Failure::Message(message) | Failure::Usage(message) => note(&format!("error: {message}")),
            Failure::Findings | Failure::ClosedPipe => {}
        }
        ExitCode::from(status)
    }
}

impl From<Report> for Failure {
    fn from(report: Report) -> Failure {
        Failure::Report(report)
    }
}

impl From<avrel::Error> for Failure {
    fn from(error: avrel::Error) -> Failure {
        match error.kind() {
            ErrorKind::Io(io::ErrorKind::BrokenPipe) => Failure::ClosedPipe,
            _ => Failure::Message(error.to_string()),
        }
    }
}

impl From<avrel::client::Error> for Failure {
    fn from(error: avrel::client::Error) -> Failure {
        Failure::Message(error.to_string())
    }
}

impl From<avrel::kafka::Error> for Failure {
    fn from(error: avrel::kafka::Error) -> Failure {
        Failure::Message(error.to_string())
    }
}

impl From<avrel::registry::Error> for Failure {
    fn from(error: avrel::registry::Error) -> Failure {
        Failure::Message(error.to_string())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
            _ => Failure::Message(error.to_string()),
        }
    }
}

/// Writes a result to standard output.
pub fn print(text: &str) -> Outcome {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes())?;
    Ok(out.flush()?)
}

/// Writes a line to standard error. It may quote users' text, so control characters are made harmless.
pub fn note(line: &str) {
    let is_unsafe = |character: char| character.is_control() && character != '\n';
    _ = writeln!(io::stderr(), "{}", line.replace(is_unsafe, "\u{fffd}"));
}
