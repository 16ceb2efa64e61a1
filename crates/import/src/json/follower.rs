//! Whether the value after each row's lone address is really its end or its mask.

use anyhow::{Result, bail};

use super::object::Text;
use crate::bounds::{Row, is_whole_range, widens};
use crate::show::quoted;

#[derive(Default)]
pub enum Follower {
    #[default]
    Unseen,
    /// Under this key, in every row so far.
    MayWiden(String),
    IsField,
}

impl Follower {
    /// `at` is the column that is being read as the whole range.
    pub fn observe(&mut self, keys: &[Text], values: &Vec<Text>, at: usize) {
        let (address, next) = (values.cell(at), values.cell(at + 1));
        if matches!(self, Self::IsField) || next.is_empty() || is_whole_range(address) {
            return;
        }
        match (widens(address, next), &self) {
            (None, _) => *self = Self::IsField,
            (Some(true), Self::Unseen) => *self = Self::MayWiden(keys[at + 1].to_string()),
            _ => {}
        }
    }

    pub fn check(&self) -> Result<()> {
        if let Self::MayWiden(key) = self {
            bail!(
                "the key {} may hold each range's end or mask; call it end or mask if it does, and \
                 otherwise write the addresses as CIDRs",
                quoted(key)
            );
        }
        Ok(())
    }
}
