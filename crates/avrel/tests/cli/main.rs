//! The binary, run as a user runs it.

mod breaking;
mod data;
mod docs;
mod generate;
mod lint;
mod preprocess;
mod registry;
mod sandbox;
mod schemas;
mod tables;
