//! Decompresses a stream on a thread of its own.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use liblzma::stream::{Error as XzError, MtStreamBuilder};
use zstd::zstd_safe::zstd_sys::ZSTD_ErrorCode::ZSTD_error_frameParameter_windowTooLarge;

use crate::error::{Error, Result};
use crate::parallel::{self, cores};
use crate::report::{locked, size};

/// A block is small enough to stay in the processor's cache between the two threads.
const BLOCK: usize = 256 << 10;
const BLOCKS_AHEAD: usize = 6;
const MOST_MEMORY_LOG2: u32 = 30;
/// liblzma's limit is on the window and its own tables together.
const XZ_OWN_MEMORY: u64 = 16 << 20;

#[derive(Clone, Copy)]
pub enum Compression {
    None,
    Gzip,
    Xz,
    Zstd,
    Bzip2,
}

impl Compression {
    pub fn of_extension(extension: &str) -> Result<Self> {
        Ok(match extension {
            "" => Self::None,
            ".gz" => Self::Gzip,
            ".xz" => Self::Xz,
            ".zst" => Self::Zstd,
            ".bz2" => Self::Bzip2,
            other => return Err(Error::new(format!("kitpin cannot decode `{other}` data"))),
        })
    }

    pub fn decoder<'a>(self, input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
        let input = BufReader::with_capacity(128 << 10, input);
        Ok(match self {
            Self::None => Box::new(input),
            // Inflating on several cores would take the processor time that hashing and writing need.
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            Self::Xz => Box::new(Windowed(XzStreams {
                input,
                stream: None,
            })),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?;
                decoder.window_log_max(MOST_MEMORY_LOG2)?;
                Box::new(Windowed(decoder))
            }
        })
    }

    /// Decodes `input` on a second thread while `consume` reads the result.
    pub fn pipe<T>(
        self,
        input: impl Read + Send,
        consume: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        let (full_sender, full) = mpsc::channel();
        let (empty, empty_receiver) = mpsc::channel();
        let input = &Mutex::new(input);
        thread::scope(|scope| {
            let has_started = parallel::start_in(scope, move || {
                if let Err(error) = self.produce(&mut *locked(input), &full_sender, &empty_receiver)
                {
                    let _ = full_sender.send(Err(error));
                }
            });
            if !has_started {
                return consume(&mut self.decoder(&mut *locked(input))?);
            }
            consume(&mut Blocks {
                full,
                empty,
                block: Vec::new(),
                position: 0,
            })
        })
    }

    fn produce(
        self,
        input: impl Read,
        full: &Sender<io::Result<Vec<u8>>>,
        empty: &Receiver<Vec<u8>>,
    ) -> io::Result<()> {
        let mut decoder = self.decoder(input)?;
        for mut block in std::iter::repeat_with(|| vec![0; BLOCK])
            .take(BLOCKS_AHEAD)
            .chain(empty)
        {
            block.resize(BLOCK, 0);
            let mut filled = 0;
            // What was decoded goes out before an error does: an archive may end before the stream's trailing junk.
            let outcome = loop {
                match decoder.read(&mut block[filled..]) {
                    Ok(count) if count > 0 && filled + count < BLOCK => filled += count,
                    other => break other,
                }
            };
            block.truncate(filled + outcome.as_ref().unwrap_or(&0));
            let unwanted = !block.is_empty() && full.send(Ok(block)).is_err();
            if unwanted || outcome? == 0 {
                break;
            }
        }
        Ok(())
    }
}

/// Names the limit, where a decoder only says that it would need more memory.
struct Windowed<R>(R);

impl<R: Read> Read for Windowed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            let cause = error.get_ref();
            let is_xz = cause.and_then(|cause| cause.downcast_ref()) == Some(&XzError::MemLimit);
            let zstd = cause.and_then(|cause| cause.downcast_ref::<zstd::Error>());
            if !is_xz && !zstd.is_some_and(|own| own.is(ZSTD_error_frameParameter_windowTooLarge)) {
                return error;
            }
            let limit = size(1 << MOST_MEMORY_LOG2);
            Error::new(format!(
                "its decoder needs a window past the limit of {limit}"
            ))
            .hint("pack it again with a smaller one, as with zstd's `--long=27`")
            .into()
        })
    }
}

/// This is the reading end of `pipe`. It hands each block back for reuse.
struct Blocks {
    full: Receiver<io::Result<Vec<u8>>>,
    empty: Sender<Vec<u8>>,
    block: Vec<u8>,
    position: usize,
}

impl Read for Blocks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position == self.block.len() {
            let Ok(next) = self.full.recv() else {
                return Ok(0);
            };
            let used = std::mem::replace(&mut self.block, next?);
            self.position = 0;
            if !used.is_empty() {
                let _ = self.empty.send(used);
            }
        }
        let count = (&self.block[self.position..]).read(buffer)?;
        self.position += count;
        Ok(count)
    }
}

/// liblzma's threaded decoder stops after one stream, so this starts a new one for each that follows.
struct XzStreams<R> {
    input: R,
    stream: Option<liblzma::stream::Stream>,
}

impl<R: BufRead> Read for XzStreams<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use liblzma::stream::{Action, Status};
        loop {
            let available = self.input.fill_buf()?;
            let Some(stream) = &mut self.stream else {
                let padding = available.iter().take_while(|byte| **byte == 0).count();
                if available.is_empty() {
                    return Ok(0);
                } else if padding == 0 {
                    // One thread would save 90 MB of memory, and take a third longer on AMD's packages.
                    let threads = cores().min(8) as u32;
                    let mut builder = MtStreamBuilder::new();
                    // Each thread holds a block's input and output, and a dictionary.
                    builder
                        .threads(threads)
                        .memlimit_threading(u64::from(threads) * (64 << 20));
                    self.stream = Some(
                        builder
                            .memlimit_stop((1 << MOST_MEMORY_LOG2) + XZ_OWN_MEMORY)
                            .decoder()?,
                    );
                }
                self.input.consume(padding);
                continue;
            };
            let at_end = available.is_empty();
            let (read_before, written_before) = (stream.total_in(), stream.total_out());
            let status = stream.process(
                available,
                buffer,
                if at_end { Action::Finish } else { Action::Run },
            )?;
            let written = (stream.total_out() - written_before) as usize;
            self.input
                .consume((stream.total_in() - read_before) as usize);
            match status {
                Status::StreamEnd => self.stream = None,
                Status::MemNeeded if at_end => return Err(io::ErrorKind::UnexpectedEof.into()),
                _ => {}
            }
            if written > 0 || buffer.is_empty() {
                return Ok(written);
            }
        }
    }
}
