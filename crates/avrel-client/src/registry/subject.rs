//! The names of subjects.

use std::str::FromStr;

/// How the subject of a topic's messages is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// `<topic>-value` and `<topic>-key`.
    Topic,
    /// The type's full name.
    Record,
    /// `<topic>-<full name>`.
    TopicRecord,
}

/// A half of a Kafka message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Part {
    Key,
    Value,
}

impl Strategy {
    /// The subject for one part of a topic's messages, which is of the type with this full name.
    pub fn subject(self, topic: &str, part: Part, full_name: &str) -> String {
        match (self, part) {
            (Strategy::Topic, Part::Key) => format!("{topic}-key"),
            (Strategy::Topic, Part::Value) => format!("{topic}-value"),
            (Strategy::Record, _) => full_name.to_owned(),
            (Strategy::TopicRecord, _) => format!("{topic}-{full_name}"),
        }
    }
}

impl FromStr for Strategy {
    type Err = String;

    /// Also takes the names of Confluent's classes, such as `TopicNameStrategy`.
    fn from_str(name: &str) -> Result<Strategy, String> {
        match name {
            "topic" | "TopicNameStrategy" => Ok(Strategy::Topic),
            "record" | "RecordNameStrategy" => Ok(Strategy::Record),
            "topic-record" | "TopicRecordNameStrategy" => Ok(Strategy::TopicRecord),
            _ => Err(format!("`{name}` is not a strategy; they are topic, record and topic-record")),
        }
    }
}

/// Splits `:.ctx:name` into `:.ctx:` and `name`. The default context is the empty prefix.
#[doc(hidden)]
pub fn split_context(subject: &str) -> (&str, &str) {
    match subject.strip_prefix(":.").map(|rest| rest.find(':')) {
        Some(Some(0)) => ("", &subject[3..]),
        Some(Some(end)) => subject.split_at(end + 3),
        _ => ("", subject),
    }
}
