use std::io::{self, Read, Seek, SeekFrom};

use zip::ZipArchive;

use super::{Budget, Stream, UnpackJob, read_up_to, text};
use crate::error::{Error, Result};
use crate::host::files::SharedFile;
use crate::model::RelPath;
use crate::parallel;

pub fn open(job: &UnpackJob) -> Result<ZipArchive<Buffered>> {
    let archive = ZipArchive::new(Buffered::new(job.input.whole()?)).map_err(io::Error::from)?;
    if archive.has_duplicate_names() {
        return Err(Error::new("it has two entries of the same name"));
    }
    Ok(archive)
}

pub fn unpack(job: &UnpackJob, percent_encoded: bool) -> Result<()> {
    let archive = open(job)?;
    let budget = Budget::default();
    let mut wanted = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index).map_err(io::Error::from)?;
        budget.charge(entry.size(), job.input.size())?;
        let mut name = entry.name().map_err(io::Error::from)?.into_owned();
        if percent_encoded {
            name =
                text(&percent_encoding::percent_decode_str(&name).collect::<Vec<u8>>())?.to_owned();
        }
        let is_folder = name.ends_with(['/', '\\']);
        let name: RelPath = name.parse()?;
        match job.selection.place(&name, is_folder)? {
            Some(path) if is_folder => job
                .tree
                .add_listed_folder(path, (job.precedence, index as u32))?,
            Some(path) => wanted.push((index, path, name)),
            None => {}
        }
    }
    job.tree.expect_files(wanted.len());
    let state = || (archive.clone(), vec![0; 256 << 10]);
    parallel::map_with_state(
        &wanted,
        parallel::cores(),
        state,
        |(archive, buffer), (index, path, name)| {
            const KIND: u32 = 0o170_000;
            job.tree.check_running()?;
            let entry = archive.by_index(*index).map_err(io::Error::from)?;
            let (order, mode) = (
                (job.precedence, *index as u32),
                entry.unix_mode().unwrap_or(0),
            );
            match mode & KIND {
                0o120_000 => job.tree.add_link(
                    path.clone(),
                    order,
                    text(&read_up_to(entry, 4096, "a link's target")?)?.to_owned(),
                ),
                0o040_000 => job.tree.add_listed_folder(path.clone(), order),
                0o020_000 | 0o060_000 => Ok(()),
                _ => {
                    let stream = Stream {
                        size: entry.size(),
                        content: Box::new(entry),
                    };
                    let has_run_bit = mode & 0o111 != 0;
                    job.add_file((name, path.clone()), order.1, has_run_bit, stream, buffer)
                }
            }
        },
    )?;
    Ok(())
}

/// This reader keeps its buffer across seeks, because the zip crate seeks for every entry, mostly to where it is.
pub struct Buffered {
    reader: io::BufReader<SharedFile>,
    position: u64,
}

impl Buffered {
    fn new(file: SharedFile) -> Self {
        Self {
            reader: io::BufReader::with_capacity(64 << 10, file),
            position: 0,
        }
    }
}

impl Clone for Buffered {
    fn clone(&self) -> Self {
        let mut file = self.reader.get_ref().clone();
        // Going to the start of a `SharedFile` only sets a number.
        let _ = file.rewind();
        Self::new(file)
    }
}

impl Read for Buffered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader
            .read(buffer)
            .inspect(|count| self.position += *count as u64)
    }
}

impl Seek for Buffered {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let distance = match to {
            SeekFrom::Start(offset) => offset.checked_signed_diff(self.position),
            SeekFrom::Current(distance) => Some(distance),
            SeekFrom::End(_) => None,
        };
        self.position = match distance {
            Some(distance) => self
                .reader
                .seek_relative(distance)
                .map(|()| self.position.wrapping_add_signed(distance))?,
            None => self.reader.seek(to)?,
        };
        Ok(self.position)
    }
}
