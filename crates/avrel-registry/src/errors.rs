//! The API's error codes. Where clients compare a message, it is worded as they expect.

use std::fmt::Display;

pub(crate) use avrel_client::registry::ApiError;

pub(crate) type Result<T> = std::result::Result<T, ApiError>;

pub(crate) fn no_subject(subject: &str) -> ApiError {
    ApiError::new(40401, format!("Subject '{subject}' not found."))
}

pub(crate) fn no_version(version: impl Display) -> ApiError {
    ApiError::new(40402, format!("Version {version} not found."))
}

pub(crate) fn no_schema() -> ApiError {
    ApiError::new(40403, "Schema not found")
}

pub(crate) fn no_id(id: impl Display) -> ApiError {
    ApiError::new(40403, format!("Schema {id} not found"))
}

pub(crate) fn invalid_schema(reason: impl Display) -> ApiError {
    ApiError::new(42201, format!("Invalid schema: {reason}"))
}

pub(crate) fn not_permitted(reason: impl Into<String>) -> ApiError {
    ApiError::new(42205, reason)
}

pub(crate) fn store_failed(error: crate::Error) -> ApiError {
    ApiError::new(50001, format!("Error in the backend data store: {error}"))
}
