//! A filter of any kind, behind one interface.

use std::cell::Cell;
use std::iter;

use bloomrange_base::Limit;

use crate::batch;
use crate::blocked::Blocked;
use crate::chain::{Added, Chain};
use crate::classic::Classic;
use crate::error::Result;
use crate::spec::{Growth, Kind, Span, Spec};
use crate::window::{Forgotten, When, Window};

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
        let (capacity, growth) = (spec.capacity, spec.growth());
        Ok(Self::from(match spec.kind {
            Kind::Blocked => {
                let growth = Growth {
                    expansion: if growth.scaling { growth.expansion } else { 0 },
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
        fn of_chain<L>(chain: &Chain<L>, kind: Kind) -> Spec {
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

    /// Brings a window up to this time. Call it before each add, and whenever a slice has expired.
    /// `None` if there was nothing to do; otherwise a replica must be turned to the same time.
    #[inline]
    pub fn turn(&mut self, now: u64) -> Option<Forgotten> {
        match &mut self.body {
            Body::Window(window) => window.turn(now),
            _ => None,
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

    /// Bytes held, this struct's included.
    #[inline]
    pub(crate) fn bytes_held(&self) -> u64 {
        size_of::<Self>() as u64
            + match &self.body {
                Body::Blocked(chain) => chain.memory(),
                Body::Classic(chain) => chain.memory(),
                Body::Window(window) => window.memory(),
            }
    }
}
