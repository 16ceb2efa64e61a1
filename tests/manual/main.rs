//! What the manual promises: its transcripts, and installing.

mod install;
mod transcripts;
