//! JSON objects as rows of text. Members keep their order, and numbers their spelling.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::memory;

/// Deeper values are kept as their JSON text, since each level is parsed once more.
const MAX_DEPTH: usize = 8;

pub type Text<'a> = Cow<'a, str>;

/// An object's members, not yet parsed.
pub struct Object<'a>(pub Vec<(Text<'a>, &'a RawValue)>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        let member = self.0.iter().find(|(name, _)| name == key);
        member.map(|(_, value)| value.get())
    }

    /// Every plain value with its dotted path. `null` is empty.
    pub fn flatten(self, with_lists: bool) -> serde_json::Result<(Vec<Text<'a>>, Vec<Text<'a>>)> {
        let mut flat = (
            Vec::with_capacity(self.0.len()),
            Vec::with_capacity(self.0.len()),
        );
        for (key, value) in self.0 {
            flatten(key, value.get(), 0, with_lists, &mut flat)?;
        }
        Ok(flat)
    }
}

fn flatten<'a>(
    path: Text<'a>,
    json: &'a str,
    depth: usize,
    with_lists: bool,
    flat: &mut (Vec<Text<'a>>, Vec<Text<'a>>),
) -> serde_json::Result<()> {
    let children = match json.as_bytes() {
        [b'{', ..] if depth < MAX_DEPTH => Object::parse(json)?.0,
        [b'[', ..] if !with_lists => return Ok(()),
        [b'[', ..] if depth < MAX_DEPTH => {
            let indices = (0..).map(|index: usize| index.to_string().into());
            indices.zip(array(json)?).collect()
        }
        _ => {
            flat.0.push(path);
            flat.1.push(text(json)?);
            return Ok(());
        }
    };
    children.into_iter().try_for_each(|(part, value)| {
        flatten(
            format!("{path}.{part}").into(),
            value.get(),
            depth + 1,
            with_lists,
            flat,
        )
    })
}

pub fn array(json: &str) -> serde_json::Result<Vec<&RawValue>> {
    serde_json::Deserializer::from_str(json).deserialize_seq(Items)
}

struct Items;

impl<'de> Visitor<'de> for Items {
    type Value = Vec<&'de RawValue>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            memory::push(&mut items, item).map_err(A::Error::custom)?;
        }
        Ok(items)
    }
}

/// A string's content, nothing for `null`, and any other value as it is written.
#[inline]
pub fn text(json: &str) -> serde_json::Result<Text<'_>> {
    match json
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        Some(plain) if !plain.bytes().any(|byte| byte == b'\\') => Ok(plain.into()),
        Some(_) => serde_json::from_str::<String>(json).map(Text::from),
        None if json == "null" => Ok("".into()),
        None => Ok(json.into()),
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::with_capacity(8)))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = members.next_entry::<&RawValue, _>()? {
            let key = text(key.get()).map_err(A::Error::custom)?;
            memory::push(&mut self.0, (key, value)).map_err(A::Error::custom)?;
        }
        Ok(self)
    }
}
