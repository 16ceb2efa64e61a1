//! `range [NX | XX] [EX s | PX ms | EXAT s | PXAT ms | KEEPTTL] [GT] [CH] [FIELDS field value ...]`,
//! with the options before `FIELDS` in any order.

use bloomrange_base::{Args, Limit, Result, Word};
use smallvec::SmallVec;

use super::words::{range, unknown_option};
use crate::entry::Entry;
use crate::limits::MAX_EXPIRY;
use crate::range::Range;
use crate::record::Field;

/// Each keyword, its unit in milliseconds, and whether it counts from now.
const EXPIRY_FORMS: [(&str, u64, bool); 4] = [
    ("EX", 1000, true),
    ("PX", 1, true),
    ("EXAT", 1000, false),
    ("PXAT", 1, false),
];

pub struct Set<'a, T> {
    pub range: Range,
    /// Unix milliseconds.
    pub expires_at: Option<u64>,
    /// Whether the clock went into `expires_at`.
    pub is_relative: bool,
    /// `CH`: the reply tells whether anything changed, and not whether the range is new.
    pub reports_change: bool,
    /// From the word `FIELDS` on, or empty.
    pub fields_clause: &'a [T],
    only_if_new: bool,
    only_if_there: bool,
    only_if_later: bool,
    keeps_expiry: bool,
}

impl<'a, T: Word> Set<'a, T> {
    #[inline(always)]
    pub fn parse(mut args: Args<'a, T>, now: u64, limit: &impl Limit) -> Result<Self> {
        let [text] = args.required();
        let mut set = Self {
            range: range(text, limit)?,
            expires_at: None,
            is_relative: false,
            reports_change: false,
            fields_clause: &[],
            only_if_new: false,
            only_if_there: false,
            only_if_later: false,
            keeps_expiry: false,
        };
        while let (clause, Some(option)) = (args.rest(), args.next()) {
            match option.as_ref() {
                option if option.is("FIELDS") => {
                    if clause.len() < 3 || clause.len().is_multiple_of(2) {
                        return Err("ERR FIELDS takes pairs of a field and a value".into());
                    }
                    set.fields_clause = clause;
                    break;
                }
                option if option.is("NX") => set.only_if_new = true,
                option if option.is("XX") => set.only_if_there = true,
                option if option.is("GT") => set.only_if_later = true,
                option if option.is("CH") => set.reports_change = true,
                option if option.is("KEEPTTL") => set.keeps_expiry = true,
                option => set.read_expiry(option, args.next(), now)?,
            }
        }
        if set.only_if_new && set.only_if_there {
            return Err("ERR only one of NX and XX may be given".into());
        }
        if set.keeps_expiry && (set.expires_at.is_some() || set.only_if_later) {
            return Err("ERR KEEPTTL cannot be given with GT or with an expiry".into());
        }
        if set.expires_at.is_none() && set.has_misplaced_expiry() && limit.binds() {
            return Err("ERR an expiry must come before FIELDS, or it is taken for a field".into());
        }
        Ok(set)
    }

    /// The server's own `SET` takes `EX 60` last, where here it would make a ban permanent.
    fn has_misplaced_expiry(&self) -> bool {
        let (pairs, _) = self.fields_clause.get(1..).unwrap_or_default().as_chunks();
        let is_keyword = |name: &T| EXPIRY_FORMS.iter().any(|form| name.is(form.0));
        (pairs.iter()).any(|[name, value]| is_keyword(name) && value.integer().is_some())
    }

    #[inline(always)]
    pub fn fields(&self) -> SmallVec<[Field<'a>; 8]> {
        let (pairs, _) = self.fields_clause.get(1..).unwrap_or_default().as_chunks();
        let mut fields = SmallVec::new();
        for [name, value] in pairs {
            fields.push((name.as_ref(), value.as_ref()));
        }
        fields
    }

    /// Whether the range that is there has a say.
    #[inline]
    pub fn is_conditional(&self) -> bool {
        self.only_if_new
            | self.only_if_there
            | self.only_if_later
            | self.keeps_expiry
            | self.reports_change
    }

    /// Applies the options to the unexpired range that is there, if any. Returns whether to write.
    pub fn meet(&mut self, old: Option<Entry<'_>>, fields: &[Field<'_>]) -> bool {
        let Some(old) = old else {
            return !self.only_if_there;
        };
        if self.keeps_expiry {
            self.expires_at = old.expires_at;
        }
        let is_later = self.expires_at.unwrap_or(u64::MAX) > old.expires_at.unwrap_or(u64::MAX);
        let is_same = || self.expires_at == old.expires_at && old.fields.eq(fields.iter().copied());
        let stays = self.only_if_new
            || (self.only_if_later && !is_later)
            || (self.reports_change && is_same());
        !stays
    }

    #[inline(always)]
    fn read_expiry(&mut self, option: &[u8], amount: Option<&T>, now: u64) -> Result {
        const OPTIONS: &str = "NX, XX, GT, CH, EX, PX, EXAT, PXAT, KEEPTTL or FIELDS";
        let form = EXPIRY_FORMS.into_iter().find(|form| option.is(form.0));
        let (keyword, unit, is_relative) = form.ok_or_else(|| unknown_option(&option, OPTIONS))?;
        if self.expires_at.is_some() {
            return Err("ERR only one of EX, PX, EXAT and PXAT may be given".into());
        }
        let start = if is_relative { now } else { 0 };
        let time = (amount.and_then(|word| word.within(1..=u64::MAX)))
            .and_then(|amount| amount.checked_mul(unit)?.checked_add(start))
            .filter(|&time| time <= MAX_EXPIRY);
        let invalid = || {
            format!(
                "ERR invalid expire time: {keyword} takes a positive integer, for a time before 2^63 ms"
            )
        };
        (self.expires_at, self.is_relative) = (Some(time.ok_or_else(invalid)?), is_relative);
        Ok(())
    }
}
