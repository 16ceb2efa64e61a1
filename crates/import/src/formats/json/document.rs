//! Finds the lists of ranges in a document, at any depth.

use anyhow::{Result, bail, ensure};
use bloomrange_iptable::MAX_NAMES;
use serde_json::value::RawValue;

use super::keys::{Search, has_named_range, holds_an_address, names_its_range};
use super::object::{Object, Text, array, text};
use crate::memory;
use crate::show::quoted;
use crate::text::notation::{is_whole_range, is_written_out};

/// Each level of a document is parsed once more, so the depth multiplies the time.
const MAX_DEPTH: usize = 32;

/// An object around a list.
pub struct Parent<'a> {
    /// The key that it sits under.
    pub name: Option<Text<'a>>,
    /// Its members that are neither objects nor lists.
    pub values: Vec<(Text<'a>, Text<'a>)>,
}

/// Rows that sit side by side.
pub struct List<'l, 'a> {
    /// The key that it sits under.
    pub name: Option<&'l str>,
    /// Outermost first, without the document itself.
    pub parents: &'l [Parent<'a>],
    /// Each row's JSON, with its key where that is its range.
    pub items: &'l mut dyn Iterator<Item = (Option<Text<'a>>, &'a str)>,
}

type Visit<'v, 'a> = &'v mut dyn FnMut(List<'_, 'a>) -> Result<()>;

/// Visits the lists in a file's text, in order. Several values are like the items of one list.
pub fn each_list<'a>(text: &'a str, search: Search, visit: Visit<'_, 'a>) -> Result<()> {
    let mut walk = Walk {
        search,
        parents: Vec::new(),
        visit,
    };
    if let Ok(Object(members)) = Object::parse(text) {
        let may_be_row = members.len() <= MAX_NAMES;
        return match may_be_row && has_named_range(Object(members.clone())) {
            true => walk.found(None, [(None, text.trim())].into_iter()),
            false => walk.object(text, &members, None, 0),
        };
    }
    let mut values = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        match value {
            Ok(value) => memory::push(&mut values, value)?,
            Err(error) if error.is_eof() => bail!("the JSON is cut short"),
            Err(error) => bail!("the JSON is not valid: {error}"),
        }
    }
    if !values.iter().all(|value| value.get().starts_with('[')) {
        return walk.list(&values, None, 0);
    }
    values
        .iter()
        .try_for_each(|array| walk.value(array.get(), None, 0))
}

struct Walk<'v, 'a> {
    search: Search,
    parents: Vec<Parent<'a>>,
    visit: Visit<'v, 'a>,
}

impl<'a> Walk<'_, 'a> {
    fn value(&mut self, json: &'a str, name: Option<&Text<'a>>, depth: usize) -> Result<()> {
        ensure!(
            depth <= MAX_DEPTH,
            "the JSON is nested more than {MAX_DEPTH} deep"
        );
        match json.as_bytes() {
            [b'[', ..] => self.list(&array(json)?, name, depth),
            [b'{', ..] => self.object(json, &Object::parse(json)?.0, name, depth),
            _ => Ok(()),
        }
    }

    /// If any item is a row then all are, so that a broken one is reported.
    fn list(
        &mut self,
        items: &[&'a RawValue],
        name: Option<&Text<'a>>,
        depth: usize,
    ) -> Result<()> {
        let items = items.iter().map(|item| item.get());
        let is_row = |json: &str| match self.search {
            _ if json.starts_with('"') => is_range(json),
            Search::ByName => names_its_range(json),
            Search::ByValue => holds_an_address(json),
        };
        if !items.clone().any(is_row) {
            // A list in a list may be a row without names, such as a start and an end.
            let mut objects = items.filter(|json| json.starts_with('{'));
            return objects.try_for_each(|json| self.value(json, name, depth + 1));
        }
        let is_address = |json: &str| is_range(json) && !is_whole_range(json.as_bytes());
        if let Some(name) = name.filter(|name| name.to_lowercase().ends_with("range"))
            && items.len() == 2
            && items.clone().all(is_address)
        {
            bail!(
                "the list {} may be two addresses or the ends of one range; write a range as \
                 \"first-last\"",
                quoted(&**name)
            );
        }
        self.found(name, items.map(|json| (None, json)))
    }

    fn object(
        &mut self,
        json: &'a str,
        members: &[(Text<'a>, &'a RawValue)],
        name: Option<&Text<'a>>,
        depth: usize,
    ) -> Result<()> {
        let is_plain = |value: &RawValue| !value.get().starts_with(['{', '[']);
        if self.search == Search::ByValue {
            let keyed = members
                .iter()
                .filter(|(key, _)| is_written_out(key.as_bytes()));
            if 2 * keyed.count() > members.len() {
                let rows = members
                    .iter()
                    .map(|(key, value)| (Some(key.clone()), value.get()));
                return self.found(name, rows);
            }
            if depth > 0 && members.iter().any(|(_, value)| is_range(value.get())) {
                return self.found(name, [(None, json)].into_iter());
            }
        }
        // The document's own values, such as the time that it was made, are not about its ranges.
        let plain = members
            .iter()
            .filter(|(_, value)| depth > 0 && is_plain(value));
        let values = plain.map(|(key, value)| Ok((key.clone(), text(value.get())?)));
        self.parents.push(Parent {
            name: name.cloned(),
            values: values.collect::<Result<_>>()?,
        });
        for (key, value) in members {
            self.value(value.get(), Some(key), depth + 1)?;
        }
        self.parents.pop();
        Ok(())
    }

    fn found(
        &mut self,
        name: Option<&Text<'a>>,
        mut items: impl Iterator<Item = (Option<Text<'a>>, &'a str)>,
    ) -> Result<()> {
        (self.visit)(List {
            name: name.map(|name| &**name),
            parents: &self.parents,
            items: &mut items,
        })
    }
}

/// Whether the value is a string that spells a range.
fn is_range(json: &str) -> bool {
    json.starts_with('"') && text(json).is_ok_and(|range| is_written_out(range.trim().as_bytes()))
}
