//! Single, self-contained schemas.

mod defaults;
mod names;
mod printing;
mod syntax;

use avrel_schema::{Code, Schema};

fn parse(schema: impl ToString) -> Schema {
    Schema::parse(&schema.to_string()).unwrap()
}

fn codes(schema: impl ToString) -> Vec<Code> {
    let report = Schema::parse(&schema.to_string()).unwrap_err();
    report.diagnostics().iter().filter(|mistake| mistake.is_error()).map(|mistake| mistake.code).collect()
}

fn crc(schema: &Schema) -> String {
    schema.fingerprint().to_le_bytes().iter().map(|byte| format!("{byte:02x}")).collect()
}
