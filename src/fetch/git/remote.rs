//! Asks a repository's server through git, and says why that failed.

use std::ffi::OsString;
use std::path::Path;

use percent_encoding::percent_decode_str;
use url::Url;

use super::super::{Context, Failure};
use super::command::{self, Prompts, git};
use crate::config::Location;
use crate::error::{Error, Kind, Result};
use crate::host::{self, process};
use crate::model::GitAddress;
use crate::secret::blanked;

/// This credential helper answers from the environment, since every user can read a command's arguments.
const HELPER: &str = r#"!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$KITPIN_GIT_USER" "$KITPIN_GIT_PASSWORD"; }; f"#;
/// GitHub wants this name beside a token, and GitLab and Gitea take any.
const USER_OF_TOKEN: &str = "x-access-token";

pub struct Remote<'a> {
    context: &'a Context,
    /// Messages name the repository by this address.
    pub address: GitAddress,
    /// git is given this one, to which any `[rewrite]` has been applied.
    actual: OsString,
    login: Option<Login>,
    /// What git says is shown without these.
    secrets: Vec<String>,
    prompts: Prompts,
}

/// This is a login that kitpin's own configuration has for one server.
struct Login {
    server: String,
    user: String,
    password: String,
}

pub struct Refusal {
    pub trouble: Trouble,
    words: String,
}

/// git has one exit code for all of these, so they are told apart by what it says.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Trouble {
    Login,
    UnknownHost,
    Unreachable,
    NoRepository,
    Other,
}

impl<'a> Remote<'a> {
    /// Fails if the repository is on a server, and no server may be asked.
    pub fn new(context: &'a Context, address: &GitAddress) -> Result<Self> {
        let mut remote = Self {
            context,
            address: address.clone(),
            actual: OsString::from(&**address),
            login: None,
            secrets: Vec::new(),
            prompts: Prompts::Refused,
        };
        if address.is_local() {
            if address.starts_with('.') {
                remote.actual = context.config.project_folder.join(&**address).into();
            }
            return Ok(remote);
        }
        if address.starts_with("http://") || address.starts_with("https://") {
            match context.config.rewrite.apply(Location::published(address)?) {
                Location::Web(web) => remote.use_web_address(web.reveal().clone()),
                Location::Path(folder) => {
                    remote.actual = folder.into();
                    return Ok(remote);
                }
            }
        }
        context
            .check_may_ask()
            .map_err(|failure| not_asked(address, failure))?;
        if process::has_terminal() {
            remote.prompts = Prompts::Allowed;
        }
        Ok(remote)
    }

    /// Takes the login out of the address. A query goes too, since git would append its paths behind it.
    fn use_web_address(&mut self, mut url: Url) {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let own = (
            decoded(url.username()),
            decoded(url.password().unwrap_or_default()),
        );
        let login = if own == Default::default() {
            let token = self.context.http.token_for(&url);
            token.map(|token| (USER_OF_TOKEN.to_owned(), token.reveal().to_owned()))
        } else {
            self.secrets.push(own.0.clone());
            Some(own)
        };
        self.login = login.map(|(user, password)| Login {
            server: url.origin().ascii_serialization(),
            user,
            password,
        });
        let added = url
            .path()
            .split('/')
            .filter(|part| !self.address.contains(part));
        self.secrets.extend(added.map(str::to_owned));
        self.secrets
            .extend(self.login.as_ref().map(|login| login.password.clone()));
        // A shorter text is no secret, and masking it would garble git's words.
        self.secrets.retain(|secret| secret.len() > 4);
        let _ = (url.set_username(""), url.set_password(None));
        url.set_query(None);
        self.actual = url.as_str().into();
    }

