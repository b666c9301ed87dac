//! Decrypts the fields that a mapping marks.

use avrel_codec::{Error, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

/// The value of an encrypted field.
#[derive(Clone, Copy)]
pub enum Ciphertext<'a> {
    /// That of a `string`.
    Text(&'a str),
    /// That of `bytes`.
    Bytes(&'a [u8]),
}

/// Turns ciphertext into the plain value. A failure has no reason, so that none can show the value.
pub trait Decryptor: Send + Sync {
    /// For a `string`, the result must be UTF-8.
    fn decrypt(&self, value: Ciphertext) -> Option<Vec<u8>>;
}

/// AES-256-GCM. A value is a nonce of 12 bytes, the ciphertext and a tag of 16; in a string, all that in base64.
pub struct AesGcm(LessSafeKey);

impl AesGcm {
    /// The key is 32 bytes, in base64.
    pub fn new(key: &str) -> Result<AesGcm> {
        let key =
            BASE64_STANDARD.decode(key.trim()).ok().and_then(|key| UnboundKey::new(&AES_256_GCM, &key).ok());
        key.map(|key| AesGcm(LessSafeKey::new(key)))
            .ok_or_else(|| Error::invalid("a key must be 32 bytes in base64"))
    }
}

impl Decryptor for AesGcm {
    fn decrypt(&self, value: Ciphertext) -> Option<Vec<u8>> {
        let mut bytes = match value {
            Ciphertext::Text(text) => BASE64_STANDARD.decode(text).ok()?,
            Ciphertext::Bytes(bytes) => bytes.to_vec(),
        };
        let nonce = Nonce::assume_unique_for_key(*bytes.first_chunk()?);
        let len = self.0.open_within(nonce, Aad::empty(), &mut bytes, NONCE_LEN..).ok()?.len();
        bytes.truncate(len);
        Some(bytes)
    }
}
