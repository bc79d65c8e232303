//! Every vendor at once: a server on loopback, to which `[rewrite]` sends all of `https://`.

use std::fs;
use std::path::PathBuf;

use super::server::{Response, Server};
use super::{Sandbox, sha256};

pub const AMD_10: &str = "stable.repo.amd.com/rocm/core/packages/ubuntu2204";
pub const AMD_7: &str = "repo.amd.com/rocm/packages-multi-arch/ubuntu2204";

pub struct Vendor {
    /// `HOST/PATH` lies below it.
    pub folder: PathBuf,
    server: Server,
    /// How many requests the test has looked at.
    seen: std::cell::Cell<usize>,
}

impl Vendor {
    /// The sandbox loses its mirror.
    pub fn of(sandbox: &mut Sandbox) -> Self {
        let folder = sandbox.root.join("vendor");
        let served = folder.clone();
        let server = Server::new(move |request| {
            let path = request.path.split('?').next().unwrap().replace("%2B", "+");
            match fs::read(served.join(&path[1..])) {
                Ok(bytes) => Response::file(request, &bytes)
                    .header("ETag", format!("\"{}\"", sha256(&bytes))),
                Err(_) => Response::status(404),
            }
        });
        sandbox.env.remove("KITPIN_MIRROR");
        let rule = format!("[rewrite]\n\"https://\" = \"{}\"\n", server.url);
        sandbox.write("../site.toml", rule);
        Self {
            folder,
            server,
            seen: 0.into(),
        }
    }

    pub fn publish(&self, address: &str, bytes: impl AsRef<[u8]>) {
        let path = self.folder.join(address);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// The requests since the last call, sorted: a file's name, with `HEAD ` in front if that was the method.
    pub fn asked(&self) -> Vec<String> {
        let requests = self.server.requests();
        let mut names = Vec::new();
        for request in &requests[self.seen.replace(requests.len())..] {
            let name = request.path.split('?').next().unwrap().rsplit('/').next();
            let method = if request.method == "HEAD" {
                "HEAD "
            } else {
                ""
            };
            names.push(format!("{method}{}", name.unwrap()));
        }
        names.sort();
        names
    }
}

/// `(name, depends)` for the packages of one series, with AMD's names, circles and packages for each GPU target.
pub fn amds_packages(series: &str) -> Vec<(String, String)> {
    let mut lines = "\
        runtime-devV: sysdepsV, runtimeV, llvm-devV
        runtimeV: sysdepsV, baseV, llvmV, libc6 (>= 2.28)
        baseV: runtimeV
        llvmV: runtimeV, sysdepsV, libstdc++6 | libstdc++8
        llvm-devV: llvmV
        sysdepsV: libc6
        profiler-baseV: libc6
        debuggerV: sysdepsV
        hipblas-common-devV: libc6
        ccl-devV: libc6"
        .to_owned();
    for (library, others, gpus) in [
        ("blas", "solver", "gfx90a gfx1010 gfx1100"),
        ("solver", "sparse blas", "gfx90a gfx1010 gfx1100"),
        ("sparse", "blas", "gfx90a gfx1010 gfx1100"),
        ("dnn", "blas", "gfx90a gfx1100"),
    ] {
        let each = |words: &str, form: &dyn Fn(&str) -> String| {
            words.split(' ').map(form).collect::<Vec<_>>().join(", ")
        };
        let hosts = each(others, &|other| format!("{other}-hostV"));
        let kernels = each(gpus, &|gpu| format!("{library}V-{gpu}"));
        lines += &format!(
            "\n{library}-hostV: runtimeV, profiler-baseV, {hosts}\n{library}-devV: {library}-hostV\n\
            {library}V: {library}-hostV, {kernels}"
        );
        for gpu in gpus.split(' ') {
            let kernels = each(others, &|other| format!("{other}V-{gpu}"));
            lines += &format!("\n{library}V-{gpu}: {library}-hostV, {kernels}");
        }
    }
    let full = |name: &str| {
        if name.contains('V') {
            format!("amdrocm-{}", name.replace('V', series))
        } else {
            name.to_owned()
        }
    };
    let mut packages = Vec::new();
    for line in lines.lines() {
        let (name, depends) = line.trim().split_once(": ").unwrap();
        let depends: Vec<String> = depends.split(", ").map(full).collect();
        packages.push((full(name), depends.join(", ")));
    }
    packages
}
