//! Manifests for the archives of the rows.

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
