//! nginx on loopback, and commands that take turns being timed.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub const ROCM: &str = "kitpin install rocm@6.3.3 --gpu gfx90a --yes";

pub struct Rig {
    pub work: PathBuf,
    pub cache: PathBuf,
    pub url: String,
    nginx: Child,
    _folder: tempfile::TempDir,
}

/// A median time, and the highest peak of memory.
#[derive(Clone, Copy)]
pub struct Figure {
    pub seconds: f64,
    pub megabytes: f64,
}

impl Rig {
    pub fn new() -> Self {
        let cache = PathBuf::from(
            std::env::var_os("KITPIN_TEST_CACHE").expect("run this with benches/run"),
        );
        let folder = tempfile::tempdir_in(&cache).unwrap();
        let work = folder.path().to_owned();
        let kitpin = std::env::var_os("KITPIN_BENCH_BINARY").expect("run this with benches/run");
        fs::create_dir(work.join("bin")).unwrap();
        std::os::unix::fs::symlink(kitpin, work.join("bin/kitpin")).unwrap();
        let port = std::net::TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path nginx;"))
            .concat();
        let configuration = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
            http {{ access_log off; sendfile on; default_type application/octet-stream; {temporary} server {{
              listen 127.0.0.1:{port};
              location ~ ^/(?:mirror|conda-forge/[^/]+)/(.*)$ {{ alias {0}/mirror/$1; }}
              location /bench/ {{ alias {0}/bench/; }}
              location /caches/ {{ root {1}; }}
              location /slow/ {{ alias {0}/bench/; limit_rate 10000000; sendfile_max_chunk 256k; }}
            }} }}",
            cache.display(),
            work.display()
        );
        fs::write(work.join("nginx.conf"), configuration).unwrap();
        let nginx = Command::new("nginx")
            .args(["-e", "nginx.log", "-c", "nginx.conf", "-p"])
            .arg(&work)
            .spawn()
            .unwrap();
        while std::net::TcpStream::connect(("127.0.0.1", port)).is_err() {
            std::thread::sleep(Duration::from_millis(20));
        }
        Self {
            work,
            cache,
            url: format!("http://127.0.0.1:{port}"),
            nginx,
            _folder: folder,
        }
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.work.join(path).parent().unwrap()).unwrap();
        fs::write(self.work.join(path), text).unwrap();
    }

    /// Every tool keeps all that it has in `run/`. A line without shell syntax starts its program directly.
    pub fn command(&self, line: &str) -> Command {
        let mut words = if line.contains(['&', '|', '>', '=', '$']) {
            vec!["bash", "-o", "pipefail", "-c", line]
        } else {
            line.split(' ').collect()
        };
        let path = format!(
            "{}/bin:{}",
            self.work.display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new(which::which_in(words.remove(0), Some(&path), ".").unwrap());
        command
            .args(words)
            .env_clear()
            .env("PATH", path)
            .current_dir(self.work.join("run"))
            .stdin(Stdio::null());
        for (name, folder) in [
            ("HOME", "user"),
            ("KITPIN_HOME", "store"),
            ("MAMBA_ROOT_PREFIX", "mamba"),
            ("PIXI_CACHE_DIR", "pixi"),
        ] {
            command.env(name, self.work.join("run").join(folder));
        }
        command
            .env("KITPIN_MANIFESTS", self.work.join("manifests"))
            .env("KITPIN_MIRROR", format!("{}/mirror", self.url));
        command.envs([
            ("MISE_YES", "1"),
            ("MISE_USE_VERSIONS_HOST", "0"),
            ("CI", "1"),
        ]);
        command
    }

    /// Empties `run/`, and waits for the disk.
    pub fn reset(&self) {
        let _ = fs::remove_dir_all(self.work.join("run"));
        fs::create_dir_all(self.work.join("run/user")).unwrap();
        self.time("sync");
    }

    #[expect(clippy::zombie_processes, reason = "wait4 reaps it")]
    pub fn time(&self, line: &str) -> Figure {
        let mut command = self.command(line);
        command
            .stdout(Stdio::null())
            .stderr(fs::File::create(self.work.join("log")).unwrap());
        let (start, mut status) = (Instant::now(), 0);
        let child = command.spawn().unwrap();
        // SAFETY: `rusage` is plain data, and both pointers outlive the call. std has no way to get a child's peak memory.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage);
            usage
        };
        let seconds = start.elapsed().as_secs_f64();
        assert_eq!(
            status,
            0,
            "{line}: {}",
            fs::read_to_string(self.work.join("log")).unwrap()
        );
        Figure {
            seconds,
            megabytes: usage.ru_maxrss as f64 * 1024.0 / 1e6,
        }
    }

    /// Times the lines in turn, `repeats` times in each round, with `before` ahead of each run.
    pub fn compare<const N: usize>(
        &self,
        repeats: usize,
        before: impl Fn(),
        lines: [&str; N],
    ) -> [Figure; N] {
        let rounds = repeats * std::env::var("ROUNDS").map_or(3, |rounds| rounds.parse().unwrap());
        let run = |line| {
            before();
            self.time(line)
        };
        let runs: Vec<[Figure; N]> = (0..rounds).map(|_| lines.map(run)).collect();
        std::array::from_fn(|index| {
            let mut times: Vec<f64> = runs.iter().map(|round| round[index].seconds).collect();
            times.sort_by(f64::total_cmp);
            Figure {
                seconds: times[rounds / 2],
                megabytes: runs
                    .iter()
                    .map(|round| round[index].megabytes)
                    .fold(0.0, f64::max),
            }
        })
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = (self.nginx.kill(), self.nginx.wait());
    }
}

/// The ratio is to the fastest peer.
pub fn row(work: &str, own: Figure, peers: &[(&str, Figure)], goal: f64) {
    let show = |figure: Figure| match figure.seconds {
        ..0.1 => format!("{:.1} ms", figure.seconds * 1000.0),
        _ => format!("{:.2} s, {:.0} MB", figure.seconds, figure.megabytes),
    };
    let fastest = peers
        .iter()
        .map(|(_, figure)| figure.seconds)
        .fold(f64::MAX, f64::min);
    let peers: Vec<String> = peers
        .iter()
        .map(|(name, figure)| format!("{name} {}", show(*figure)))
        .collect();
    let ratio = own.seconds / fastest;
    let digits = if ratio < 0.03 { 3 } else { 2 };
    println!(
        "| {work} | {} | {} | {ratio:.digits$} | {} |",
        show(own),
        peers.join("; "),
        if goal > 0.0 {
            goal.to_string()
        } else {
            String::new()
        }
    );
}
