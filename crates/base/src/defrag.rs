//! Active defragmentation: a value offers each of its heap blocks, to be moved somewhere better.

pub trait Defragmenter {
    fn move_slice<T>(&mut self, block: &mut Box<[T]>);

    fn move_box<T>(&mut self, block: &mut Box<T>);

    /// Whether the value should stop, and say where to resume.
    fn out_of_time(&mut self) -> bool;
}

/// Moves every slice, and is always out of time. It shows whether a value survives the worst.
pub struct Reallocate;

impl Defragmenter for Reallocate {
    fn move_slice<T>(&mut self, block: &mut Box<[T]>) {
        let mut moved = Vec::with_capacity(block.len());
        moved.extend(std::mem::take(block));
        *block = moved.into();
    }

    fn move_box<T>(&mut self, _block: &mut Box<T>) {}

    fn out_of_time(&mut self) -> bool {
        true
    }
}
