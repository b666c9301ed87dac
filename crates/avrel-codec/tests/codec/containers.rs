use std::io::Cursor;

use avrel_codec::binary::Encoder;
use avrel_codec::container::{Codec, Header, Reader, Writer, repair};
use avrel_codec::{Error, ErrorKind, Result};
use avrel_schema::Limits;
use avrel_testkit::*;

use crate::{fails_with, file_of_longs, parse};

const SYNC: [u8; 16] = *b"0123456789abcdef";

/// A file laid out by hand, with each block as its count and the hex of its data.
fn file(schema: impl Into<Json>, codec: Option<&str>, blocks: &[(i64, &str)]) -> Vec<u8> {
    let mut out = Encoder::default();
    out.fixed(b"Obj\x01");
    for (key, value) in [("avro.schema", schema.into().to_string())]
        .into_iter()
        .chain(codec.map(|it| ("avro.codec", it.into())))
    {
        out.long(-1);
        out.long(99);
        out.string(key);
        out.string(&value);
    }
    out.long(0);
    out.fixed(&SYNC);
    for &(count, data) in blocks {
        out.long(count);
        out.bytes(&bytes(data));
        out.fixed(&SYNC);
    }
    out.into_bytes()
}

fn read(file: &[u8]) -> (Vec<i64>, Option<Error>) {
    let (good, bad): (Vec<_>, Vec<_>) =
        Reader::new(file).unwrap().deserialize::<i64>().partition(Result::is_ok);
    (good.into_iter().flatten().collect(), bad.into_iter().find_map(Result::err))
}

#[track_caller]
fn read_whole(file: &[u8]) -> Vec<i64> {
    Reader::new(file).unwrap().deserialize().collect::<Result<_>>().unwrap()
}

#[test]
fn empty_blocks_and_files_are_sound() {
    assert_eq!(read_whole(&file("int", None, &[(1, "02"), (0, ""), (0, ""), (1, "04")])), [1, 2]);
    assert_eq!(read_whole(&file("int", None, &[])), [0; 0]);
    assert_eq!(read_whole(&file("int", Some("deflate"), &[(0, "0300")])), [0; 0]);
    assert_eq!(Reader::new(&file("null", None, &[(3, "")])[..]).unwrap().values().flatten().count(), 3);
    fails_with(Reader::new(&[][..]).map(drop), "the file is empty");
}

#[test]
fn snappy_ends_with_a_checksum() {
    assert_eq!(read_whole(&file("int", Some("snappy"), &[(1, "010002 3c0c8ea1")])), [1]);
    for data in ["010002", "010004 3c0c8ea1"] {
        assert_eq!(read(&file("int", Some("snappy"), &[(1, data)])).1.unwrap().kind(), ErrorKind::Malformed);
    }
}

#[test]
fn bytes_may_follow_a_deflate_stream_but_not_the_last_record() {
    assert_eq!(read_whole(&file("int", Some("deflate"), &[(1, "630200 aabbcc")])), [1]);
    assert!(read(&file("int", None, &[(1, "02 04")])).1.unwrap().to_string().contains("1 bytes are left"));
}

#[test]
fn a_cut_file_gives_its_whole_blocks_and_then_the_place() {
    let whole = file("int", None, &[(1, "02"), (2, "04 06")]);
    let (records, error) = read(&whole[..whole.len() - 17]);
    let error = error.unwrap();
    assert_eq!((records, error.offset(), error.record()), (vec![1], Some(whole.len() as u64 - 20), Some(2)));
}

#[test]
fn every_cut_inside_a_block_is_reported_in_every_codec() {
    for codec in Codec::ALL {
        let header = Header::new(&parse("long")).with_codec(codec);
        let (first, whole) = (file_of_longs(&header, &[3]), file_of_longs(&header, &[3, 200]));
        assert_eq!(read_whole(&whole), Vec::from_iter(0..203));
        for len in first.len() + 1..whole.len() {
            assert_eq!(read(&whole[..len]).1.unwrap().kind(), ErrorKind::Truncated);
        }
    }
}

#[test]
fn a_header_may_hold_what_a_source_may_not() {
    let twice = [
        field("x-trace", with(fixed("G", 1), "namespace", ".x")),
        field("2fa", with(fixed("G", 1), "namespace", ".x")),
        field("größe", "int"),
    ];
    let file = file(record("a.P", &twice), None, &[(1, "07 08 02")]);
    let value = Reader::new(&file[..]).unwrap().values().next().unwrap().unwrap();
    assert_eq!((value["2fa"].as_bytes(), value["größe"].as_i64()), (Some(&[8][..]), Some(1)));
}

#[test]
fn a_bomb_hits_the_limit_in_every_codec() {
    for codec in Codec::ALL {
        let mut writer =
            Writer::with_header(Vec::new(), &Header::new(&parse("string")).with_codec(codec)).unwrap();
        writer.serialize(&"a".repeat(1_000_000)).unwrap();
        let file = writer.finish().unwrap();
        let first = |max_block_bytes| {
            Reader::with_limits(&file[..], Limits { max_block_bytes, ..Limits::DEFAULT })
                .unwrap()
                .values()
                .next()
                .unwrap()
        };
        assert!(first(1_000_003).is_ok(), "{codec}");
        assert_eq!(first(1_000_002).unwrap_err().kind(), ErrorKind::Limit, "{codec}");
    }
}

