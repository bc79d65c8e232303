//! Real nginx with WebDAV, on loopback.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use crate::cached;
use crate::support::Sandbox;

/// Anyone may read `builds/`. Writing there takes the user `ci` with the password `secret`.
pub struct Nginx {
    /// Of `builds/`.
    pub url: String,
    pub port: u16,
    pub folder: PathBuf,
    log: PathBuf,
    process: Child,
}

impl Nginx {
    pub fn start(sandbox: &Sandbox) -> Self {
        let top = sandbox.root.join("nginx");
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let temporary: String = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path temporary;"))
            .concat();
        sandbox.write(top.join("users"), "ci:{PLAIN}secret\n");
        let configuration = sandbox.write(
            top.join("nginx.conf"),
            format!(
                "daemon off; master_process off; pid pid; user root; events {{}}
                http {{
                  {temporary}
                  log_format short '$request_method $status';
                  server {{
                    listen 127.0.0.1:{port}; root .; access_log requests short;
                    location /builds/ {{
                      dav_methods PUT;
                      client_max_body_size 0;
                      limit_except GET {{ auth_basic builds; auth_basic_user_file users; }}
                    }}
                    location /small/ {{ dav_methods PUT; client_max_body_size 10; }}
                  }}
                }}"
            ),
        );
        fs::create_dir(top.join("builds")).unwrap();
        let mut command = Command::new(cached("nginx/usr/sbin/nginx"));
        command.arg("-p").arg(&top).arg("-c").arg(configuration);
        let mut process = command.args(["-e", "errors"]).spawn().unwrap();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(process.try_wait().unwrap().is_none(), "nginx has ended");
            std::thread::sleep(Duration::from_millis(10));
        }
        Self {
            url: format!("http://127.0.0.1:{port}/builds"),
            port,
            folder: top.join("builds"),
            log: top.join("requests"),
            process,
        }
    }

    /// How many requests have had this method and status, such as `PUT 201`.
    pub fn count(&self, request: &str) -> usize {
        fs::read_to_string(&self.log)
            .unwrap()
            .matches(request)
            .count()
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
