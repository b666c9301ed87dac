//! All the values that one place in the data has held, in a form that can be merged in any grouping.

use avrel_codec::json::tokens::Scanner;
use avrel_codec::{Error, Result};
use avrel_schema::limits::MAX_INFERRED_KEYS;
use foldhash::HashMap;

use super::numbers::Numbers;
use super::strings::{Strings, Tests};

#[derive(Clone, Debug, Default)]
pub(super) struct Shape {
    pub has_null: bool,
    pub has_boolean: bool,
    pub numbers: Numbers,
    pub strings: Strings,
    pub items: Option<Box<Shape>>,
    pub objects: Option<Box<Objects>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Objects {
    pub count: u64,
    pub fields: Vec<Field>,
    positions: HashMap<Box<[u8]>, usize>,
    /// Once they are taken for maps, this holds all their values, and there are no fields.
    pub entries: Option<Shape>,
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub key: String,
    /// How many objects have it.
    pub count: u64,
    pub shape: Shape,
    /// Where in the input it first appears.
    pub offset: u64,
    /// The key and its colon as they were first written.
    lead: Box<[u8]>,
    /// The number of the last object that had it.
    last_object: u64,
    /// The position of the field that followed it then.
    next: usize,
}

pub(super) struct Reading {
    /// The size of the chunk.
    pub len: usize,
    pub strings: Tests,
}

impl Reading {
    #[inline(always)]
    pub(super) fn value(&self, shape: &mut Shape, input: &mut Scanner, depth_left: u32) -> Result<()> {
        match input.peek() {
            b'"' => shape.strings.add(&input.string()?, &self.strings),
            b'{' => self.object(shape.objects.get_or_insert_default(), input, deeper(depth_left)?)?,
            b'[' => self.array(shape.items.get_or_insert_default(), input, deeper(depth_left)?)?,
            b'n' if input.eat_word(b"null") => shape.has_null = true,
            b't' | b'f' if input.eat_word(b"true") || input.eat_word(b"false") => shape.has_boolean = true,
            _ => match input.number() {
                Some(number) => shape.numbers.add(&number),
                None => shape.numbers.add_word(input)?,
            },
        }
        Ok(())
    }

    #[inline(never)]
    fn array(&self, items: &mut Shape, input: &mut Scanner, depth_left: u32) -> Result<()> {
        let mut count = 0;
        input.eat(b'[');
        while input.has_next(b']', count)? {
            self.value(items, input, depth_left).map_err(|error| error.in_item(count))?;
            count += 1 + if items.numbers.has_any() { items.numbers.add_more(input) } else { 0 };
        }
        Ok(())
    }

    #[inline(never)]
    fn object(&self, objects: &mut Objects, input: &mut Scanner, depth_left: u32) -> Result<()> {
        let (mut count, mut previous) = (0, None::<usize>);
        objects.count += 1;
        input.eat(b'{');
        while input.has_next(b'}', count)? {
            count += 1;
            input.peek();
            // Keys nearly always come in the order that they had last time.
            let expected = previous.and_then(|at| objects.fields.get(at)).map_or(0, |field| field.next);
            let at = match objects.fields.get(expected) {
                Some(field) if input.eat_word(&field.lead) => Some(expected),
                _ => self.find_key(objects, previous, input)?,
            };
            let Some(field) = at.map(|at| &mut objects.fields[at]) else {
                self.value(objects.entries.get_or_insert_default(), input, depth_left)?;
                continue;
            };
            if std::mem::replace(&mut field.last_object, objects.count) == objects.count {
                return Err(Error::invalid("the key is given twice").in_field(&field.key));
            }
            field.count += 1;
            self.value(&mut field.shape, input, depth_left).map_err(|error| error.in_field(&field.key))?;
            previous = at;
        }
        Ok(())
    }

    /// Reads a key and returns the position of its field, unless the objects are maps.
    #[inline(never)]
    fn find_key(
        &self,
        objects: &mut Objects,
        previous: Option<usize>,
        input: &mut Scanner,
    ) -> Result<Option<usize>> {
        let (start, key) = (input.rest(), input.key()?);
        if objects.entries.is_some() {
            return Ok(None);
        }
        let at = objects.positions.get(&*key).copied().unwrap_or_else(|| {
            let (lead, offset) =
                (start[..start.len() - input.rest().len()].into(), (self.len - start.len()) as u64);
            let key = String::from_utf8_lossy(&key).into_owned();
            objects.push(Field {
                key,
                count: 0,
                shape: Shape::default(),
                offset,
                lead,
                last_object: 0,
                next: 0,
            })
        });
        previous.into_iter().for_each(|previous| objects.fields[previous].next = at);
        objects.settle();
        Ok(objects.entries.is_none().then_some(at))
    }
}

fn deeper(depth_left: u32) -> Result<u32> {
    depth_left.checked_sub(1).ok_or_else(Error::too_deep)
}

impl Objects {
    fn push(&mut self, field: Field) -> usize {
        self.positions.insert(field.key.as_bytes().into(), self.fields.len());
        self.fields.push(field);
        self.fields.len() - 1
    }

