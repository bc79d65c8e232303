//! Archives made for a test, including ones that no honest tool would write.

use std::io::{Cursor, Write};

use tar::{EntryType, Header};
use zip::write::SimpleFileOptions;

pub struct Tar(tar::Builder<Vec<u8>>);

impl Tar {
    pub fn new() -> Self {
        Self(tar::Builder::new(Vec::new()))
    }

    /// Writes the names as they are, unchecked.
    pub fn entry(
        mut self,
        kind: EntryType,
        name: &str,
        mode: u32,
        link: &str,
        data: &[u8],
    ) -> Self {
        if name.len() > 100 {
            self = self.entry(
                EntryType::GNULongName,
                "././@LongLink",
                0,
                "",
                name.as_bytes(),
            );
        }
        let mut header = Header::new_gnu();
        for (place, byte) in header.as_old_mut().name.iter_mut().zip(name.bytes()) {
            *place = byte;
        }
        header.set_link_name_literal(link).unwrap();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(data.len() as u64);
        header.set_cksum();
        self.0.append(&header, data).unwrap();
        self
    }

    pub fn file(self, name: &str, data: impl AsRef<[u8]>) -> Self {
        self.entry(EntryType::Regular, name, 0o644, "", data.as_ref())
    }

    pub fn program(self, name: &str, text: &str) -> Self {
        self.entry(EntryType::Regular, name, 0o755, "", text.as_bytes())
    }

    pub fn link(self, name: &str, target: &str) -> Self {
        self.entry(EntryType::Symlink, name, 0o777, target, b"")
    }

    pub fn hard_link(self, name: &str, target: &str) -> Self {
        self.entry(EntryType::Link, name, 0o644, target, b"")
    }

    pub fn done(self) -> Vec<u8> {
        self.0.into_inner().unwrap()
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn xz(bytes: &[u8]) -> Vec<u8> {
    liblzma::encode_all(bytes, 0).unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

pub fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zip<N: AsRef<str>, D: AsRef<[u8]>>(files: impl IntoIterator<Item = (N, D)>) -> Vec<u8> {
    zip_with(SimpleFileOptions::default(), files)
}

pub fn zip_with<N: AsRef<str>, D: AsRef<[u8]>>(
    options: SimpleFileOptions,
    files: impl IntoIterator<Item = (N, D)>,
) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, data) in files {
        writer.start_file(name.as_ref(), options).unwrap();
        writer.write_all(data.as_ref()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// `data` is a tar archive, compressed as `extension` says.
pub fn deb(extension: &str, data: &[u8]) -> Vec<u8> {
    let mut builder = ar::Builder::new(Vec::new());
    let control = gzip(&Tar::new().file("./control", "Package: demo\n").done());
    for (name, bytes) in [
        ("debian-binary".to_owned(), &b"2.0\n"[..]),
        ("control.tar.gz".into(), &control),
        (format!("data.tar{extension}"), data),
    ] {
        builder
            .append(
                &ar::Header::new(name.into_bytes(), bytes.len() as u64),
                bytes,
            )
            .unwrap();
    }
    builder.into_inner().unwrap()
}

/// `info/paths.json`, for files that hold `placeholder` as `text` or `binary`.
pub fn conda_paths(placeholder: &str, relocated: &[(&str, &str)]) -> String {
    let entry = |(path, mode): &(&str, &str)| serde_json::json!({ "_path": path, "path_type": "hardlink", "prefix_placeholder": placeholder, "file_mode": mode });
    serde_json::json!({ "paths_version": 1, "paths": relocated.iter().map(entry).collect::<Vec<_>>() }).to_string()
}

pub fn conda(files: Tar, paths: &str) -> Vec<u8> {
    let info = Tar::new()
        .file("info/paths.json", paths)
        .file("info/licenses/LICENSE", "terms")
        .done();
    zip([
        ("metadata.json", b"{}".to_vec()),
        ("pkg-demo.tar.zst", zstd(&files.done())),
        ("info-demo.tar.zst", zstd(&info)),
    ])
}
