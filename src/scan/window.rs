//! Reading a part of a file.

use std::fs::File;
use std::io;

use crate::host::files;

/// Part of a file. All reads stay inside it.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    file: &'a File,
    start: u64,
    pub length: u64,
}

impl<'a> Window<'a> {
    pub fn whole(file: &'a File) -> io::Result<Self> {
        Ok(Self {
            file,
            start: 0,
            length: file.metadata()?.len(),
        })
    }

    pub fn part(self, offset: u64, length: u64) -> Result<Self, String> {
        match offset.checked_add(length) {
            Some(end) if end <= self.length => Ok(Self {
                start: self.start + offset,
                length,
                ..self
            }),
            _ => Err("its data ends before its headers say it does".into()),
        }
    }

    pub fn from(self, offset: u64) -> Self {
        let offset = offset.min(self.length);
        Self {
            start: self.start + offset,
            length: self.length - offset,
            ..self
        }
    }

    /// Up to `most` bytes from the start.
    pub fn head(mut self, most: u64) -> Vec<u8> {
        let mut bytes = vec![0; most.min(self.length) as usize];
        if io::Read::read_exact(&mut self, &mut bytes).is_err() {
            bytes.clear();
        }
        bytes
    }
}

impl io::Read for Window<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (buffer.len() as u64).min(self.length) as usize;
        let count = files::read_at(self.file, &mut buffer[..wanted], self.start)?;
        *self = self.from(count as u64);
        Ok(count)
    }
}
