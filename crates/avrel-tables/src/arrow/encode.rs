//! Arrow arrays into Avro's binary encoding, for a schema that [`derive`](super::derive) gave.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::MILLISECONDS_IN_DAY;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType};
use arrow_schema::{DataType, TimeUnit};
use avrel_codec::binary::Encoder;
use avrel_codec::json::{Encoding, FromJson};
use avrel_codec::logical::{Decimal, Uuid, encode_text};
use avrel_codec::{Error, Result};
use avrel_schema::{Kind, Schema};

/// Writes the value in one row.
pub(super) type Write = Box<dyn Fn(usize, &mut Encoder) -> Result<()> + Send + Sync>;

pub(super) fn writer(schema: &Schema, array: &ArrayRef) -> Result<Write> {
    let nulls = array.logical_nulls();
    let is_null = move |row| nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
    let Some((null, inner)) = schema.graph().nullable(schema.id()) else {
        let null = schema
            .root()
            .children()
            .position(|id| matches!(schema.graph()[id].kind, Kind::Null))
            .filter(|_| matches!(schema.kind(), Kind::Union(_)));
        let (write, is_null_type) = (present(schema, array)?, matches!(schema.kind(), Kind::Null));
        return Ok(Box::new(move |row, out| match (is_null(row) && !is_null_type, null) {
            (false, _) => write(row, out),
            (true, Some(null)) => {
                out.index(null);
                Ok(())
            }
            (true, None) => Err(Error::invalid("the value is null, but its column is declared not to be")),
        }));
    };
    let write = present(&schema.at(inner), array)?;
    Ok(Box::new(move |row, out| {
        out.index(if is_null(row) { null } else { 1 - null });
        if is_null(row) { Ok(()) } else { write(row, out) }
    }))
}

fn numbers<T: ArrowPrimitiveType>(
    array: &ArrayRef,
    write: impl Fn(T::Native, &mut Encoder) -> Result<()> + Send + Sync + 'static,
) -> Write {
    let values = array.as_primitive::<T>().values().clone();
    Box::new(move |row, out| write(values[row], out))
}

fn integers<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &ArrayRef, factor: i64) -> Write {
    numbers::<T>(array, move |number, out| {
        number
            .into()
            .checked_mul(factor)
            .map(|it| out.long(it))
            .ok_or_else(|| Error::invalid("the time is out of range"))
    })
}

fn reals<T: ArrowPrimitiveType>(array: &ArrayRef, write: fn(T::Native, &mut Encoder)) -> Write {
    numbers::<T>(array, move |number, out| {
        write(number, out);
        Ok(())
    })
}

fn present(schema: &Schema, array: &ArrayRef) -> Result<Write> {
    use DataType::*;
    let size = if let Kind::Fixed(fixed) = schema.kind() { Some(fixed.size) } else { None };
    let exact = move |precision: u8, scale: i8| {
        move |number: i128, out: &mut Encoder| {
            Decimal::new(number, scale.into()).encode(precision.into(), scale as u32, size, out)
        }
    };
    Ok(match array.data_type() {
        Null => Box::new(|_, _| Ok(())),
        Boolean => {
            let values = array.as_boolean().clone();
            Box::new(move |row, out| {
                out.boolean(values.value(row));
                Ok(())
            })
        }
        Int8 => integers::<Int8Type>(array, 1),
        Int16 => integers::<Int16Type>(array, 1),
        UInt8 => integers::<UInt8Type>(array, 1),
        UInt16 => integers::<UInt16Type>(array, 1),
        UInt32 => integers::<UInt32Type>(array, 1),
        Date64 => numbers::<Date64Type>(array, |millis, out| {
            let days = i32::try_from(millis / MILLISECONDS_IN_DAY)
                .ok()
                .filter(|_| millis % MILLISECONDS_IN_DAY == 0);
            days.map(|it| out.int(it))
                .ok_or_else(|| Error::invalid("the date is not a whole day that Avro can hold"))
        }),
        Int32 | Date32 | Time32(_) | Int64 | Time64(_) | Timestamp(..) | Duration(_) => {
            let is_seconds = matches!(
                array.data_type(),
                Time32(TimeUnit::Second) | Timestamp(TimeUnit::Second, _) | Duration(TimeUnit::Second)
            );
            let (is_narrow, factor) =
                (array.data_type().primitive_width() == Some(4), if is_seconds { 1_000 } else { 1 });
            let plain = array
                .to_data()
                .into_builder()
                .data_type(if is_narrow { Int32 } else { Int64 })
                .build()
                .map(arrow_array::make_array)
                .map_err(Error::invalid)?;
            if is_narrow {
                integers::<Int32Type>(&plain, factor)
            } else {
                integers::<Int64Type>(&plain, factor)
            }
        }
        Float16 => reals::<Float16Type>(array, |number, out| out.float(number.to_f32())),
        Float32 => reals::<Float32Type>(array, |number, out| out.float(number)),
        Float64 => reals::<Float64Type>(array, |number, out| out.double(number)),
        UInt64 => numbers::<UInt64Type>(array, move |number, out| exact(20, 0)(number.into(), out)),
        &Decimal32(precision, scale) => {
            numbers::<Decimal32Type>(array, move |number, out| exact(precision, scale)(number.into(), out))
        }
        &Decimal64(precision, scale) => {
            numbers::<Decimal64Type>(array, move |number, out| exact(precision, scale)(number.into(), out))
        }
        &Decimal128(precision, scale) => numbers::<Decimal128Type>(array, exact(precision, scale)),
        &Decimal256(precision, scale) => numbers::<Decimal256Type>(array, move |number, out| {
            Decimal::from_bytes(&number.to_be_bytes(), scale.into())?.encode(
                precision.into(),
                scale as u32,
                size,
                out,
            )
        }),
        Utf8 | LargeUtf8 | Utf8View => texts(schema, array),
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => binaries(schema, array, size),
        Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let (keys, write) = (
                if dictionary.values().is_empty() { Vec::new() } else { dictionary.normalized_keys() },
                present(schema, dictionary.values())?,
            );
            Box::new(move |row, out| write(keys[row], out))
        }
        Struct(_) => members(schema, array.as_struct().columns())?,
        _ => items(schema, array)?,
    })
}