    /// Runs `git OPTIONS -- ADDRESS OPERANDS`. If kitpin has a login that does not do, git then tries with its own.
    pub fn run(
        &self,
        folder: Option<&Path>,
        options: &[&str],
        operands: &[&str],
    ) -> Result<Result<Vec<u8>, Refusal>> {
        let (report, asking) = (
            &self.context.report,
            format!("asking {} with git", self.address),
        );
        match self.prompts {
            Prompts::Allowed => report.note(&asking),
            Prompts::Refused => report.detail(&asking),
        }
        let attempt = |login: Option<&Login>| -> Result<Result<Vec<u8>, Refusal>> {
            let mut command = git(folder).map_err(|error| self.cannot_read(error))?;
            if let Some(login) = login {
                // The empty value drops the user's helpers for this server, which would otherwise store the password.
                for helper in ["", HELPER] {
                    command.args([
                        "-c",
                        &format!("credential.{}.helper={helper}", login.server),
                    ]);
                }
                command.env("KITPIN_GIT_USER", &login.user);
                command.env("KITPIN_GIT_PASSWORD", &login.password);
            }
            if host::var("GIT_HTTP_LOW_SPEED_TIME").is_none() {
                let seconds = self.context.http.timeout.as_secs().max(1);
                command.env("GIT_HTTP_LOW_SPEED_LIMIT", "1");
                command.env("GIT_HTTP_LOW_SPEED_TIME", seconds.to_string());
            }
            command
                .args(options)
                .arg("--")
                .arg(&self.actual)
                .args(operands);
            Ok(command::list(self.context, command, self.prompts)?.map_err(Refusal::of))
        };
        match attempt(self.login.as_ref())? {
            Err(Refusal {
                trouble: Trouble::Login | Trouble::NoRepository,
                words,
            }) if self.login.is_some() => Ok(attempt(None)?.map_err(|second| Refusal {
                words: format!("{words}\n{}", second.words),
                ..second
            })),
            outcome => Ok(outcome),
        }
    }

    pub fn explain(&self, refusal: Refusal) -> Error {
        let mut words = process::last_lines(&refusal.words, 8).replace("\n\n", "\n");
        words.retain(|c| c == '\n' || !c.is_control());
        for secret in &self.secrets {
            words = words.replace(secret, "***");
        }
        let can_ask = self.prompts == Prompts::Allowed;
        let (what, hint) = match refusal.trouble {
            Trouble::Login => (
                if can_ask {
                    "the server did not accept the password or key"
                } else {
                    "the server wants a password or key that git does not have, and there is no terminal to ask on"
                },
                "give git a credential helper or an ssh key for that server, or put a token for it under `[tokens]` \
                 in `config.toml`; git's `url.NEW.insteadOf` setting can choose between ssh and https",
            ),
            Trouble::UnknownHost => (
                "ssh does not know the server's key",
                "connect to it once with `ssh` on a terminal, or add its key to `~/.ssh/known_hosts`",
            ),
            Trouble::Unreachable => (
                "the server cannot be reached",
                "check the address and the network; git has its own settings for proxies and certificates",
            ),
            Trouble::NoRepository if self.address.is_local() => (
                "there is no git repository at that path",
                "check the path; one that starts with `./` or `../` counts from the folder of `kitpin.toml`",
            ),
            Trouble::NoRepository => (
                "it is not there, or you may not read it",
                "check the address, and that your key or login has access to that repository",
            ),
            Trouble::Other => (
                "git has failed",
                "check the address, and whether `git clone` works with it",
            ),
        };
        // The user's `insteadOf` may have put a token into any part of an address that git quotes.
        self.cannot_read(Error::new(what).cause(blanked(&words)).hint(hint))
    }

    fn cannot_read(&self, error: Error) -> Error {
        error.context(format!("cannot read the repository `{}`", self.address))
    }
}

impl Refusal {
    fn of(words: String) -> Self {
        const SIGNS: [(Trouble, &[&str]); 4] = [
            (
                Trouble::Login,
                &[
                    "could not read Username",
                    "could not read Password",
                    "Authentication failed",
                    "Permission denied (",
                    "returned error: 401",
                    "returned error: 403",
                ],
            ),
            (Trouble::UnknownHost, &["Host key verification failed"]),
            (
                Trouble::Unreachable,
                &[
                    "unable to access",
                    "unable to connect",
                    "unable to look up",
                    "ssh: ",
                ],
            ),
            (
                Trouble::NoRepository,
                &[
                    "' not found",
                    "not exported",
                    "Could not read from remote repository",
                ],
            ),
        ];
        let found = SIGNS
            .iter()
            .find(|(_, signs)| signs.iter().any(|sign| words.contains(sign)));
        Self {
            trouble: found.map_or(Trouble::Other, |(trouble, _)| *trouble),
            words,
        }
    }
}

fn not_asked(address: &GitAddress, failure: Failure) -> Error {
    Error::new(format!("cannot read the repository `{address}`"))
        .with_kind(Kind::NotAsked)
        .cause(failure)
        .hint(
            "without `--offline` and without a mirror, run `kitpin lock` and `kitpin bundle DIR`, here or on another \
             machine; `--mirror DIR` then serves the library",
        )
}
