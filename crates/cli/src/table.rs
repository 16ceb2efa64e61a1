//! A table in this process, put together from its chunks, and the names of a table's fields.

use anyhow::{Context, Result, bail};
use bloomrange_base::Unlimited;
use bloomrange_import::show::{listed, quoted};
use bloomrange_iptable::{Built, Stored, Table};

#[derive(Default)]
pub struct LocalTable(Option<Stored>);

impl LocalTable {
    pub fn of(built: &Built) -> Result<Self> {
        let mut table = Self::default();
        for chunk in built.chunks() {
            table.load_chunk(chunk.cursor, &chunk.data)?;
        }
        Ok(table)
    }

    pub fn load_chunk(&mut self, cursor: u64, chunk: &[u8]) -> Result<()> {
        match &mut self.0 {
            Some(stored) => stored.load_chunk(Some(cursor), chunk, &Unlimited)?,
            None => self.0 = Some(Stored::from_first_chunk(Some(cursor), chunk, &Unlimited)?),
        }
        Ok(())
    }

    pub fn get(&self) -> Result<&Table> {
        let table = self.0.as_ref().and_then(Stored::table);
        table.context("the table was deleted while it was being fetched")
    }
}

/// The error for a name that no range has. A mistyped one would give empty answers.
pub fn unknown_field<T>(name: &str, known: &[impl AsRef<[u8]>]) -> Result<T> {
    let known = match known {
        [] => "there are no fields".to_owned(),
        _ => format!("the fields are {}", listed(known)),
    };
    let name = quoted(name);
    bail!("no range has a field {name}; {known}. With --allow-missing it reads as empty")
}
