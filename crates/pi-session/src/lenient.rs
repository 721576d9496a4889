//! Reading values whose type may not be the expected one.
//!
//! Serde's own ways to do this buffer the whole value first, which across the JavaScript boundary means copying
//! every image and signature.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// Deeper values are read as null, which bounds the stack.
const MAX_DEPTH: u8 = 48;

/// A type that is read from whichever shapes it knows, and is its default for any other.
pub trait Shape: Default {
    /// The keys of an object that it reads. With none, the value may be of any type.
    const KEYS: &'static [&'static str] = &[];

    fn from_scalar(_value: Value) -> Self {
        Self::default()
    }

    fn from_list<'de, A: SeqAccess<'de>>(mut list: A, _depth: u8) -> Result<Self, A::Error> {
        while list.next_element::<IgnoredAny>()?.is_some() {}
        Ok(Self::default())
    }

    fn from_object<'de, A: MapAccess<'de>>(mut object: A, _depth: u8) -> Result<Self, A::Error> {
        while object.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
        Ok(Self::default())
    }
}

/// Reads a `T` at the top of a document.
pub fn read<'de, T: Shape, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    Seed::at(0).deserialize(deserializer)
}

/// Reads the value of the key that `object` just gave.
pub fn value<'de, T: Shape, A: MapAccess<'de>>(object: &mut A) -> Result<T, A::Error> {
    object.next_value_seed(Seed::at(0))
}

/// Passes over the value of the key that `object` just gave.
pub fn skip<'de, A: MapAccess<'de>>(object: &mut A) -> Result<(), A::Error> {
    object.next_value::<IgnoredAny>().map(drop)
}

/// The next key of `object`: one of `keys`, or empty for any other.
pub fn key<'de, A: MapAccess<'de>>(
    object: &mut A,
    keys: &'static [&'static str],
) -> Result<Option<&'static str>, A::Error> {
    object.next_key_seed(Key(keys))
}

/// Declares a struct that is read from the named keys of an object.
macro_rules! object {
    ($name:ident { $($key:literal => $field:ident: $type:ty,)* }) => {
        #[derive(Default)]
        struct $name { $($field: $type,)* }

        impl Shape for $name {
            const KEYS: &'static [&'static str] = &[$($key),*];

            fn from_object<'de, A: MapAccess<'de>>(mut object: A, _depth: u8) -> Result<Self, A::Error> {
                let mut read = Self::default();
                while let Some(key) = lenient::key(&mut object, Self::KEYS)? {
                    match key {
                        $($key => read.$field = lenient::value(&mut object)?,)*
                        _ => lenient::skip(&mut object)?,
                    }
                }
                Ok(read)
            }
        }
    };
}
pub(crate) use object;

impl Shape for String {
    fn from_scalar(value: Value) -> Self {
        match value {
            Value::String(text) => text,
            Value::Number(number) => number.to_string(),
            _ => String::new(),
        }
    }
}

impl Shape for bool {
    fn from_scalar(value: Value) -> Self {
        value == true
    }
}

impl Shape for Option<i64> {
    fn from_scalar(value: Value) -> Self {
        value.as_f64().map(|number| number as i64)
    }
}

impl Shape for f64 {
    fn from_scalar(value: Value) -> Self {
        value.as_f64().unwrap_or_default()
    }
}

impl<T: Shape> Shape for Vec<T> {
    fn from_list<'de, A: SeqAccess<'de>>(mut list: A, depth: u8) -> Result<Self, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(Seed::at(depth + 1))? {
            items.push(item);
        }
        Ok(items)
    }
}

impl Shape for Value {
    fn from_scalar(value: Value) -> Self {
        value
    }

    fn from_list<'de, A: SeqAccess<'de>>(list: A, depth: u8) -> Result<Self, A::Error> {
        Vec::from_list(list, depth).map(Value::Array)
    }

    fn from_object<'de, A: MapAccess<'de>>(mut object: A, depth: u8) -> Result<Self, A::Error> {
        let mut map = Map::new();
        while let Some(key) = object.next_key()? {
            map.insert(key, object.next_value_seed(Seed::at(depth + 1))?);
        }
        Ok(Value::Object(map))
    }
}

struct Seed<T> {
    depth: u8,
    shape: PhantomData<T>,
}

impl<T> Seed<T> {
    fn at(depth: u8) -> Self {
        Self { depth, shape: PhantomData }
    }
}

impl<'de, T: Shape> DeserializeSeed<'de> for Seed<T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        if self.depth > MAX_DEPTH {
            return deserializer.deserialize_ignored_any(IgnoredAny).map(|_| T::default());
        }
        let entered = Cell::new(false);
        let reader = Reader { seed: self, entered: &entered };
        let read = match T::KEYS {
            [] => deserializer.deserialize_any(reader),
            // An absent object is common, and must not cost an error, which in JavaScript captures a stack.
            _ => deserializer.deserialize_option(reader),
        };
        // An error before any list or object was entered is a scalar of the wrong type, which both deserialisers
        // have passed by now. Broken syntax fails again at the next key.
        read.or_else(|error| if entered.get() { Err(error) } else { Ok(T::default()) })
    }
}

struct Reader<'a, T> {
    seed: Seed<T>,
    entered: &'a Cell<bool>,
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, value: $type) -> Result<T, E> {
            Ok(T::from_scalar(value.into()))
        })*
    };
}

impl<'de, T: Shape> Visitor<'de> for Reader<'_, T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str, visit_string: String);

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_struct("", T::KEYS, self)
    }

    fn visit_none<E>(self) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_unit<E>(self) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<T, A::Error> {
        self.entered.set(true);
        T::from_list(list, self.seed.depth)
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<T, A::Error> {
        self.entered.set(true);
        T::from_object(object, self.seed.depth)
    }
}

struct Key(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for Key {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Key {
    type Value = &'static str;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(self.0.iter().copied().find(|known| *known == key).unwrap_or_default())
    }
}
