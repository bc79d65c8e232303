use std::cell::Cell;
use std::io::{self, Read};

use tar::EntryType;

use super::{Budget, Stream, UnpackJob, read_up_to, text};
use crate::error::{Error, Result};
use crate::model::RelPath;

/// The tar crate reads long names and pax records whole, however long they claim to be.
const LARGEST_HEADER: u64 = 4 << 20;

pub enum Flavour<'a> {
    Plain,
    /// Absolute link targets are meant from the archive's top.
    Debian,
    /// `info/` describes the package, and is installed only as far as it is moved. Its `paths.json` is kept here.
    Conda(&'a mut Option<Vec<u8>>),
}

pub fn unpack(job: &UnpackJob, stream: &mut dyn Read, mut flavour: Flavour) -> Result<()> {
    let allowance = Cell::new(LARGEST_HEADER);
    let mut archive = tar::Archive::new(Metered {
        stream,
        allowance: &allowance,
    });
    let budget = Budget::default();
    let mut buffer = vec![0; 256 << 10];
    // The archive is read to its end. Stopping after the last wanted file would need a list of files, and a wrong one
    // would lose files unnoticed.
    for (index, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        job.tree.check_running()?;
        budget.charge(entry.size(), job.input.size())?;
        allowance.set(u64::MAX);
        add(job, &mut entry, index as u32, &mut flavour, &mut buffer)?;
        while entry.read(&mut buffer)? > 0 {}
        allowance.set(LARGEST_HEADER);
    }
    Ok(())
}

fn add(
    job: &UnpackJob,
    entry: &mut tar::Entry<impl Read>,
    index: u32,
    flavour: &mut Flavour,
    buffer: &mut [u8],
) -> Result<()> {
    let kind = entry.header().entry_type();
    let is_file = matches!(
        kind,
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse
    );
    // Devices, pipes and pax global records are dropped.
    if !is_file
        && !matches!(
            kind,
            EntryType::Directory | EntryType::Symlink | EntryType::Link
        )
    {
        return Ok(());
    }
    let name = entry.path_bytes();
    let is_folder = kind == EntryType::Directory || is_file && name.ends_with(b"/");
    let name = RelPath::posix(text(&name)?)?;
    let mut place = job.selection.place(&name, is_folder)?;
    if let Flavour::Conda(paths) = flavour
        && name.parts().next() == Some("info")
    {
        if &*name == "info/paths.json" {
            **paths = Some(read_up_to(entry, 128 << 20, "`info/paths.json`")?);
            return Ok(());
        }
        place = place.filter(|_| job.selection.is_moved(&name));
    }
    let Some(path) = place else { return Ok(()) };
    let order = (job.precedence, index);
    if is_folder {
        return job.tree.add_listed_folder(path, order);
    }
    if is_file {
        if entry
            .pax_extensions()?
            .into_iter()
            .flatten()
            .flatten()
            .any(|record| record.key_bytes().starts_with(b"GNU.sparse."))
        {
            let error = Error::new(format!(
                "`{name}` is a pax sparse file, which kitpin cannot expand"
            ));
            return Err(error.hint("pack the archive without `--sparse`, or with `--format=gnu`"));
        }
        let has_run_bit = entry.header().mode()? & 0o111 != 0;
        let stream = Stream {
            size: entry.size(),
            content: Box::new(entry),
        };
        return job.add_file((&name, path), index, has_run_bit, stream, buffer);
    }
    let target = text(&entry.link_name_bytes().unwrap_or_default())?.to_owned();
    match target.strip_prefix('/') {
        _ if kind == EntryType::Link => {
            match job.selection.place(&RelPath::posix(&target)?, false)? {
                Some(original) => job.tree.add_hard_link(path, order, original),
                None => Err(Error::new(format!(
                    "`{name}` is a hard link to `{target}`, which the manifest leaves out"
                ))
                .hint("`include` both of them, or neither")),
            }
        }
        Some(from_top) if matches!(flavour, Flavour::Debian) => {
            match job.selection.place(&RelPath::posix(from_top)?, false)? {
                Some(inside) => {
                    let up = "../".repeat(path.parts().count() - 1);
                    job.tree.add_link(path, order, format!("{up}{inside}"))
                }
                None => Ok(()),
            }
        }
        _ => job.tree.add_link(path, order, target),
    }
}

struct Metered<'a> {
    stream: &'a mut dyn Read,
    allowance: &'a Cell<u64>,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or_else(|| {
            io::Error::other("an entry's header is larger than the limit of 4 MiB")
        })?);
        Ok(count)
    }
}
