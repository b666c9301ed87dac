//! A protocol's calls, apart from any transport.

use std::fmt;

use avrel_schema::{Limits, Message, Protocol};

use crate::binary::{Decoder, Encoder};
use crate::{Error, ErrorKind, Result};

/// Something that answers the calls of a protocol: a program's own code, or a client that asks a server.
pub trait Service {
    /// The protocol in which requests, responses and errors are encoded.
    fn protocol(&self) -> &Protocol;
    /// Takes the parameters as one datum, and gives the response as one.
    fn call(&self, message: &str, request: &[u8]) -> Result<Vec<u8>, Fault<Thrown>>;
}

impl<S: Service + ?Sized> Service for &S {
    fn protocol(&self) -> &Protocol {
        S::protocol(self)
    }

    fn call(&self, message: &str, request: &[u8]) -> Result<Vec<u8>, Fault<Thrown>> {
        S::call(self, message, request)
    }
}

/// Why a call has no response.
#[derive(Debug)]
pub enum Fault<E = !> {
    /// One of the errors that its message declares.
    Declared(E),
    /// The service failed in another way, and says this.
    Undeclared(String),
    /// It could not be sent, or the answer could not be read. It may have been carried out.
    Failed(Error),
}

/// A declared error, still encoded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thrown {
    /// Its position in [`Message::errors`].
    pub index: usize,
    /// Its value.
    pub datum: Vec<u8>,
}

impl<E> Fault<E> {
    /// Gives a declared error another form.
    pub fn map<T>(self, convert: impl FnOnce(E) -> Result<T>) -> Fault<T> {
        match self {
            Fault::Declared(error) => convert(error).map_or_else(Fault::Failed, Fault::Declared),
            Fault::Undeclared(text) => Fault::Undeclared(text),
            Fault::Failed(error) => Fault::Failed(error),
        }
    }
}

impl<E> From<Error> for Fault<E> {
    fn from(error: Error) -> Self {
        Fault::Failed(error)
    }
}

impl<E: fmt::Debug> fmt::Display for Fault<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Declared(error) => write!(f, "the call failed with {error:?}"),
            Fault::Undeclared(text) => write!(f, "the call failed: {text}"),
            Fault::Failed(error) => error.fmt(f),
        }
    }
}

impl<E: fmt::Debug> std::error::Error for Fault<E> {}

/// The message of this name, or an error that lists the others.
#[doc(hidden)]
pub fn message<'p>(protocol: &'p Protocol, name: &str) -> Result<&'p Message> {
    protocol.message(name).ok_or_else(|| unknown_message(protocol, name))
}

/// The error for a name that no message has.
#[doc(hidden)]
pub fn unknown_message(protocol: &Protocol, name: &str) -> Error {
    let names: Vec<&str> = protocol.messages.iter().map(|it| it.name.as_str()).collect();
    let [name, names] = [name, &names.join(", ")].map(avrel_schema::diagnostic::abridge);
    Error::invalid(format!("{} has no message `{name}`, only {names}", protocol.name))
}

/// The error for a declared one that a call's message does not have.
#[doc(hidden)]
pub fn unknown_error() -> Error {
    Error::new(ErrorKind::Incompatible, "the service gave an error that the message does not declare")
}

/// The datum that `write` makes.
#[doc(hidden)]
pub fn to_datum(write: impl FnOnce(&mut Encoder) -> Result<()>) -> Result<Vec<u8>> {
    let mut out = Encoder::new(Vec::new(), &Limits::DEFAULT);
    write(&mut out).map(|()| out.into_bytes())
}

/// What `read` makes of a datum.
#[doc(hidden)]
pub fn from_datum<'a, T>(datum: &'a [u8], read: impl FnOnce(&mut Decoder<'a>) -> Result<T>) -> Result<T> {
    read(&mut Decoder::new(datum, &Limits::DEFAULT))
}

/// Parses the protocol that generated code carries.
///
/// # Panics
///
/// If the text was edited into something else than a protocol.
#[doc(hidden)]
pub fn embedded_protocol(text: &str) -> Protocol {
    Protocol::parse(text).unwrap_or_else(|report| panic!("generated code was edited: {report}"))
}
