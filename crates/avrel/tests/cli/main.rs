//! The binary, run as a user runs it.

mod docs;
mod sandbox;
mod schemas;
