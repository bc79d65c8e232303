//! A real S3 server on loopback: rclone's, which checks signatures and keeps each object as a file.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Child;
use std::time::Duration;

use crate::cached;
use crate::support::Sandbox;

pub const KEY_ID: &str = "KITPINTESTKEY";
pub const SECRET_KEY: &str = "hunter2/hunter2+hunter2";

/// It has one empty bucket, `team`, and ends when it is dropped.
pub struct S3Server {
    pub port: u16,
    /// This folder holds the objects of `team`.
    pub folder: PathBuf,
    process: Child,
}

impl S3Server {
    /// Starts the server, and gives the sandbox its endpoint and keys in AWS's variables. After that, an address such as
    /// `s3://team/builds` serves as the build cache or the mirror.
    pub fn start(sandbox: &mut Sandbox) -> Self {
        let (top, log) = (sandbox.root.join("s3"), sandbox.root.join("s3.log"));
        let folder = top.join("team");
        fs::create_dir_all(&folder).unwrap();
        let mut command = sandbox.command(cached("rclone/bin/rclone"));
        // Without a cache of folders, the server sees at once what a test does to the files.
        command
            .args("serve s3 --config /dev/null --addr 127.0.0.1:0 --dir-cache-time 0".split(' '));
        command.arg(format!("--auth-key={KEY_ID},{SECRET_KEY}"));
        command.arg(&top).stderr(File::create(&log).unwrap());
        let mut process = command.spawn().unwrap();
        let port: u16 = loop {
            let text = fs::read_to_string(&log).unwrap();
            let address = text.split_once("http://127.0.0.1:");
            if let Some((port, _)) = address.and_then(|(_, rest)| rest.split_once('/')) {
                break port.parse().unwrap();
            }
            assert!(process.try_wait().unwrap().is_none(), "{text}");
            std::thread::sleep(Duration::from_millis(10));
        };
        sandbox.set("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{port}"));
        sandbox.set("AWS_ACCESS_KEY_ID", KEY_ID);
        sandbox.set("AWS_SECRET_ACCESS_KEY", SECRET_KEY);
        Self {
            port,
            folder,
            process,
        }
    }

    /// Returns the keys of all objects in `team`, in order.
    pub fn objects(&self) -> Vec<String> {
        crate::support::listing(&self.folder)
    }
}

impl Drop for S3Server {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
