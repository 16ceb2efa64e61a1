//! A filter of any kind, behind one interface.

use std::cell::Cell;
use std::iter;

use crate::batch;
use crate::blocked::Blocked;
use crate::chain::{Added, Chain, Growth};
use crate::classic::Classic;
use crate::error::{Limit, Result};
use crate::layout::Layout;
use crate::spec::{Kind, Span, Spec};
use crate::window::Window;

pub struct Filter {
    pub(crate) body: Body,
    /// Drawn when a dump first begins, so that the dump notices if another filter takes this
    /// one's place. Zero before that. It is no part of the value: never stored, never copied.
    pub(crate) dump_id: Cell<u32>,
}

pub(crate) enum Body {
    Blocked(Chain<Blocked>),
    Classic(Chain<Classic>),
    Window(Box<Window>),
}

/// The times of an add, in Unix milliseconds. Only windows look at them.
#[derive(Clone, Copy, Debug)]
pub struct When {
    /// The items are remembered from this time on.
    pub at: u64,
    /// Decides which earlier adds still count as present.
    pub now: u64,
}

/// Offered each allocation of a filter, to move it somewhere better.
pub trait Relocator {
    fn value<T>(&mut self, boxed: &mut Box<T>);
    fn slice<T>(&mut self, boxed: &mut Box<[T]>);
}

impl From<Body> for Filter {
    fn from(body: Body) -> Self {
        Self {
            body,
            dump_id: Cell::new(0),
        }
    }
}

impl Filter {
    pub fn new(spec: Spec, limit: &impl Limit) -> Result<Self> {
        let spec = Spec {
            error_rate: spec.error_rate.clamp(0.0, Spec::MAX_ERROR_RATE),
            ..spec
        };
        spec.check()?;
        let Spec {
            error_rate,
            capacity,
            expansion,
            scaling,
            kind,
        } = spec;
        let growth = Growth {
            error_rate,
            expansion,
            scaling,
        };
        Ok(Self::from(match kind {
            Kind::Blocked => {
                let growth = Growth {
                    expansion: if scaling { expansion } else { 0 },
                    ..growth
                };
                Body::Blocked(Chain::new(capacity, growth, 0, limit)?)
            }
            Kind::Classic => Body::Classic(Chain::new(capacity, growth, 0, limit)?),
            Kind::Window(span) => {
                let window = Window::empty(spec, span);
                limit.admit(0, window.full_memory()?)?;
                Body::Window(Box::new(window))
            }
        }))
    }

    pub fn spec(&self) -> Spec {
        fn of_chain<L: Layout>(chain: &Chain<L>, kind: Kind) -> Spec {
            let Growth {
                error_rate,
                expansion,
                scaling,
            } = chain.growth;
            let capacity = chain.links.first().map_or(0, |link| link.plan.capacity);
            Spec {
                error_rate,
                capacity,
                expansion,
                scaling,
                kind,
            }
        }
        match &self.body {
            Body::Blocked(chain) => of_chain(chain, Kind::Blocked),
            Body::Classic(chain) => of_chain(chain, Kind::Classic),
            Body::Window(window) => window.spec,
        }
    }

    #[inline]
    pub fn span(&self) -> Option<Span> {
        match &self.body {
            Body::Window(window) => Some(window.span),
            _ => None,
        }
    }

    #[inline]
    pub fn is_classic(&self) -> bool {
        matches!(self.body, Body::Classic(_))
    }

    /// Writes each item's answer to `found`, which is as long as `items`.
    pub fn contains(&self, items: &[impl AsRef<[u8]>], now: u64, found: &mut [bool]) {
        match &self.body {
            Body::Blocked(chain) => batch::contains(chain.newest_first(), items, found),
            Body::Classic(chain) => batch::contains(chain.newest_first(), items, found),
            Body::Window(window) => batch::contains(window.live_links(now), items, found),
        }
    }

    /// Adds the items in order, exactly as one call for each would. `present` is as long as
    /// `items`, and gets for each item taken whether it was there before.
    pub fn add(
        &mut self,
        items: &[impl AsRef<[u8]>],
        when: When,
        limit: &impl Limit,
        present: &mut [bool],
    ) -> Added {
        match &mut self.body {
            Body::Blocked(chain) => chain.add(iter::empty(), items, limit, present),
            Body::Classic(chain) => chain.add(iter::empty(), items, limit, present),
            Body::Window(window) => window.add(items, when, limit, present),
        }
    }

    /// A filter with the same parameters and no items.
    pub fn emptied(&self) -> Result<Self> {
        Ok(Self::from(match &self.body {
            Body::Blocked(chain) => Body::Blocked(chain.emptied()?),
            Body::Classic(chain) => Body::Classic(chain.emptied()?),
            Body::Window(window) => Body::Window(Box::new(Window::empty(window.spec, window.span))),
        }))
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self::from(match &self.body {
            Body::Blocked(chain) => Body::Blocked(chain.try_clone()?),
            Body::Classic(chain) => Body::Classic(chain.try_clone()?),
            Body::Window(window) => Body::Window(Box::new(window.try_clone()?)),
        }))
    }

    /// Bytes held, this struct's included.
    #[inline]
    pub fn memory(&self) -> u64 {
        size_of::<Self>() as u64
            + match &self.body {
                Body::Blocked(chain) => chain.memory(),
                Body::Classic(chain) => chain.memory(),
                Body::Window(window) => window.memory(),
            }
    }

    pub fn relocate(&mut self, relocator: &mut impl Relocator) {
        match &mut self.body {
            Body::Blocked(chain) => chain.relocate(relocator),
            Body::Classic(chain) => chain.relocate(relocator),
            Body::Window(window) => {
                relocator.value(window);
                window.relocate(relocator);
            }
        }
    }
}
