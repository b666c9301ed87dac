//! Loads tables into PostgreSQL through COPY.

use std::fmt::NumBuffer;
use std::io::Write;

use arrow_array::RecordBatch;
use avrel_client::postgres::{Server, describe};
use avrel_codec::{Error, Result};
use postgres::Client;
use postgres::types::{ToSql, Type};

use super::ddl::{list, quoted};
use super::sql::Database;
use crate::text::{Typed, Values};
use crate::{Dialect, Scalar, Table, failed};

pub(super) struct Postgres {
    client: Client,
    is_in_transaction: bool,
}

fn refused(error: postgres::Error) -> Error {
    failed(format!("PostgreSQL: {}", describe(&error))).of_target()
}

impl Postgres {
    pub(super) fn connect(url: &str) -> Result<Postgres> {
        Ok(Postgres {
            client: Server::new(url).map_err(failed)?.connect().map_err(refused)?,
            is_in_transaction: false,
        })
    }
}

impl Database for Postgres {
    const DIALECT: Dialect = Dialect::Postgres;

    fn begin(&mut self) -> Result<()> {
        self.is_in_transaction = true;
        // Each statement after the lock must see what the load before this one committed.
        // A foreign key's check is planned once: for a table that starts small, as a scan of it for every row.
        self.execute(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL enable_seqscan = off; SET LOCAL jit = off;
            SELECT pg_advisory_xact_lock(1635152492, hashtext(current_schema()))",
        )
    }

    fn execute(&mut self, statements: &str) -> Result<()> {
        self.client.batch_execute(statements).map_err(refused)
    }

    fn query(&mut self, statement: &str, parameters: &[&str]) -> Result<Vec<String>> {
        let parameters: Vec<(&(dyn ToSql + Sync), Type)> =
            parameters.iter().map(|it| (it as _, Type::TEXT)).collect();
        Ok(self
            .client
            .query_typed(statement, &parameters)
            .map_err(refused)?
            .iter()
            .map(|row| row.try_get(0).unwrap_or_default())
            .collect())
    }

    fn columns(&mut self, table: &str) -> Result<Vec<String>> {
        let statement = "SELECT attname::text FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped
            AND attrelid = to_regclass(quote_ident(current_schema()) || '.' || quote_ident($1))";
        self.query(statement, &[table])
    }

    fn enforced_type(&mut self, table: &str, column: &str) -> Result<Option<String>> {
        let statement = "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attname = $2
            AND attrelid = to_regclass(quote_ident(current_schema()) || '.' || quote_ident($1))";
        let short = |name: String| {
            name.replace(" with time zone", "tz").replace(" without time zone", "").replace(',', ", ")
        };
        Ok(self.query(statement, &[table, column])?.pop().map(short))
    }

    fn insert(&mut self, into: &str, table: &Table, batches: &[RecordBatch]) -> Result<()> {
        let mut copy = self
            .client
            .copy_in(&format!("COPY {} ({}) FROM STDIN", quoted(into), list(&table.columns)))
            .map_err(refused)?;
        let mut text = Vec::new();
        for batch in batches {
            let columns = Values::of(table, batch);
            for row in 0..batch.num_rows() {
                for (at, values) in columns.iter().enumerate() {
                    cell(values, row, &mut text);
                    text.push(if at + 1 == columns.len() { b'\n' } else { b'\t' });
                }
                // The server works on what it has while more is made.
                if text.len() > 32 << 10 && copy.write_all(&std::mem::take(&mut text)).is_err() {
                    return copy
                        .finish()
                        .map_err(refused)
                        .and(Err(failed("the connection to PostgreSQL was lost")));
                }
            }
        }
        let sent = copy.write_all(&text);
        copy.finish().map_err(refused).and(Ok(sent?))
    }

    fn commit(&mut self) -> Result<()> {
        self.is_in_transaction = false;
        self.execute("COMMIT")
    }

    fn roll_back(&mut self) {
        if std::mem::take(&mut self.is_in_transaction) {
            _ = self.execute("ROLLBACK");
        }
    }
}

fn cell(values: &Values, row: usize, out: &mut Vec<u8>) {
    match (&values.typed, values.scalar) {
        _ if values.is_null(row) => out.extend_from_slice(b"\\N"),
        (Typed::Text(texts), _) => {
            for part in texts.value(row).as_bytes().split_inclusive(|byte| b"\\\t\n\r".contains(byte)) {
                match part.split_last() {
                    Some((special @ (b'\\' | b'\t' | b'\n' | b'\r'), plain)) => {
                        out.extend(plain.iter().copied().chain(special.escape_ascii()))
                    }
                    _ => out.extend_from_slice(part),
                }
            }
        }
        (Typed::Bytes(bytes), _) => {
            out.extend_from_slice(b"\\\\x");
            out.extend(
                bytes
                    .value(row)
                    .iter()
                    .flat_map(|byte| [byte >> 4, byte & 15])
                    .map(|digit| b"0123456789abcdef"[usize::from(digit)]),
            );
        }
        (Typed::Long(numbers), Scalar::Timestamp(9) | Scalar::LocalTimestamp(9)) => {
            out.extend_from_slice(numbers[row].format_into(&mut NumBuffer::new()).as_bytes())
        }
        _ => values.write(row, out),
    }
}
