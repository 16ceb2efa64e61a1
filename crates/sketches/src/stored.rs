//! What the codecs of count-min sketches, top-k and t-digests share.

use bloomrange_base::{Result, StoredType, unite, zeroed};

/// Each of these types has had one encoding so far.
pub fn check_version(stored_type: &StoredType, version: u32) -> Result {
    if version != stored_type.version {
        let name = stored_type.name;
        return Err(format!("version {version} of {name} is not supported").into());
    }
    Ok(())
}

/// `None` if the system will not give the memory.
pub fn try_copy<T: bytemuck::Pod>(source: &[T]) -> Option<Box<[T]>> {
    let mut copy = zeroed(source.len() as u64).ok()?;
    unite(
        bytemuck::cast_slice_mut(&mut copy),
        bytemuck::cast_slice(source),
    );
    Some(copy)
}