fn text_of(array: &ArrayRef, row: usize) -> &str {
    match array.data_type() {
        DataType::Utf8 => array.as_string::<i32>().value(row),
        DataType::LargeUtf8 => array.as_string::<i64>().value(row),
        _ => array.as_string_view().value(row),
    }
}

fn texts(schema: &Schema, array: &ArrayRef) -> Write {
    let (schema, array) = (schema.clone(), array.clone());
    let json = crate::Scalar::of(schema.root()).is_none().then(|| FromJson::new(&schema, Encoding::Plain));
    Box::new(move |row, out| {
        let text = text_of(&array, row);
        match (schema.kind(), schema.root().logical, &json) {
            (_, _, Some(json)) => out.fixed(&json.encode(text)?),
            (Kind::Enum(it), ..) => {
                out.index(it.position(text).ok_or_else(|| {
                    Error::invalid(format!("{text:?} is not a symbol of `{}`", it.named.name))
                })?)
            }
            (_, Some(logical), _) => encode_text(schema.root(), logical, text.as_bytes(), out)?,
            _ => out.string(text),
        }
        Ok(())
    })
}

fn binaries(schema: &Schema, array: &ArrayRef, size: Option<usize>) -> Write {
    let (is_uuid_text, array) = (matches!(schema.kind(), Kind::String), array.clone());
    Box::new(move |row, out| {
        let bytes = match array.data_type() {
            DataType::Binary => array.as_binary::<i32>().value(row),
            DataType::LargeBinary => array.as_binary::<i64>().value(row),
            DataType::BinaryView => array.as_binary_view().value(row),
            _ => array.as_fixed_size_binary().value(row),
        };
        match size {
            _ if is_uuid_text => out.string(&Uuid(bytes.try_into().map_err(Error::invalid)?).to_string()),
            Some(size) if size != bytes.len() => {
                return Err(Error::invalid(format!("expected {size} bytes, found {}", bytes.len())));
            }
            Some(_) => out.fixed(bytes),
            None => out.bytes(bytes),
        }
        Ok(())
    })
}

/// A record's fields, or a union's branches but null.
pub(super) fn members(schema: &Schema, columns: &[ArrayRef]) -> Result<Write> {
    if let Some(record) = schema.root().as_record() {
        let fields = record
            .fields
            .iter()
            .zip(columns)
            .map(|(field, column)| Ok((field.name.clone(), writer(&schema.at(field.ty), column)?)));
        let fields: Vec<(String, Write)> = fields.collect::<Result<_>>()?;
        return Ok(Box::new(move |row, out| {
            fields.iter().try_for_each(|(name, write)| write(row, out).map_err(|error| error.in_field(name)))
        }));
    }
    let branches = schema
        .root()
        .children()
        .enumerate()
        .filter(|&(_, id)| !matches!(schema.graph()[id].kind, Kind::Null));
    let branches = branches
        .zip(columns)
        .map(|((at, id), column)| Ok((at, column.clone(), present(&schema.at(id), column)?)));
    let branches: Vec<(usize, ArrayRef, Write)> = branches.collect::<Result<_>>()?;
    Ok(Box::new(move |row, out| {
        let (at, _, write) = branches
            .iter()
            .find(|(_, column, _)| column.is_valid(row))
            .ok_or_else(|| Error::invalid("no member of the union has a value"))?;
        out.index(*at);
        write(row, out)
    }))
}

fn items(schema: &Schema, array: &ArrayRef) -> Result<Write> {
    let inner = schema.at(schema.root().children().next().unwrap_or(schema.id()));
    let between =
        |offsets: Vec<usize>| offsets.windows(2).map(|pair| pair[0]..pair[1]).collect::<Vec<Range<usize>>>();
    let (ranges, keys, values): (_, Option<ArrayRef>, ArrayRef) =
        if let Some(list) = array.as_list_opt::<i32>() {
            (between(list.offsets().iter().map(|&it| it as usize).collect()), None, list.values().clone())
        } else if let Some(list) = array.as_list_opt::<i64>() {
            (between(list.offsets().iter().map(|&it| it as usize).collect()), None, list.values().clone())
        } else if let Some(list) = array.as_fixed_size_list_opt() {
            (
                between((0..=list.len()).map(|row| row * list.value_length() as usize).collect()),
                None,
                list.values().clone(),
            )
        } else {
            let map = array
                .as_map_opt()
                .ok_or_else(|| Error::invalid(format!("Avro has no type for {}", array.data_type())))?;
            let ranges = between(map.offsets().iter().map(|&it| it as usize).collect());
            match schema.kind() {
                Kind::Map(_) => (ranges, Some(map.keys().clone()), map.values().clone()),
                _ => (ranges, None, std::sync::Arc::new(map.entries().clone())),
            }
        };
    let write = writer(&inner, &values)?;
    Ok(Box::new(move |row, out| {
        out.items(ranges[row].clone(), |out, item| {
            keys.iter().for_each(|keys| out.string(text_of(keys, item)));
            write(item, out)
        })
    }))
}