    pub(super) fn field(&self, key: &str) -> Option<&Field> {
        self.positions.get(key.as_bytes()).map(|&at| &self.fields[at])
    }

    /// Turns them into maps if they have too many keys, or some are maps already.
    fn settle(&mut self) {
        if self.fields.len() > MAX_INFERRED_KEYS || self.entries.is_some() {
            self.make_map();
        }
    }

    pub(super) fn make_map(&mut self) -> &mut Shape {
        let entries = self.entries.get_or_insert_default();
        self.positions.clear();
        self.fields.drain(..).for_each(|field| entries.merge(field.shape, 0));
        entries
    }

    pub(super) fn merge(&mut self, other: Objects, offset: u64) {
        self.count += other.count;
        other
            .entries
            .into_iter()
            .for_each(|entries| self.entries.get_or_insert_default().merge(entries, offset));
        for mut field in other.fields {
            let (shape, count) = (std::mem::take(&mut field.shape), std::mem::take(&mut field.count));
            let first = field.offset + offset;
            let known = self.positions.get(field.key.as_bytes()).copied();
            let at =
                known.unwrap_or_else(|| self.push(Field { offset: first, last_object: 0, next: 0, ..field }));
            let own = &mut self.fields[at];
            (own.count, own.offset) = (own.count + count, own.offset.min(first));
            own.shape.merge(shape, offset);
        }
        self.settle();
    }

    /// In the order of their first appearance.
    pub(super) fn ordered(&self) -> Vec<&Field> {
        let mut fields: Vec<&Field> = self.fields.iter().collect();
        fields.sort_by_key(|field| field.offset);
        fields
    }
}

impl Shape {
    /// `offset` is where the other's input starts in this one's.
    pub(super) fn merge(&mut self, other: Shape, offset: u64) {
        self.has_null |= other.has_null;
        self.has_boolean |= other.has_boolean;
        self.numbers.merge(other.numbers);
        self.strings.merge(other.strings);
        other.items.into_iter().for_each(|items| self.items.get_or_insert_default().merge(*items, offset));
        other
            .objects
            .into_iter()
            .for_each(|objects| self.objects.get_or_insert_default().merge(*objects, offset));
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.has_null && self.is_unknown()
    }

    fn is_unknown(&self) -> bool {
        !self.has_boolean
            && !self.numbers.has_any()
            && self.strings.count == 0
            && self.items.is_none()
            && self.objects.is_none()
    }

    pub(super) fn field_count(&self) -> usize {
        let within = |it: &Objects| {
            it.fields.len()
                + it.fields
                    .iter()
                    .map(|it| &it.shape)
                    .chain(&it.entries)
                    .map(Shape::field_count)
                    .sum::<usize>()
        };
        self.items.as_deref().map_or(0, Shape::field_count) + self.objects.as_deref().map_or(0, within)
    }

    /// Arrays add no key to a path, and a map adds `<KEY>`. Says whether it led to an object.
    pub(super) fn make_map(&mut self, keys: &[&str]) -> bool {
        let in_items = self.items.as_mut().is_some_and(|items| items.make_map(keys));
        let Some(objects) = &mut self.objects else { return in_items };
        let Some((key, rest)) = keys.split_first() else {
            objects.make_map();
            return true;
        };
        let field = objects.fields.iter_mut().find(|field| field.key == *key).map(|field| &mut field.shape);
        field
            .or(objects.entries.as_mut().filter(|_| *key == "<KEY>"))
            .is_some_and(|inner| inner.make_map(rest))
            || in_items
    }

    pub(super) fn find_unknown(&self, path: &str, paths: &mut Vec<String>) {
        paths.extend(self.is_unknown().then(|| path.trim_start_matches('.').to_owned()));
        self.items.iter().for_each(|items| items.find_unknown(&format!("{path}[]"), paths));
        let fields = self.objects.iter().flat_map(|objects| objects.ordered());
        fields.for_each(|field| field.shape.find_unknown(&format!("{path}.{}", field.key), paths));
    }
}
