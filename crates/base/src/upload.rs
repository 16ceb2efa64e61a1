//! Putting a value together from its chunks. Half a filter would say "not seen" of items that were
//! added, so until the last chunk the key holds an [`Upload`], which answers no questions.

use crate::catalog::StoredType;
use crate::chunk::Chunk;
use crate::defrag::Defragmenter;
use crate::error::{Error, Result};
use crate::limit::Limit;
use crate::rdb::{RdbReader, RdbWriter};
use crate::value::Value;

/// A value that starts empty from a header, and is filled by the chunks after it.
pub trait Chunked: Value {
    /// The one type that servers know its unfinished loads as.
    const UPLOAD: &'static [&'static StoredType];

    /// How far a load has come.
    type Progress: Copy + Send;
    type Error: Into<Error>;

    fn is_header(cursor: u64, data: &[u8]) -> bool;

    fn begin(
        cursor: u64,
        header: &[u8],
        limit: &impl Limit,
    ) -> std::result::Result<(Self, Self::Progress), Self::Error>;

    /// Takes the next chunk, or changes nothing.
    fn fill(
        &mut self,
        progress: Self::Progress,
        cursor: u64,
        data: &[u8],
        limit: &impl Limit,
    ) -> std::result::Result<Self::Progress, Self::Error>;

    fn is_whole(&self, progress: Self::Progress) -> bool;

    /// The chunks that bring another load this far.
    fn chunks_so_far(&self, progress: Self::Progress) -> impl Iterator<Item = Chunk>;
}

pub struct Upload<T: Chunked> {
    /// `None` once the last chunk has taken it.
    value: Option<T>,
    progress: T::Progress,
}

pub enum Loaded<T: Chunked> {
    Partial(Upload<T>),
    Whole(T),
}

impl<T: Chunked> Upload<T> {
    pub fn is_header(cursor: u64, data: &[u8]) -> bool {
        T::is_header(cursor, data)
    }

    pub fn begin(
        cursor: u64,
        header: &[u8],
        limit: &impl Limit,
    ) -> std::result::Result<Loaded<T>, T::Error> {
        let (value, progress) = T::begin(cursor, header, limit)?;
        Ok(if value.is_whole(progress) {
            Loaded::Whole(value)
        } else {
            let value = Some(value);
            Loaded::Partial(Self { value, progress })
        })
    }

    /// Takes the next chunk, or changes nothing. The last gives the value, and leaves this empty.
    pub fn push(
        &mut self,
        cursor: u64,
        data: &[u8],
        limit: &impl Limit,
    ) -> std::result::Result<Option<T>, T::Error> {
        if let Some(value) = &mut self.value {
            self.progress = value.fill(self.progress, cursor, data, limit)?;
        }
        Ok(self.value.take_if(|value| value.is_whole(self.progress)))
    }
}

impl<T: Chunked> Value for Upload<T> {
    const TYPES: &'static [&'static StoredType] = T::UPLOAD;

    fn save(&self, rdb: &mut impl RdbWriter) {
        save_chunks(self, rdb);
    }

    fn load(
        rdb: &mut impl RdbReader,
        stored_type: &StoredType,
        version: u32,
        limit: &impl Limit,
    ) -> Result<Self> {
        match load_chunks(rdb, stored_type, version, limit)? {
            Loaded::Partial(upload) => Ok(upload),
            Loaded::Whole(_) => Err("it is not an unfinished load".into()),
        }
    }

    fn chunks(&self) -> impl Iterator<Item = Chunk> {
        (self.value.iter()).flat_map(|value| value.chunks_so_far(self.progress))
    }

    fn memory(&self) -> u64 {
        (size_of::<Self>() - size_of::<T>()) as u64 + self.value.as_ref().map_or(0, T::memory)
    }

    fn try_clone(&self) -> Option<Self> {
        let value = Some(self.value.as_ref()?.try_clone()?);
        Some(Self { value, ..*self })
    }

    /// It is soon whole or gone, so nothing is worth moving.
    fn defragment(&mut self, _cursor: u64, _: &mut impl Defragmenter) -> Option<u64> {
        None
    }
}

/// Each cursor and chunk, then a cursor of 0.
pub fn save_chunks(value: &impl Value, rdb: &mut impl RdbWriter) {
    for Chunk { cursor, data } in value.chunks() {
        rdb.unsigned(cursor);
        rdb.bytes(&data);
    }
    rdb.unsigned(0);
}

/// Reads a value that [`save_chunks`] wrote.
pub fn load_whole<T: Chunked>(
    rdb: &mut impl RdbReader,
    stored_type: &StoredType,
    version: u32,
    limit: &impl Limit,
) -> Result<T> {
    match load_chunks::<T>(rdb, stored_type, version, limit)? {
        Loaded::Whole(value) if value.stored_type() == stored_type => Ok(value),
        _ => Err("it is not a whole value of its type".into()),
    }
}

fn load_chunks<T: Chunked>(
    rdb: &mut impl RdbReader,
    stored_type: &StoredType,
    version: u32,
    limit: &impl Limit,
) -> Result<Loaded<T>> {
    if version != stored_type.version {
        return Err(format!("format version {version} needs a newer bloomrange").into());
    }
    let mut loaded =
        Upload::<T>::begin(rdb.unsigned()?, &rdb.bytes()?, limit).map_err(Into::into)?;
    loop {
        match (rdb.unsigned()?, &mut loaded) {
            (0, _) => return Ok(loaded),
            (cursor, Loaded::Partial(upload)) => {
                let whole = upload.push(cursor, &rdb.bytes()?, limit);
                if let Some(value) = whole.map_err(Into::into)? {
                    loaded = Loaded::Whole(value);
                }
            }
            (_, Loaded::Whole(_)) => return Err("a chunk follows the last".into()),
        }
    }
}
