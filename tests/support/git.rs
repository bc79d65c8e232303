//! Real repositories in the sandbox's `repos` folder, which real git serves on loopback.

use std::io::Write;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};

use super::Sandbox;
use super::server::{Request, Response, Server};

/// With one author and one time, the same files give the same commit. `link PATH ADDRESS COMMIT` adds a submodule.
const PREAMBLE: &str = r#"set -e
export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=a GIT_COMMITTER_NAME=a EMAIL=a@example.org
export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
link() {
  mkdir -p "$1" && git update-index --add --cacheinfo "160000,$3,$1"
  git config -f .gitmodules "submodule.$1.path" "$1" && git config -f .gitmodules "submodule.$1.url" "$2"
}"#;

impl Sandbox {
    /// Runs the commands in the repository `NAME.git`, which is made if need be, and returns what they print.
    #[track_caller]
    pub fn in_repository(&self, name: &str, commands: &str) -> String {
        let folder = self.root.join(format!("repos/{name}.git"));
        let enter = format!("mkdir -p '{0}' && cd '{0}'", folder.display());
        let script =
            format!("{PREAMBLE}\n{enter}\ntest -d .git || git init -q -b main\n{commands}");
        self.ok(&script).stdout.trim().to_owned()
    }

    /// Commits what the commands change, and returns the commit.
    #[track_caller]
    pub fn commit(&self, name: &str, commands: &str) -> String {
        let commit = "git add -A && git commit -qm next --allow-empty && git rev-parse HEAD";
        self.in_repository(name, &format!("{commands}\n{commit}"))
    }

    /// Makes `team/codec` at the tag `v2.1`, with a submodule that has another. Returns their commits, outermost first.
    pub fn nested_repositories(&self) -> [String; 3] {
        let inner = self.commit("other/inner", "echo '#define INNER 3' >inner.h");
        let middle = self.commit(
            "team/middle",
            &format!("echo '#include \"inner/inner.h\"' >middle.h; link inner ../../other/inner.git {inner}"),
        );
        let codec = self.commit(
            "team/codec",
            &format!("echo '#include \"parts/middle/middle.h\"' >codec.h; link parts/middle ../middle.git {middle}"),
        );
        self.in_repository("team/codec", "git tag -a v2.1 -m release");
        // The submodules move on, so that no branch is at the commits that are wanted.
        self.commit("other/inner", "echo '#define INNER 4' >inner.h");
        self.commit("team/middle", "echo later >middle.h");
        [codec, middle, inner]
    }

    /// Serves the repositories by git's own protocol, and returns the server's address. The sandbox loses its mirror.
    pub fn git_daemon(&mut self) -> String {
        self.env.remove("KITPIN_MIRROR");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("git://{}", listener.local_addr().unwrap());
        let base = format!("--base-path={}/repos", self.root.display());
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let mut daemon = server_side(&[
                    "daemon",
                    "--inetd",
                    "--export-all",
                    "--log-destination=none",
                    &base,
                ]);
                daemon.stdin(OwnedFd::from(socket.try_clone().unwrap()));
                daemon.stdout(OwnedFd::from(socket)).status().unwrap();
            }
        });
        address
    }

    /// Serves the repositories by HTTP, to `me` or `x-access-token` with the password `hunter2`. A path may start with
    /// `/t/TOKEN`. The sandbox loses its mirror.
    pub fn git_over_http(&mut self) -> Server {
        self.env.remove("KITPIN_MIRROR");
        let root = self.root.join("repos");
        Server::new(move |request| match request.header("authorization") {
            Some("Basic bWU6aHVudGVyMg==" | "Basic eC1hY2Nlc3MtdG9rZW46aHVudGVyMg==") => {
                backend(&root, request)
            }
            _ => Response::status(401).header("WWW-Authenticate", "Basic realm=\"git\""),
        })
    }

    /// Leaves only kitpin and a few ordinary tools on `PATH`.
    pub fn lose_git(&mut self) {
        self.ok("for tool in cat rm sh uname; do ln -sf /bin/$tool ../bin; done");
        self.set("PATH", self.root.join("bin"));
    }
}

fn server_side(arguments: &[&str]) -> Command {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", "/usr/bin:/bin");
    git.args(arguments).stderr(Stdio::null());
    git
}

/// Hands a request to `git http-backend`, as a web server would.
fn backend(root: &std::path::Path, request: &Request) -> Response {
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    let mut command = server_side(&["http-backend"]);
    command.env("GIT_PROJECT_ROOT", root).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REQUEST_METHOD", &request.method),
        ("PATH_INFO", path.trim_start_matches("/t/TOKEN")),
        ("QUERY_STRING", query),
    ]);
    for (variable, header) in [
        ("CONTENT_TYPE", "content-type"),
        ("HTTP_CONTENT_ENCODING", "content-encoding"),
        ("GIT_PROTOCOL", "git-protocol"),
    ] {
        command.envs(request.header(header).map(|value| (variable, value)));
    }
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(&request.body)
        .unwrap();
    let output = child.wait_with_output().unwrap().stdout;
    let end = output
        .windows(4)
        .position(|four| four == b"\r\n\r\n")
        .unwrap();
    let head = String::from_utf8_lossy(&output[..end]);
    let field = |name| head.lines().find_map(|line| line.strip_prefix(name));
    let mut response = Response::whole(&output[end + 4..]);
    response.status = field("Status: ").map_or(200, |status| status[..3].parse().unwrap());
    response.header(
        "Content-Type",
        field("Content-Type: ").unwrap_or("text/plain"),
    )
}
