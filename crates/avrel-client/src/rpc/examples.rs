//! A service to test clients against.

use std::io::Read;
use std::sync::atomic::{AtomicU64, Ordering};

use avrel_codec::binary::Encoder;
use avrel_codec::json::tokens::{Piece, Scanner, Splitter};
use avrel_codec::json::{Encoding, FromJson};
use avrel_codec::typed::message;
use avrel_codec::{DatumReader, Error, Random, Result};
use avrel_schema::{Limits, Message, Protocol, TypeId};

use super::{Fault, Service, Thrown};

/// Answers with the first example that fits a call, and otherwise with random data.
pub struct Examples {
    protocol: Protocol,
    examples: Vec<Example>,
    seed: AtomicU64,
}

struct Example {
    message: String,
    /// With none, it fits every request.
    request: Option<Vec<u8>>,
    answer: Answer,
}

enum Answer {
    Response(Vec<u8>),
    Declared(Thrown),
    Undeclared(String),
}

impl Examples {
    /// The same seed gives the same random responses, in the same order.
    pub fn new(protocol: &Protocol, seed: u64) -> Examples {
        Examples { protocol: protocol.clone(), examples: Vec::new(), seed: seed.into() }
    }

    /// Reads JSON objects, each with `message`, perhaps `request`, and `response` or `error`.
    pub fn add(&mut self, input: impl Read) -> Result<()> {
        let (mut splitter, mut piece) =
            (Splitter::new(input, true, Limits::DEFAULT.max_block_bytes), Piece::default());
        while splitter.next(&mut piece)? {
            piece.for_each(|input| self.example(input).map(|example| self.examples.push(example)))?;
        }
        Ok(())
    }

    fn example(&self, input: &mut Scanner) -> Result<Example> {
        let [name, request, response, error] =
            input.members(["message", "request", "response", "error"], Limits::DEFAULT.max_depth)?;
        let name = name.ok_or_else(|| Error::invalid("an example needs a `message`"))?.text()?;
        let message = message(&self.protocol, &name)?;
        let request = request
            .map(|it| self.datum(message.request, it).map_err(|error| error.in_field("request")))
            .transpose()?;
        let answer = match (response, error) {
            (Some(response), None) => Answer::Response(
                self.datum(message.response, response).map_err(|error| error.in_field("response"))?,
            ),
            (None, Some(error)) => self.error(message, error).map_err(|error| error.in_field("error"))?,
            _ => return Err(Error::invalid("an example has either a `response` or an `error`")),
        };
        Ok(Example { message: name, request, answer })
    }

    fn error(&self, message: &Message, mut value: Scanner) -> Result<Answer> {
        if value.peek() == b'"' {
            return value.text().map(Answer::Undeclared);
        }
        let tries = message
            .errors
            .iter()
            .enumerate()
            .map(|(index, &id)| self.datum(id, value.clone()).map(|datum| Thrown { index, datum }));
        tries
            .reduce(Result::or)
            .unwrap_or_else(|| {
                Err(Error::invalid("the message declares no errors, so this must be a string"))
            })
            .map(Answer::Declared)
    }

    fn datum(&self, ty: TypeId, mut value: Scanner) -> Result<Vec<u8>> {
        let mut out = Encoder::new(Vec::new(), &Limits::DEFAULT);
        FromJson::new(&self.protocol.schema(ty), Encoding::Plain)
            .read(&mut value, &mut out)
            .map(|_| out.into_bytes())
    }
}

impl Service for Examples {
    fn protocol(&self) -> &Protocol {
        &self.protocol
    }

    fn call(&self, name: &str, request: &[u8]) -> Result<Vec<u8>, Fault<Thrown>> {
        let message = message(&self.protocol, name)?;
        let reader = DatumReader::new(&self.protocol.schema(message.request));
        let (given, mut response) = (reader.value(request)?, Vec::new());
        let fits = |it: &&Example| {
            it.message == name
                && it
                    .request
                    .as_ref()
                    .is_none_or(|wanted| reader.value(wanted).is_ok_and(|wanted| wanted == given))
        };
        match self.examples.iter().find(fits).map(|example| &example.answer) {
            Some(Answer::Response(response)) => return Ok(response.clone()),
            Some(Answer::Declared(thrown)) => return Err(Fault::Declared(thrown.clone())),
            Some(Answer::Undeclared(text)) => return Err(Fault::Undeclared(text.clone())),
            None => Random::new(
                &self.protocol.schema(message.response),
                self.seed.fetch_add(1, Ordering::Relaxed),
            )?
            .write(&mut response)?,
        }
        Ok(response)
    }
}
