//! The file of users: their rights, and hashes of their secrets.

use std::collections::BTreeMap;
use std::io::Write;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use avrel_codec::AtomicFile;
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use foldhash::HashMap;
use ring::digest::{SHA256, digest};
use ring::pbkdf2::{self, PBKDF2_HMAC_SHA256};
use ring::rand::SystemRandom;
use serde::Deserialize;

use crate::access::Actor;
use crate::{Error, Rights};

/// OWASP's figure for PBKDF2 with SHA-256.
const ITERATIONS: NonZeroU32 = NonZeroU32::new(600_000).unwrap();

/// How a new user proves who they are.
pub enum Secret {
    /// A random token, which serves as a bearer token and as the Basic password.
    Generated,
    /// A password of the user's own, for Basic only. It is hashed slowly, since it may be guessable.
    Password(String),
}

/// The users of a registry, as read from a TOML file.
pub struct Credentials {
    path: PathBuf,
    text: String,
    users: BTreeMap<String, (String, Arc<Actor>)>,
    /// By the digest of an `Authorization` header that was found right, so that the slow hash runs once.
    verified: RwLock<HashMap<Vec<u8>, Arc<Actor>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    users: BTreeMap<String, User>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct User {
    secret: String,
    #[serde(default)]
    read: Vec<String>,
    #[serde(default)]
    write: Vec<String>,
    #[serde(default)]
    admin: Vec<String>,
}

fn read(path: &Path) -> Result<String, Error> {
    std::fs::read_to_string(path).map_err(|error| Error(format!("cannot read {}: {error}", path.display())))
}

impl Credentials {
    /// Reads the file.
    pub fn load(path: &Path) -> Result<Credentials, Error> {
        Self::parse(path, read(path)?)
    }

    /// Adds a user to the file, creating it if need be. Returns the token if one was generated; only its hash is kept.
    pub fn add_user(
        path: &Path,
        name: &str,
        secret: Secret,
        rights: &Rights,
    ) -> Result<Option<String>, Error> {
        if name.is_empty() || name.contains(|it: char| it == ':' || it.is_control()) {
            return Err(Error(
                "a user's name cannot be empty, or hold a colon or a control character".into(),
            ));
        }
        let earlier = if path.exists() { Self::load(path)?.text } else { String::new() };
        let random: [u8; 32] = ring::rand::generate(&SystemRandom::new())
            .map_err(|_| Error("the system gave no random bytes".into()))?
            .expose();
        let (hash, token) = match secret {
            Secret::Generated => {
                let token = format!("avrel_{}", BASE64_URL_SAFE_NO_PAD.encode(random));
                (token_hash(token.as_bytes()), Some(token))
            }
            Secret::Password(password) => {
                let mut key = [0; 32];
                pbkdf2::derive(PBKDF2_HMAC_SHA256, ITERATIONS, &random, password.as_bytes(), &mut key);
                (
                    format!(
                        "pbkdf2-sha256${ITERATIONS}${}${}",
                        BASE64_STANDARD.encode(random),
                        BASE64_STANDARD.encode(key)
                    ),
                    None,
                )
            }
        };
        // A JSON string is also a TOML one.
        let mut text = format!("{earlier}\n[users.{}]\nsecret = \"{hash}\"\n", serde_json::json!(name));
        for (right, prefixes) in [("read", &rights.read), ("write", &rights.write), ("admin", &rights.admin)]
        {
            text.extend(
                (!prefixes.is_empty()).then(|| format!("{right} = {}\n", serde_json::json!(prefixes))),
            );
        }
        if Self::parse(path, earlier)?.users.contains_key(name) {
            return Err(Error(format!(
                "{} already has the user {name}; remove that table first",
                path.display()
            )));
        }
        save(path, Self::parse(path, text)?.text.trim_start())
            .map_err(|error| Error(format!("cannot write {}: {error}", path.display())))?;
        Ok(token)
    }

    /// The file as it is now, if it has changed.
    pub(crate) fn reload(&self) -> Result<Option<Credentials>, Error> {
        let text = read(&self.path)?;
        (text != self.text).then(|| Self::parse(&self.path, text)).transpose()
    }

    /// The user whose header this is, if it was seen before.
    pub(crate) fn known(&self, authorization: &[u8]) -> Option<Arc<Actor>> {
        self.verified
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(digest(&SHA256, authorization).as_ref())
            .cloned()
    }

    /// Checks a header against the tokens, and with `may_be_slow` against the passwords too.
    pub(crate) fn verify(&self, authorization: &[u8], may_be_slow: bool) -> Option<Arc<Actor>> {
        let (scheme, value) = std::str::from_utf8(authorization).ok()?.split_once(' ')?;
        let (_, actor) = if scheme.eq_ignore_ascii_case("bearer") {
            let hash = token_hash(value.trim().as_bytes());
            self.users.values().find(|(secret, _)| *secret == hash)?
        } else {
            let pair =
                BASE64_STANDARD.decode(value.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
            let (name, password) = pair.split_at(pair.iter().position(|&byte| byte == b':')?);
            let is_right = |secret: &str| {
                secret == token_hash(&password[1..])
                    || (may_be_slow && is_password(secret, &password[1..]).is_some())
            };
            self.users.get(std::str::from_utf8(name).ok()?).filter(|(secret, _)| is_right(secret))?
        };
        let mut verified = self.verified.write().unwrap_or_else(PoisonError::into_inner);
        // One secret has many spellings, so the table needs a bound.
        if verified.len() < 16 * self.users.len() {
            verified.insert(digest(&SHA256, authorization).as_ref().to_vec(), actor.clone());
        }
        Some(actor.clone())
    }

    fn parse(path: &Path, text: String) -> Result<Credentials, Error> {
        // The line is not quoted, since someone may have put a password on it.
        let file: File = toml::from_str(&text).map_err(|error| {
            let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
            Error(format!("{}: line {line} is not valid; a user is a table [users.NAME] with secret, read, write and admin", path.display()))
        })?;
        let mut users = BTreeMap::new();
        for (name, User { secret, read, write, admin }) in file.users {
            if !secret.starts_with("sha256$") && !secret.starts_with("pbkdf2-sha256$") {
                return Err(Error(format!(
                    "{}: the secret of {name} is not a hash; use `avrel registry add-user`",
                    path.display()
                )));
            }
            users.insert(
                name.clone(),
                (secret, Arc::new(Actor { name, rights: Rights { read, write, admin } })),
            );
        }
        Ok(Credentials { path: path.to_owned(), text, users, verified: RwLock::default() })
    }
}

fn token_hash(token: &[u8]) -> String {
    format!("sha256${}", BASE64_STANDARD.encode(digest(&SHA256, token)))
}

fn is_password(secret: &str, password: &[u8]) -> Option<()> {
    let mut parts = secret.strip_prefix("pbkdf2-sha256$")?.split('$');
    let iterations = parts.next()?.parse().ok()?;
    let [salt, key] =
        [parts.next()?, parts.next()?].map(|part| BASE64_STANDARD.decode(part).unwrap_or_default());
    pbkdf2::verify(PBKDF2_HMAC_SHA256, iterations, &salt, password, &key).ok()
}

fn save(path: &Path, text: &str) -> std::io::Result<()> {
    let mut file = AtomicFile::create(path)?;
    #[cfg(unix)]
    if !path.exists() {
        file.file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    file.write_all(text.as_bytes())?;
    file.commit()
}
