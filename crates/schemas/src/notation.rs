//! Reads the notation of the built-in tables, which `types/README.md` describes.

use std::sync::Arc;

use crate::forms;
use crate::schema::{Field, Presence, Schema, Shape};

pub(crate) struct Reader<'a> {
    pub(crate) rest: &'a str,
    /// Finds a type that has an entry of its own.
    pub(crate) named: &'a dyn Fn(&str) -> Option<Arc<Schema>>,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, mark: char) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, is_part: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !is_part(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn word(&mut self) -> &'a str {
        self.take(|c| c.is_alphanumeric() || "._-$/".contains(c))
    }

    fn number(&mut self) -> Option<u32> {
        self.take(|c| c.is_ascii_digit()).parse().ok()
    }

    /// Adds fields to an object, up to the end of the text or a closing brace. A field that the object has already
    /// keeps whatever is not given anew.
    pub(crate) fn fields(&mut self, object: &mut Schema) -> Option<()> {
        loop {
            self.take(char::is_whitespace);
            if self.rest.is_empty() || self.eat('}') {
                return Some(());
            }
            if self.eat('*') {
                object.is_open = true;
                continue;
            }
            let name = Some(self.word()).filter(|name| !name.is_empty())?;
            let text = || Field::optional(Arc::new(Schema::of(Shape::Text)));
            let field = object.fields.entry(name.into()).or_insert_with(text);
            if self.eat(':') {
                field.schema = self.schema()?;
            }
            if self.eat('!') {
                field.presence = Presence::Required;
            } else if self.eat('?') {
                field.presence = self.number().map_or(Presence::Expected, Presence::ExpectedUntil);
            } else if self.eat('~') {
                field.presence = Presence::Optional;
            }
            if self.eat('@') {
                field.since = self.number()?;
            }
        }
    }

    fn schema(&mut self) -> Option<Arc<Schema>> {
        let mut schema = Schema::of(Shape::Object);
        if self.eat('{') {
            self.fields(&mut schema)?;
        } else if self.eat('[') {
            (schema.shape, schema.inner) = (Shape::List, Some(self.schema()?));
            self.eat(']').then_some(())?;
            schema.unique_by = self.eat('#').then(|| vec![self.word().into()]);
        } else if self.eat('<') {
            if self.eat('=') {
                schema.form = Some(forms::named(self.word())?);
                self.eat(',').then_some(())?;
            }
            schema.inner = Some(self.schema()?);
            self.eat('>').then_some(())?;
        } else if self.eat('(') {
            schema.shape = Shape::Text;
            schema.options = self.take(|c| c != ')').split('|').map(|option| option.trim().into()).collect();
            self.eat(')').then_some(())?;
        } else {
            let name = self.word();
            return scalar(name).map(Arc::new).or_else(|| (self.named)(name));
        }
        Some(Arc::new(schema))
    }
}

fn scalar(name: &str) -> Option<Schema> {
    const MAX: i64 = i32::MAX as i64;
    let (shape, range) = match name {
        "any" => (Shape::Any, None),
        "string" => (Shape::Text, None),
        "bool" => (Shape::Boolean, None),
        "number" => (Shape::Number, None),
        "int" => (Shape::Integer, None),
        "int32" => (Shape::Integer, Some(-MAX - 1..=MAX)),
        "count" => (Shape::Integer, Some(0..=MAX)),
        "port" => (Shape::Integer, Some(1..=65535)),
        "int-or-string" => (Shape::IntegerOrText, None),
        "int-or-percent" => (Shape::IntegerOrText, Some(0..=MAX)),
        "port-or-name" => (Shape::IntegerOrText, Some(0..=65535)),
        "quantity" => (Shape::NumberOrText, None),
        _ if forms::named(name).is_some() => (Shape::Text, None),
        _ => {
            let (least, most) = name.split_once("..")?;
            (Shape::Integer, Some(least.parse().ok()?..=most.parse().ok()?))
        }
    };
    Some(Schema { range, form: forms::named(name), ..Schema::of(shape) })
}
