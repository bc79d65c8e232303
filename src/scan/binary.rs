//! ELF, COFF and PE files and archives of them. Only headers and a few small sections are read.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs::File;
use std::io;
use std::path::Path;

use memchr::memmem;
use object::read::archive::ArchiveFile;
use object::read::elf::{Dyn, ElfFile, FileHeader, ProgramHeader, SectionHeader};
use object::read::pe::{ImageNtHeaders, PeFile};
use object::{FileKind, Object, ObjectKind, ObjectSection, ReadCache, ReadRef, elf};

use super::gpu::{self, code_object, containers, kpack};
use super::unit::{CXX_LIBRARY, Kind, Unit};
use super::window::Window;
use super::{bitcode, runtime};
use crate::host::files;

/// Nothing, if it is no binary.
pub fn read(path: &Path) -> io::Result<Vec<Unit>> {
    let file = fs_err::File::open(path)?.into_file();
    let unit = Unit {
        file: path.to_owned(),
        ..Unit::default()
    };
    read_open(&file, unit)
}

/// Whether a file with these first 32 bytes is worth reading, if it has no neighbours that a thin archive could name.
pub fn may_start(head: &[u8]) -> bool {
    let magics: [&[u8]; 6] = [
        b"\x7fELF",
        b"MZ",
        b"\x64\x86",
        b"\x64\xaa",
        b"!<arch>\n",
        bitcode::MAGIC,
    ];
    containers::starts(head)
        || kpack::starts(head)
        || magics.iter().any(|magic| head.starts_with(magic))
}

/// `unit` says what the file is called.
pub fn read_open(file: &File, unit: Unit) -> io::Result<Vec<Unit>> {
    let whole = Window::whole(file)?;
    if !matches!(&whole.head(8)[..], b"!<arch>\n" | b"!<thin>\n") {
        let name = match &unit.member {
            Some(member) => files::name_of(Path::new(member)),
            None => files::name_of(&unit.file),
        };
        return Ok(Vec::from_iter(one(
            unit,
            &name,
            whole,
            &ReadCache::new(file),
        )));
    }
    let mut units = Vec::new();
    if let Err(why) = read_members(file, &unit, &mut units) {
        units.push(Unit {
            kind: Kind::Archive,
            broken: Some(why.to_string()),
            ..unit
        });
    }
    Ok(units)
}

fn read_members(file: &File, archive: &Unit, units: &mut Vec<Unit>) -> Result<(), Box<dyn Error>> {
    let (whole, cache) = (Window::whole(file)?, ReadCache::new(file));
    for member in ArchiveFile::parse(&cache)?.members() {
        let member = member?;
        let name = String::from_utf8_lossy(member.name()).into_owned();
        let full_name = match &archive.member {
            Some(outer) => format!("{outer}({name})"),
            None => name.clone(),
        };
        let unit = Unit {
            member: Some(full_name),
            ..archive.clone()
        };
        if member.is_thin() {
            // Its name is a path from the archive's folder.
            let own = fs_err::File::open(archive.file.with_file_name(&name))?.into_file();
            units.extend(one(
                unit,
                &name,
                Window::whole(&own)?,
                &ReadCache::new(&own),
            ));
        } else {
            let (offset, length) = member.file_range();
            // A cache for each member keeps memory flat.
            let own = ReadCache::new(file);
            units.extend(one(
                unit,
                &name,
                whole.part(offset, length)?,
                own.range(offset, length),
            ));
        }
    }
    Ok(())
}

fn one<'a, R: ReadRef<'a>>(mut unit: Unit, name: &str, window: Window, data: R) -> Option<Unit> {
    let magic = window.head(32);
    let named = |extensions: &[&str]| {
        extensions
            .iter()
            .any(|extension| name.to_lowercase().ends_with(extension))
    };
    // Two bytes alone do not make a broken binary of some other file.
    let sure = magic.starts_with(b"\x7fELF")
        || magic.starts_with(b"MZ") && named(&[".exe", ".dll", ".pyd"])
        || (magic.starts_with(b"\x64\x86") || magic.starts_with(b"\x64\xaa"))
            && named(&[".obj", ".o"]);
    let outcome = if containers::starts(&magic) {
        unit.kind = Kind::Bundle;
        containers::read_all(window, &mut unit);
        Ok(())
    } else if kpack::starts(&magic) {
        kpack::read_archive(window, &mut unit);
        Ok(())
    } else if window.length == 0 && named(&[".o", ".obj"]) {
        // What a compiler that was killed leaves behind. Linkers take it without a word.
        return Some(Unit {
            broken: Some("it is empty".into()),
            ..unit
        });
    } else if magic.starts_with(bitcode::MAGIC) {
        bitcode::read(window, &mut unit);
        Ok(())
    } else {
        match FileKind::parse(data).map(|_| object::File::parse(data)) {
            Ok(Ok(file)) => read_object(&file, name, window, &mut unit),
            Ok(Err(error)) | Err(error) if sure => Err(error.to_string()),
            _ => return None,
        }
    };
    if outcome.is_err() && !sure {
        return None;
    }
    Some(Unit {
        broken: outcome.err(),
        ..unit
    })
}

