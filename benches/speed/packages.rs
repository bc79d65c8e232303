//! Manifests for the archives of the rows.

use sha2::{Digest, Sha256};

use crate::rig::Rig;

pub fn manifest(rig: &Rig, name: &str, rest: &str) {
    rig.write(
        &format!("manifests/{name}/1.toml"),
        format!("schema = 1\nname = \"{name}\"\nversion = \"1\"\n{rest}"),
    );
}

/// A package of one archive, whose size the manifest does not state. Returns its digest and the command to install it.
pub fn package(rig: &Rig, name: &str, place: &str, file: &str) -> (String, String) {
    let sum = rig
        .command(&format!("sha256sum {}/bench/{file}", rig.cache.display()))
        .output()
        .unwrap()
        .stdout;
    let digest = String::from_utf8_lossy(&sum[..64]).into_owned();
    manifest(
        rig,
        name,
        &format!(
            "[[artifact]]\nurl = \"{}/{place}/{file}\"\nsha256 = \"{digest}\"\n",
            rig.url
        ),
    );
    (
        digest,
        format!("kitpin install {name} --yes --mirror {}/{place}", rig.url),
    )
}

/// Packs files that hold only `name` into the mirror `small`, below one top folder. Returns the address and the digest.
pub fn small_archive(rig: &Rig, name: &str, files: &[String]) -> (String, String) {
    let mut archive = tar::Builder::new(Vec::new());
    for file in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(name.len() as u64);
        header.set_mode(0o644);
        let path = format!("top/{file}");
        (archive.append_data(&mut header, path, name.as_bytes())).unwrap();
    }
    let bytes = archive.into_inner().unwrap();
    let digest = Sha256::digest(&bytes);
    let digest = String::from_iter(digest.iter().map(|byte| format!("{byte:02x}")));
    rig.write(&format!("small/{name}.tar"), bytes);
    (format!("{}/{name}.tar", rig.url), digest)
}
