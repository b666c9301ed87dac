//! The attributes that mark a type, field or symbol as on its way out.

use crate::Type;
use crate::json::{Json, Object, Value};

fn reason(json: &Json) -> Option<&str> {
    (!matches!(json.value, Value::Null | Value::Boolean(false))).then(|| json.as_str().unwrap_or_default())
}

impl Object {
    /// The reason, which may be empty, if these attributes have `deprecated`.
    pub fn deprecation(&self) -> Option<&str> {
        reason(self.get("deprecated")?)
    }
}

impl Type {
    /// The same for a symbol. `deprecated-symbols` lists symbols, or maps them to reasons.
    pub fn symbol_deprecation(&self, symbol: &str) -> Option<&str> {
        let symbols = self.attributes.get("deprecated-symbols")?;
        match symbols.as_array() {
            Some(listed) => listed.iter().any(|it| it.as_str() == Some(symbol)).then_some(""),
            None => reason(symbols.get(symbol)?),
        }
    }
}
