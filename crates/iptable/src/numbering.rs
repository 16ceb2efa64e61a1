//! The numbers that a chain of chunks gives to its source's records, in order of first use.

const PAGE: usize = 1024;
const NONE: u32 = u32::MAX;

/// In pages that are made when first used, so that no step takes long on a large table.
#[derive(Default)]
pub struct Numbering {
    pages: Vec<Option<Box<[u32; PAGE]>>>,
    len: u32,
}

impl Numbering {
    /// How many numbers have been given.
    pub fn len(&self) -> u32 {
        self.len
    }

    /// The record's number if it has one. If not, it gets the next.
    #[inline]
    pub fn number(&mut self, record: u32) -> Option<u32> {
        self.number_or(record, || None)
    }

    /// As [`Self::number`], but `earlier` may know a number that the record had under another id.
    #[inline]
    pub fn number_or(&mut self, record: u32, earlier: impl FnOnce() -> Option<u32>) -> Option<u32> {
        let page = record as usize / PAGE;
        if page >= self.pages.len() {
            self.pages.resize(page + 1, None);
        }
        let page = self.pages[page].get_or_insert_with(|| Box::new([NONE; PAGE]));
        let number = &mut page[record as usize % PAGE];
        if *number != NONE {
            return Some(*number);
        }
        let earlier = earlier();
        *number = earlier.unwrap_or(self.len);
        self.len += u32::from(earlier.is_none());
        earlier
    }

    /// Frees the id for another record, and returns the number that it had.
    pub fn forget(&mut self, record: u32) -> Option<u32> {
        let page = self.pages.get_mut(record as usize / PAGE)?.as_mut()?;
        Some(std::mem::replace(&mut page[record as usize % PAGE], NONE)).filter(|&old| old != NONE)
    }
}
