//! Why a request failed.

use serde::{Deserialize, Serialize};

/// The result of a request to a registry.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal, as the registry words it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message} (error {error_code})")]
pub struct ApiError {
    /// Its first three digits are the HTTP status.
    pub error_code: u32,
    /// For people.
    pub message: String,
}

/// A request failed. No variant holds a credential.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The registry refused it.
    #[error("the registry answered: {0}")]
    Api(#[from] ApiError),
    /// No URL gave an answer, even after retries.
    #[error("cannot reach the registry at {url}: {reason}")]
    Unreachable {
        /// The last one that was tried.
        url: String,
        /// What went wrong there.
        reason: String,
    },
    /// The options or the answer make no sense.
    #[error("{0}")]
    Invalid(String),
    /// A value or message does not fit its schema.
    #[error(transparent)]
    Data(#[from] avrel_codec::Error),
}

impl ApiError {
    /// An error with this code.
    pub fn new(error_code: u32, message: impl Into<String>) -> ApiError {
        ApiError { error_code, message: message.into() }
    }

    /// The HTTP status.
    pub fn status(&self) -> u16 {
        let mut status = self.error_code;
        while status > 999 {
            status /= 10;
        }
        status as u16
    }
}

impl Error {
    /// The registry's error code, if it gave one.
    pub fn code(&self) -> Option<u32> {
        if let Error::Api(error) = self { Some(error.error_code) } else { None }
    }
}

/// Turns these error codes, and no others, into `None`. A plain 404 may only mean a wrong URL.
pub(super) fn absent_on<T>(codes: &[u32], result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.code().is_some_and(|code| codes.contains(&code)) => Ok(None),
        other => other.map(Some),
    }
}
