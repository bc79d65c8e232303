//! The archive members and sections in which two files differ.

use std::collections::BTreeMap;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};

pub enum Difference<'a> {
    /// An archive's member that only the first (0) or the second (1) has.
    OnlyIn(usize, String),
    /// In a member, or in the file itself.
    Bytes(Option<String>, Sides<'a>),
}

/// What differs, of one side and of the other.
#[derive(Default)]
pub struct Sides<'a> {
    /// The names of sections and headers. None in a file of no known kind.
    pub places: Vec<String>,
    pub contents: [&'a [u8]; 2],
    /// What their headers say of when, and by whom, they were made.
    pub stamps: [String; 2],
}

#[derive(Clone, Default, PartialEq)]
struct Part<'a> {
    bytes: &'a [u8],
    stamp: String,
}

/// By name, and by number among those of that name.
type Parts<'a> = BTreeMap<(String, usize), Part<'a>>;

pub fn differences<'a>(one: &'a [u8], other: &'a [u8]) -> Vec<Difference<'a>> {
    let whole = |bytes| Part {
        bytes,
        stamp: String::new(),
    };
    let (Some(own), Some(others)) = (members(one), members(other)) else {
        return vec![Difference::Bytes(None, sides([&whole(one), &whole(other)]))];
    };
    let mut differences = Vec::new();
    for (key, member) in &own {
        match others.get(key) {
            None => differences.push(Difference::OnlyIn(0, key.0.clone())),
            Some(other) if other == member => {}
            Some(other) => differences.push(Difference::Bytes(
                Some(key.0.clone()),
                sides([member, other]),
            )),
        }
    }
    for key in others.keys().filter(|key| !own.contains_key(key)) {
        differences.push(Difference::OnlyIn(1, key.0.clone()));
    }
    if differences.is_empty() {
        let sides = Sides {
            places: vec!["the order of its members, or its index".into()],
            ..Sides::default()
        };
        differences.push(Difference::Bytes(None, sides));
    }
    differences
}

fn add<'a>(parts: &mut Parts<'a>, name: String, part: Part<'a>) {
    let last = parts.range(..(name.clone(), usize::MAX)).next_back();
    let number = last.map_or(
        0,
        |((other, number), _)| if *other == name { number + 1 } else { 0 },
    );
    parts.insert((name, number), part);
}

fn members(bytes: &[u8]) -> Option<Parts<'_>> {
    let mut parts = Parts::new();
    for member in ArchiveFile::parse(bytes).ok()?.members() {
        let member = member.ok()?;
        let (time, owner) = (member.date().unwrap_or(0), member.uid().unwrap_or(0));
        let part = Part {
            bytes: member.data(bytes).ok()?,
            stamp: format!("{time} by user {owner}"),
        };
        add(
            &mut parts,
            String::from_utf8_lossy(member.name()).into(),
            part,
        );
    }
    Some(parts)
}

/// The sections, and the time in a header for Windows.
fn sections(bytes: &[u8]) -> Option<(Parts<'_>, Option<u32>)> {
    let file = object::File::parse(bytes).ok()?;
    let mut parts = Parts::new();
    for section in file.sections() {
        let part = Part {
            bytes: section.data().ok()?,
            stamp: String::new(),
        };
        add(&mut parts, section.name().ok()?.into(), part);
    }
    let header = match &file {
        object::File::Coff(object) => Some(object.coff_header()),
        object::File::Pe64(image) => Some(&image.nt_headers().file_header),
        _ => None,
    };
    let time = header.map(|header| header.time_date_stamp.get(object::LittleEndian));
    Some((parts, time))
}

fn sides<'a>(pair: [&Part<'a>; 2]) -> Sides<'a> {
    let mut sides = Sides {
        stamps: pair.map(|part| part.stamp.clone()),
        ..Sides::default()
    };
    if pair[0].bytes == pair[1].bytes {
        sides.places.push("its header in the archive".into());
        return sides;
    }
    // Names of symbols for Windows lie outside every section.
    sides.contents = pair.map(|part| part.bytes);
    let [Some((own, own_time)), Some((others, others_time))] =
        pair.map(|part| sections(part.bytes))
    else {
        return sides;
    };
    for key in own.keys().chain(others.keys()) {
        let name = format!("`{}`", key.0);
        if own.get(key) != others.get(key) && !sides.places.contains(&name) {
            sides.places.push(name);
        }
    }
    if sides.places.is_empty() {
        sides.places.push("its headers or symbols".into());
    }
    if let (Some(own), Some(others)) = (own_time, others_time)
        && sides.stamps[0] == sides.stamps[1]
    {
        sides.stamps = [own, others].map(|time| time.to_string());
    }
    sides
}
