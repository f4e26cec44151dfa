//! Tests that put the same questions to several CLIs.

mod instructions;
mod payloads;
mod screens;
