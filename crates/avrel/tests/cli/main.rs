//! The binary, run as a user runs it.

mod breaking;
mod data;
mod docs;
mod generate;
mod kafka;
mod lint;
mod preprocess;
mod registry;
mod rpc;
mod sandbox;
mod schemas;
mod tables;