fn read_object<'a, R: ReadRef<'a>>(
    file: &object::File<'a, R>,
    name: &str,
    window: Window,
    unit: &mut Unit,
) -> Result<(), String> {
    unit.kind = match file.kind() {
        ObjectKind::Relocatable => Kind::Object,
        ObjectKind::Executable => Kind::Program,
        _ if file.section_by_name(".interp").is_some() => Kind::Program,
        _ => Kind::Library,
    };
    let mut sections = Vec::new();
    for section in file.sections() {
        if let Some((offset, length)) = section.file_range() {
            let name = section.name().unwrap_or_default();
            sections.push((name, window.part(offset, length)?));
        }
    }
    let mut note = None;
    for (section, content) in &sections {
        match *section {
            ".drectve" => runtime::read_directives(&content.head(16 << 20), unit),
            ".dynstr" => unit.is_python_extension = has_python_entry(name, *content),
            ".comment" => unit.compilers = compilers_in(&content.head(4 << 10)),
            ".note" => note = Some(*content),
            _ => {}
        }
    }
    if let object::File::Elf64(elf) = file
        && let header = elf.elf_header()
        && header.e_machine(elf.endian()) == elf::EM_AMDGPU
    {
        let note = note.map(|note| note.head(64 << 20)).unwrap_or_default();
        let flags = header.e_flags(elf.endian()).0;
        code_object::read(&note, header.e_ident().abi_version, flags, unit);
    } else {
        gpu::sections::read(&sections, window, unit);
    }
    match file {
        object::File::Elf32(elf) => read_dynamic(elf, unit),
        object::File::Elf64(elf) => read_dynamic(elf, unit),
        object::File::Pe32(image) => read_imports(image, unit),
        object::File::Pe64(image) => read_imports(image, unit),
        _ => Ok(()),
    }
    .map_err(|error| error.to_string())
}

/// The section has one text for each tool. lld signs it too.
fn compilers_in(comment: &[u8]) -> BTreeSet<String> {
    let texts = comment
        .split(|byte| *byte == 0)
        .map(String::from_utf8_lossy);
    let compilers = texts.filter(|text| !text.is_empty() && !text.starts_with("Linker:"));
    compilers
        .map(|text| text.replace(char::is_control, " "))
        .collect()
}

/// Python starts `core.abi3.so` by calling `PyInit_core`.
fn has_python_entry(file_name: &str, symbols: Window) -> bool {
    match file_name.split_once('.') {
        Some((module, _)) if file_name.ends_with(".so") => {
            let entry = format!("PyInit_{module}\0");
            memmem::find(&symbols.head(64 << 20), entry.as_bytes()).is_some()
        }
        _ => false,
    }
}

fn read_dynamic<'a, Elf: FileHeader, R: ReadRef<'a>>(
    file: &ElfFile<'a, Elf, R>,
    unit: &mut Unit,
) -> object::Result<()> {
    let (endian, data, sections) = (file.endian(), file.data(), file.elf_section_table());
    // A file with only debug information has the segment without its content, which is no damage.
    let mut segments = file.elf_program_headers().iter();
    let loader = segments.find_map(|segment| segment.interpreter(endian, data).ok()?);
    unit.loader = loader.map(|path| String::from_utf8_lossy(path).into_owned());
    let Some((entries, link)) = sections
        .iter()
        .find_map(|section| section.dynamic(endian, data).transpose())
        .transpose()?
    else {
        return Ok(());
    };
    let strings = sections.strings(endian, data, link)?;
    let values = |tag| -> object::Result<Vec<String>> {
        let wanted = entries.iter().filter(|entry| entry.tag(endian) == tag);
        wanted
            .map(|entry| Ok(String::from_utf8_lossy(entry.string(endian, strings)?).into_owned()))
            .collect()
    };
    let (old_style, new_style) = (values(elf::DT_RPATH)?, values(elf::DT_RUNPATH)?);
    unit.needs = values(elf::DT_NEEDED)?;
    unit.searches_first = new_style.is_empty();
    let paths = if new_style.is_empty() {
        old_style
    } else {
        new_style
    };
    unit.search_path = paths
        .iter()
        .flat_map(|list| list.split(':'))
        .filter(|folder| !folder.is_empty())
        .map(str::to_owned)
        .collect();
    read_cxx_versions(file, unit)
}

fn read_cxx_versions<'a, Elf: FileHeader, R: ReadRef<'a>>(
    file: &ElfFile<'a, Elf, R>,
    unit: &mut Unit,
) -> object::Result<()> {
    let (endian, data, sections) = (file.endian(), file.data(), file.elf_section_table());
    let Some((mut libraries, link)) = sections.gnu_verneed(endian, data)? else {
        return Ok(());
    };
    let strings = sections.strings(endian, data, link)?;
    while let Some((library, mut versions)) = libraries.next()? {
        if library.file(endian, strings)? != CXX_LIBRARY.as_bytes() {
            continue;
        }
        while let Some(version) = versions.next()? {
            let name = String::from_utf8_lossy(version.name(endian, strings)?);
            unit.cxx_versions.push(name.into_owned());
        }
    }
    Ok(())
}

fn read_imports<'a, Pe: ImageNtHeaders, R: ReadRef<'a>>(
    file: &PeFile<'a, Pe, R>,
    unit: &mut Unit,
) -> object::Result<()> {
    let Some(table) = file.import_table()? else {
        return Ok(());
    };
    let mut descriptors = table.descriptors()?;
    while let Some(descriptor) = descriptors.next()? {
        unit.needs.push(
            String::from_utf8_lossy(table.name(descriptor.name.get(object::LittleEndian))?)
                .into_owned(),
        );
    }
    unit.runtimes.extend(runtime::of_imports(&unit.needs));
    Ok(())
}
