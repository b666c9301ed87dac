//! A message that was read, and what is kept of one that cannot be used.

use rdkafka::message::{BorrowedMessage, Headers, Message as _};

use super::{Error, headers};

/// One message, still in librdkafka's buffer.
pub struct Message<'c>(pub(super) BorrowedMessage<'c>);

#[allow(missing_docs)]
impl Message<'_> {
    pub fn partition(&self) -> i32 {
        self.0.partition()
    }

    pub fn offset(&self) -> i64 {
        self.0.offset()
    }

    /// In milliseconds since 1970.
    pub fn time(&self) -> Option<i64> {
        self.0.timestamp().to_millis()
    }

    pub fn key(&self) -> Option<&[u8]> {
        self.0.key()
    }

    /// None for a tombstone.
    pub fn value(&self) -> Option<&[u8]> {
        self.0.payload()
    }

    pub fn headers(&self) -> impl Iterator<Item = (&str, Option<&[u8]>)> {
        // rdkafka panics on a name that is not UTF-8, which Kafka's protocol does not allow.
        let all = self
            .0
            .headers()
            .into_iter()
            .flat_map(|headers| (0..headers.count()).map(move |at| (headers, at)));
        all.filter_map(|(headers, at)| std::panic::catch_unwind(|| headers.get(at)).ok())
            .map(|it| (it.key, it.value))
    }

    #[doc(hidden)]
    pub fn to_stored(&self) -> Stored {
        let headers = self.headers().map(|(name, value)| (name.to_owned(), value.map(Into::into))).collect();
        Stored {
            partition: self.partition(),
            offset: self.offset(),
            key: self.key().map(Into::into),
            value: self.value().map(Into::into),
            headers,
        }
    }
}

/// A message that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("partition {}, offset {}: {reason}", .message.partition, .message.offset)]
pub struct Unusable {
    /// The message.
    pub message: Stored,
    /// What is wrong with it.
    pub reason: avrel_codec::Error,
}

/// A copy of a message.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
#[doc(hidden)]
pub struct Stored {
    pub partition: i32,
    pub offset: i64,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
}

impl Stored {
    /// The error that says why it cannot be used.
    pub fn unusable(self, reason: avrel_codec::Error) -> Error {
        Error::Unusable(Box::new(Unusable { message: self, reason }))
    }
}

impl Unusable {
    /// One line of a rejects file.
    #[doc(hidden)]
    pub fn to_json_line(&self, topic: &str) -> String {
        let Stored { partition, offset, key, value, headers } = &self.message;
        let (topic, reason) = (serde_json::json!(topic), serde_json::json!(self.reason.to_string()));
        let mut line = format!(
            r#"{{"topic":{topic},"partition":{partition},"offset":{offset},"reason":{reason},"key":"#
        )
        .into_bytes();
        headers::write_bytes(key.as_deref(), &mut line);
        line.extend(br#","value":"#);
        headers::write_bytes(value.as_deref(), &mut line);
        line.extend(br#","headers":"#);
        headers::write(headers.iter().map(|(name, value)| (name.as_str(), value.as_deref())), &mut line);
        String::from_utf8_lossy_owned(line) + "}\n"
    }
}
