//! The one error type for data: what went wrong, and where.

use std::{fmt, io};

use avrel_schema::Report;
use avrel_schema::diagnostic::abridge;

/// The result of reading or writing data.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Data could not be read or written.
pub struct Error(Box<Details>); // Boxed to keep `Result` in registers in the decode loop.

/// What sort of failure an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system reported it.
    Io(io::ErrorKind),
    /// The input ends in the middle of something.
    Truncated,
    /// The input is not valid Avro or JSON.
    Malformed,
    /// A value does not fit the schema that it is to be written with.
    Invalid,
    /// A value of the writer's cannot be read with the reader's schema.
    Incompatible,
    /// The input is past one of the [`Limits`](avrel_schema::Limits).
    Limit,
}

struct Details {
    kind: ErrorKind,
    message: String,
    /// Innermost first, since it is gathered on the way out.
    path: Vec<String>,
    file: Option<String>,
    line: Option<(u64, usize)>,
    record: Option<u64>,
    offset: Option<u64>,
    /// A failure to write has nothing to do with the place that the input has reached.
    is_of_output: bool,
}

impl Error {
    /// An error with no place yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Error {
        let message = message.to_string();
        Error(Box::new(Details {
            kind,
            message,
            path: Vec::new(),
            file: None,
            line: None,
            record: None,
            offset: None,
            is_of_output: false,
        }))
    }

    #[cold]
    pub(crate) fn of_output(error: io::Error) -> Error {
        Error::from(error).of_target()
    }

    /// Marks it as a failure to write, which is shown without the place that the input has reached.
    #[cold]
    #[doc(hidden)]
    pub fn of_target(mut self) -> Error {
        self.0.is_of_output = true;
        self
    }

    /// One of the kind [`ErrorKind::Malformed`].
    #[cold]
    pub fn malformed(message: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Malformed, message)
    }

    /// One of the kind [`ErrorKind::Invalid`].
    #[cold]
    pub fn invalid(message: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Invalid, message)
    }

    #[cold]
    pub(crate) fn too_large(what: &str, limit: usize) -> Error {
        Error::new(
            ErrorKind::Limit,
            format!("{what} is larger than the limit of {limit} bytes (max-block-bytes)"),
        )
    }

    /// The error for passing [`max_depth`](avrel_schema::Limits::max_depth).
    #[cold]
    #[doc(hidden)]
    pub fn too_deep() -> Error {
        Error::new(ErrorKind::Limit, "values nest deeper than the limit (max-depth)")
    }

    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The byte offset in the input. For a fault inside a compressed block, that of the block.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// The number of the record, from 1.
    pub fn record(&self) -> Option<u64> {
        self.0.record
    }

    /// The line of JSON input, from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line.map(|(line, _)| line)
    }

    /// The column of JSON input, from 1.
    pub fn column(&self) -> Option<usize> {
        self.0.line.map(|(_, column)| column)
    }

    /// The place within the datum, such as `lines[2].price`; empty at the top level.
    pub fn path(&self) -> String {
        let path: String = self.0.path.iter().rev().map(String::as_str).collect();
        path.strip_prefix('.').unwrap_or(&path).to_owned()
    }

    /// Names the input, unless it is named already.
    #[cold]
    #[doc(hidden)]
    pub fn in_file(mut self, name: impl fmt::Display) -> Error {
        self.0.file.get_or_insert_with(|| name.to_string());
        self
    }

    /// Notes that the error came from inside this field.
    #[cold]
    pub fn in_field(self, name: &str) -> Error {
        self.inside(format!(".{}", abridge(name)))
    }

    /// Sets the number of the record, from 1, unless it is set already.
    #[cold]
    #[doc(hidden)]
    pub fn in_record(mut self, number: u64) -> Error {
        self.0.record.get_or_insert(number);
        self
    }

    /// Notes that the error came from inside this item of an array.
    #[cold]
    pub fn in_item(self, index: usize) -> Error {
        self.inside(format!("[{index}]"))
    }

    /// Notes that the error came from inside this entry of a map.
    #[cold]
    pub fn in_entry(self, key: &str) -> Error {
        self.inside(format!("[{:?}]", abridge(key)))
    }

    /// Sets the byte offset.
    #[cold]
    #[doc(hidden)]
    pub fn at_offset(mut self, offset: u64) -> Error {
        self.0.offset = Some(offset);
        self
    }

    #[cold]
    pub(crate) fn at_line(mut self, line: u64, column: usize) -> Error {
        self.0.line = Some((line, column));
        self
    }

    fn inside(mut self, segment: String) -> Error {
        self.0.path.push(segment);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = &self.0;
        if details.is_of_output {
            return f.write_str(&details.message);
        }
        if let Some(file) = &details.file {
            write!(f, "{file}: ")?;
        }
        let mut path = self.path();
        if details.path.len() > 24 {
            path = abridge(&path);
        }
        let places = [
            details.line.map(|(line, column)| format!("line {line}, column {column}")),
            details.record.map(|record| format!("record {record}")),
            details.offset.map(|offset| format!("byte {offset}")),
            (!path.is_empty()).then(|| format!("field {path}")),
        ];
        let places: Vec<String> = places.into_iter().flatten().collect();
        if !places.is_empty() {
            write!(f, "{}: ", places.join(", "))?;
        }
        f.write_str(&details.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::new(ErrorKind::Io(error.kind()), error)
    }
}

impl From<Report> for Error {
    fn from(report: Report) -> Error {
        Error::malformed(format!("the schema is not valid\n{report}"))
    }
}
