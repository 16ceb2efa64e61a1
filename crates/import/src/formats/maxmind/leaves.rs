//! The plain values in a MaxMind DB record, as text.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

/// Every plain value under a node as text, with its dotted path.
pub struct Leaves(pub Vec<(String, String)>);

impl<'de> Deserialize<'de> for Leaves {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut leaves = Vec::new();
        let (path, found) = (String::new(), &mut leaves);
        Node { path, found }.deserialize(deserializer)?;
        Ok(Self(leaves))
    }
}

struct Node<'a> {
    path: String,
    found: &'a mut Vec<(String, String)>,
}

impl Node<'_> {
    fn child(&mut self, part: impl fmt::Display) -> Node<'_> {
        let dot = if self.path.is_empty() { "" } else { "." };
        Node {
            path: format!("{}{dot}{part}", self.path),
            found: self.found,
        }
    }

    fn leaf<E>(self, value: impl ToString) -> Result<(), E> {
        self.found.push((self.path, value.to_string()));
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_as_text {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<(), E> {
            self.leaf(value)
        }
    )*};
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a MaxMind DB value")
    }

    // `f32` apart from `f64`, so that 1.1 is not printed as 1.100000023841858.
    visit_as_text!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_u128: u128);
    visit_as_text!(visit_f32: f32, visit_f64: f64, visit_str: &str);

    fn visit_bytes<E>(self, value: &[u8]) -> Result<(), E> {
        self.leaf(BASE64_STANDARD.encode(value))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let mut index = 0;
        while items.next_element_seed(self.child(index))?.is_some() {
            index += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<&str>()? {
            entries.next_value_seed(self.child(key))?;
        }
        Ok(())
    }
}
