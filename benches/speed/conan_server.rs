//! Runs Conan's own server, with its files in the rig's folder.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::rig::Rig;

pub struct ConanServer {
    process: Child,
    port: u16,
}

impl ConanServer {
    pub fn start(rig: &Rig) -> Self {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        rig.write(
            "caches/conan/server.conf",
            format!(
                "[server]\nport: {port}\npublic_port:\nhost_name: 127.0.0.1\nssl_enabled: False\ndisk_storage_path: ./data
jwt_secret: only-for-a-benchmark-on-loopback\njwt_expire_minutes: 120
[read_permissions]\n*/*@*/*: *\n[write_permissions]\n*/*@*/*: bench\n[users]\nbench: bench\n"
            ),
        );
        // The `conan_server` command would listen on every interface, so this starts the same server on loopback alone.
        let program = "import os; from conans.server.launcher import ServerLauncher; \
            ServerLauncher(server_dir=os.getcwd()).server.run(host='127.0.0.1')";
        let log = rig.work.join("conan-server.log");
        let process = std::process::Command::new(rig.cache.join("conan-server/bin/python"))
            .args(["-c", program])
            .env_clear()
            .current_dir(rig.work.join("caches/conan"))
            .stdout(Stdio::null())
            .stderr(fs::File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let mut server = Self { process, port };
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            let ended = server.process.try_wait().unwrap().is_some();
            assert!(!ended, "{}", fs::read_to_string(&log).unwrap());
            std::thread::sleep(Duration::from_millis(20));
        }
        server
    }

    /// `conan` is the client's command.
    pub fn add_as_remote(&self, rig: &Rig, conan: &str) {
        rig.time(&format!(
            "{conan} remote add loopback http://127.0.0.1:{}",
            self.port
        ));
    }
}

impl Drop for ConanServer {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
