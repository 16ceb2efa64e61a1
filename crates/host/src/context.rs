//! Opening keys. Any number may be open for reading, or one for writing, and the compiler checks it.

use std::ops::Deref;

use bloomrange_base::Result;
use redis_module::raw;

use crate::call::Call;
use crate::change::{Change, Write};
use crate::key::{Key, KeyMut};
use crate::string::Arg;

/// The call in progress, with the right to open keys.
///
/// A write cannot begin while a key is open for reading:
///
/// ```compile_fail,E0502
/// # use bloomrange_host::{Arg, Change, Context};
/// fn command(context: &mut Context, name: &Arg) {
///     let open = context.read(name);
///     context.write(name, |key, _| Ok((Change::none(), key.remove())));
///     open.is_missing();
/// }
/// ```
///
/// Nor can a key be opened inside a write:
///
/// ```compile_fail,E0502
/// # use bloomrange_host::{Arg, Change, Context};
/// fn command(context: &mut Context, name: &Arg) {
///     context.write(name, |_, _| Ok((Change::none(), context.read(name).is_missing())));
/// }
/// ```
pub struct Context(pub(crate) Call);

/// One of the keys that a write reads from.
pub enum Source<'a> {
    /// It has the name of the key that is being written, and so is not opened again.
    Destination,
    Other(Key<'a>),
}

impl Context {
    #[inline]
    pub fn read(&self, name: &Arg) -> Key<'_> {
        // SAFETY: a write needs this context exclusively. Nor does the key expire when it is
        // opened again, because time stands still during a command.
        unsafe { Key::open(&self.0, name, raw::REDISMODULE_READ) }
    }

    /// Opens the key, lends it to `write`, closes it, and announces the change that `write` returns.
    /// `write` gives an error only if it has changed nothing.
    #[inline]
    pub fn write<R>(
        &mut self,
        name: &Arg,
        write: impl FnOnce(&mut KeyMut, &Write) -> Result<(Change, R)>,
    ) -> Result<R> {
        self.write_holding(name, 0, (), |key, (), call| write(key, call))
    }

    /// The same, for a write that also reads other keys. A name may be given more than once.
    pub fn write_from<R>(
        &mut self,
        name: &Arg,
        sources: &[Arg],
        write: impl FnOnce(&mut KeyMut, &[Source], &Write) -> Result<(Change, R)>,
    ) -> Result<R> {
        let open = |source: &Arg| match source.bytes() == name.bytes() {
            true => Source::Destination,
            false => Source::Other(self.read(source)),
        };
        let sources: Vec<_> = sources.iter().map(open).collect();
        self.write_holding(name, 0, sources, |key, sources, call| {
            write(key, sources, call)
        })
    }

    /// `held` has the other open keys, none of them under this name. They close with this one.
    /// It and its steps are always inlined, which saves about 15 ns on a single add.
    #[inline(always)]
    pub(crate) fn write_holding<H, R>(
        &self,
        name: &Arg,
        open_flags: u32,
        held: H,
        write: impl FnOnce(&mut KeyMut, &H, &Write) -> Result<(Change, R)>,
    ) -> Result<R> {
        let call = &self.0;
        // SAFETY: the callers hold this context exclusively, and `write` cannot open keys.
        let mut key = unsafe { KeyMut::open(call, name, open_flags) };
        let (change, result) = write(&mut key, &held, &Write { call, name })?;
        let is_removed = key.is_removed();
        drop(key);
        drop(held);
        change.announce(call, name, is_removed);
        Ok(result)
    }
}

impl Deref for Context {
    type Target = Call;

    #[inline]
    fn deref(&self) -> &Call {
        &self.0
    }
}