#[test]
fn what_is_written_stays_within_the_limits() {
    let limits = Limits { max_block_bytes: 100, ..Limits::DEFAULT };
    let mut writer = Writer::new(Vec::new(), &parse("string")).unwrap().with_limits(limits);
    (0..5).for_each(|_| writer.serialize(&"a".repeat(60)).unwrap());
    fails_with(writer.serialize(&"a".repeat(101)), "max-block-bytes");
    fails_with(writer.serialize(&1), "expected `string`");
    let file = writer.finish().unwrap();
    assert_eq!(
        Reader::with_limits(&file[..], limits).unwrap().values().collect::<Result<Vec<_>>>().unwrap().len(),
        5
    );
}

#[test]
fn ranges_that_tile_a_file_read_each_block_once() {
    let mut header = Header::new(&parse("long"));
    header = header.clone().with_metadata("copy", header.sync).unwrap();
    let file = file_of_longs(&header, &[5, 1, 30, 2, 9]);
    for step in 1..file.len() as u64 + 2 {
        let range = |start| {
            Reader::new(Cursor::new(&file)).unwrap().range(start..start + step).unwrap().deserialize::<i64>()
        };
        let records: Result<Vec<_>> = (0..file.len() as u64).step_by(step as usize).flat_map(range).collect();
        assert_eq!(records.unwrap(), Vec::from_iter(0..47), "step {step}");
    }
}

#[test]
fn appending_keeps_the_codec_and_metadata_and_refuses_a_cut_file() {
    let header =
        Header::new(&parse("long")).with_codec(Codec::Snappy).with_metadata("owner", "shop").unwrap();
    let mut file = Cursor::new(file_of_longs(&header, &[2]));
    Writer::append(&mut file).unwrap().serialize(&2).unwrap();
    assert_eq!(read_whole(file.get_ref()), [0, 1, 2]);
    assert_eq!(Reader::new(&file.get_ref()[..]).unwrap().header().get("owner"), Some(&b"shop"[..]));
    file.get_mut().pop();
    fails_with(Writer::append(&mut file).map(drop), "repair it");
    fails_with(header.with_metadata("avro.codec", "x"), "reserved");
}

#[test]
fn a_file_changes_only_on_commit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.avro");
    Writer::create(&path, &Header::new(&parse("long"))).unwrap().commit().unwrap();
    for (number, commits) in [(1, true), (2, false), (3, true)] {
        let mut writer = Writer::extend(&path).unwrap();
        writer.serialize(&number).unwrap();
        if commits {
            writer.commit().unwrap();
        }
    }
    assert_eq!(read_whole(&std::fs::read(&path).unwrap()), [1, 3]);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn repair_loses_only_the_damaged_block() {
    let header = Header::new(&parse("long")).with_codec(Codec::Snappy);
    let (start, end) = (file_of_longs(&header, &[4]).len(), file_of_longs(&header, &[4, 5]).len());
    for at in start..end {
        let (mut damaged, mut saved) = (file_of_longs(&header, &[4, 5, 6]), Vec::new());
        damaged[at] ^= 0x55;
        let repaired = repair(Cursor::new(&damaged), &mut saved, Limits::DEFAULT).unwrap();
        assert_eq!(read_whole(&saved), Vec::from_iter((0..4).chain(9..15)), "byte {at}");
        assert_eq!(
            repaired.losses.iter().map(|loss| (loss.bytes.start, loss.bytes.end)).collect::<Vec<_>>(),
            [(start as u64, end as u64)]
        );
    }
}

#[test]
fn repair_stops_at_an_intact_block_that_is_past_a_limit() {
    let limits = Limits { max_block_bytes: 500, ..Limits::DEFAULT };
    for codec in [Codec::Null, Codec::Deflate] {
        let header = Header::new(&parse("long")).with_codec(codec);
        let mut file = file_of_longs(&header, &[4, 300, 2]);
        fails_with(repair(Cursor::new(&file), Vec::new(), limits), "max-block-bytes");
        let size = file_of_longs(&header, &[4]).len() + 2;
        file[size + 1] = 0x7f;
        assert_eq!(repair(Cursor::new(&file), Vec::new(), limits).unwrap().records, 6);
    }
}

#[test]
fn a_block_ends_before_it_has_too_many_values_of_no_bytes() {
    let limits = Limits { max_empty_items: 10, ..Limits::DEFAULT };
    let mut writer = Writer::new(Vec::new(), &parse(array("null"))).unwrap().with_limits(limits);
    (0..5).for_each(|_| writer.serialize(&vec![(); 4]).unwrap());
    fails_with(writer.serialize(&vec![(); 11]), "max-empty-items");
    let file = writer.finish().unwrap();
    let open = || Reader::with_limits(&file[..], limits).unwrap();
    assert_eq!((open().values().flatten().count(), open().layout().unwrap().blocks), (5, 3));
}
