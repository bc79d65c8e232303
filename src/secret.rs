//! Finds the addresses that may hold a secret, and masks them in a text.
//!
//! Types keep secrets out of what kitpin stores and prints: `PublicUrl` holds none, and `config::Address` does not show
//! its own. The masks here serve the text that has no type yet, as when an error quotes a line that it refuses.

use std::ops::Range;

use url::Url;

/// The query keys with which servers choose a file or its form. Any other key may carry a secret.
const HARMLESS_KEYS: &[&str] = &[
    "a",
    "api-version",
    "arch",
    "at",
    "branch",
    "commit",
    "dl",
    "download",
    "file",
    "filename",
    "format",
    "h",
    "id",
    "inline",
    "job",
    "linkid",
    "md5",
    "name",
    "os",
    "p",
    "page",
    "path",
    "per_page",
    "platform",
    "prefix",
    "raw",
    "ref",
    "ref_type",
    "rev",
    "sf",
    "sha",
    "sha256",
    "tag",
    "type",
    "use_mirror",
    "v",
    "version",
    "versionid",
    "viasf",
    "view",
];

/// In a path, the folder after one of these is a token.
const TOKEN_FOLDERS: [&str; 6] = ["t", "token", "tokens", "access_token", "apikey", "secret"];

/// GitHub's and GitLab's tokens start with these.
const TOKEN_STARTS: [&str; 5] = ["ghp_", "ghs_", "github_pat_", "glpat-", "gldt-"];

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The part of an address that may be a secret.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum SecretPart {
    Login,
    Path,
    Query,
}

pub fn secret_part(url: &Url) -> Option<SecretPart> {
    // A `/` in a password makes the user's name read as the host.
    let has_split_login = url
        .domain()
        .is_some_and(|host| !host.contains('.') && host != "localhost")
        && url.path().contains('@');
    let mut parameters = url
        .path()
        .split('/')
        .filter_map(|folder| Some(folder.split_once(';')?.1));
    let mut queries = url.query().into_iter().chain(url.fragment());
    // ssh has no use for a token, so the name of its user is public.
    let has_user = match url.scheme() {
        "ssh" => starts_like_token(url.username()),
        _ => !url.username().is_empty(),
    };
    if has_user || url.password().is_some() || has_split_login {
        Some(SecretPart::Login)
    } else if url.scheme() != "file"
        && (has_token_in_path(url) || !parameters.all(is_harmless_query))
    {
        Some(SecretPart::Path)
    } else if !queries.all(is_harmless_query) {
        Some(SecretPart::Query)
    } else {
        None
    }
}

fn is_harmless_query(query: &str) -> bool {
    let mut pairs = query
        .split(';')
        .flat_map(|part| url::form_urlencoded::parse(part.as_bytes()));
    pairs.all(|(key, value)| {
        HARMLESS_KEYS.contains(&&*key.to_lowercase()) && !value.contains(['=', '?'])
    })
}

fn has_token_in_path(url: &Url) -> bool {
    let path = percent_encoding::percent_decode_str(url.path())
        .decode_utf8_lossy()
        .to_lowercase();
    let parts = Vec::from_iter(path.split('/'));
    let file = parts.last().unwrap_or(&"");
    // There an owner or a repository can have any name.
    let is_github = matches!(url.domain(), Some("github.com" | "api.github.com"));
    let follows_mark = parts.windows(3).any(|three| {
        // Debian and others file the package `tar` under `t/tar/`.
        let is_filed_by_letter = three[0] == "t"
            && three[1].starts_with('t')
            && (file.starts_with(three[1]) || parts.contains(&"pool"));
        TOKEN_FOLDERS.contains(&three[0]) && !is_filed_by_letter
    });
    follows_mark && !is_github || parts.into_iter().any(starts_like_token)
}

fn starts_like_token(text: &str) -> bool {
    TOKEN_STARTS.iter().any(|start| text.starts_with(start))
}

/// Splits `[USER@]HOST:PATH`, which is how git and scp write an address for ssh. Returns `None` for any other text.
pub fn ssh_host_and_path(text: &str) -> Option<(&str, &str)> {
    let (server, path) = text.split_once(':')?;
    let (user, host) = server.split_once('@').unwrap_or(("git", server));
    let is_name = |name: &str| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && name.chars().all(is_plain)
    };
    // `TOKEN@HOST:PORT/PATH` is a web address that has lost its scheme, and one letter is a drive.
    let has_port = user != "git"
        && path
            .split_once('/')
            .is_some_and(|(first, _)| first.parse::<u16>().is_ok());
    let has_server = is_name(user) && !starts_like_token(user) && is_name(host) && server.len() > 1;
    let has_path = !path.is_empty() && !path.starts_with(['-', ':']) && !path.starts_with("//");
    (has_server && has_path && !has_port).then_some((host, path))
}

/// The text with `***` in place of all that follows the host of an address with a secret.
pub fn masked(text: &str) -> String {
    let mut text = text.to_owned();
    for address in addresses_in(&text).into_iter().rev() {
        if address.has_secret {
            text.replace_range(address.private, "***");
        }
    }
    text
}

/// For what a person has typed and kitpin has not understood, where a token could be any folder of any address. Each
/// masked byte becomes one `*`, so that places in the text stay where they are.
pub fn blanked(text: &str) -> String {
    let mut ranges = values_of_secret_keys(text);
    for Found {
        private,
        has_secret,
    } in addresses_in(text)
    {
        let rest = &text[private.clone()];
        let file = rest.rsplit('/').next().unwrap_or_default();
        let shows_file = !has_secret
            && file
                .rsplit_once('.')
                .is_some_and(|(_, extension)| extension.len() <= 5);
        let shown = if shows_file {
            rest.len().min(file.len() + 1)
        } else {
            0
        };
        ranges.push(private.start..private.end - shown);
    }
    let mut bytes = text.as_bytes().to_vec();
    for range in ranges {
        bytes[range].fill(b'*');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The texts between the quotes in `token = "..."` and the like.
fn values_of_secret_keys(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let keys = ["token", "password", "secret"]
        .into_iter()
        .flat_map(|key| lower.match_indices(key));
    let value_after = |(at, key): (usize, &str)| {
        let rest = text[at + key.len()..]
            .trim_start()
            .strip_prefix('=')?
            .trim_start();
        let value = rest.strip_prefix(QUOTES)?;
        let start = text.len() - value.len();
        Some(start..start + value.find([rest.chars().next()?, '\n'])?)
    };
    keys.filter_map(value_after).collect()
}

struct Found {
    /// All that follows the host, or the scheme if the host cannot be told from a login.
    private: Range<usize>,
    has_secret: bool,
}

fn addresses_in(text: &str) -> Vec<Found> {
    let is_border = |c: char| c.is_whitespace() || QUOTES.contains(&c);
    let (mut found, mut start) = (Vec::new(), 0);
    while let Some(offset) = text[start..].find(|c| !is_border(c)) {
        start += offset;
        let rest = &text[start..];
        let mut word = rest.split(is_border).next().unwrap_or_default();
        // A password may have a space or another quote in it.
        if let Some(quote) = text[..start]
            .chars()
            .next_back()
            .filter(|c| QUOTES.contains(c))
            && word.contains("://")
        {
            word = rest.split([quote, '\n']).next().unwrap_or_default();
        }
        if let Some(Found {
            private,
            has_secret,
        }) = address_in(word.trim_end_matches([':', ',', ';', '.', ')']))
        {
            let private = start + private.start..start + private.end;
            found.push(Found {
                private,
                has_secret,
            });
        }
        start += word.len();
    }
    found
}

fn address_in(word: &str) -> Option<Found> {
    let start = match word.split_once("://") {
        Some((scheme, _)) if scheme.ends_with("file") => return None,
        Some((scheme, _)) => scheme.len() + "://".len(),
        None if ssh_host_and_path(word).is_some_and(|(_, path)| !path.contains('@')) => {
            return None;
        }
        None if starts_like_a_server(word) => 0,
        None => return None,
    };
    let rest = &word[start..];
    // It is empty, or masked already.
    if rest.trim_matches('*').is_empty() {
        return None;
    }
    let scheme = if word[..start].ends_with("ssh://") {
        "ssh"
    } else {
        "https"
    };
    let url = Url::parse(&format!("{scheme}://{rest}"));
    let secret = url.as_ref().map_or(Some(SecretPart::Login), secret_part);
    // Without a scheme, only a secret tells an address from a file's path.
    if start == 0 && (secret.is_none() || url.is_err() && !rest.contains('@')) {
        return None;
    }
    let host = match secret {
        Some(SecretPart::Login) => 0,
        _ => rest.find(['/', '?', '#']).map_or(rest.len(), |at| at + 1),
    };
    Some(Found {
        private: start + host..word.len(),
        has_secret: secret.is_some(),
    })
}

/// Whether a text without a scheme starts with a host's name and goes on with a path.
fn starts_like_a_server(word: &str) -> bool {
    word.split_once('/').is_some_and(|(first, _)| {
        first.contains(['.', ':']) && !first.starts_with('.') && first.len() > "C:".len()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_harmless_only_if_every_part_is_known_to_be() {
        use SecretPart::*;
        for (address, part) in [
            ("https://h.test/pool/main/t/tiff/libtiff6_4.deb", None),
            ("https://h.test/source/t/tomli/tomli-2.tar.gz", None),
            ("https://github.com/t/token/archive/v1.tar.gz", None),
            (
                "https://h.test/@scope/a.tgz?raw=1&ref_type=tags#sha256=00",
                None,
            ),
            ("https://h.test/?p=a.git;a=snapshot;h=v1;sf=tgz", None),
            ("file:///home/t/sources/a.tar", None),
            ("https://me@h.test/a.tar", Some(Login)),
            ("https://me:123/45@h.test/a.tar", Some(Login)),
            ("https://h.test/t/tk-123/a.tar", Some(Path)),
            ("https://h.test/conda/T/abc/linux-64/a.conda", Some(Path)),
            ("https://h.test/glpat-abc/a.tar", Some(Path)),
            ("https://h.test/a.tar;jsessionid=abc", Some(Path)),
            ("https://h.test/a.tar?abc", Some(Query)),
            ("https://h.test/a.tar?raw=1;x=abc", Some(Query)),
            ("https://h.test/get?file=a.tar%3Fkey%3Dabc", Some(Query)),
            ("https://h.test/a.tar#key=abc", Some(Query)),
        ] {
            assert_eq!(secret_part(&address.parse().unwrap()), part, "{address}");
        }
    }

    #[test]
    fn a_message_loses_its_secrets_and_nothing_else() {
        for (text, shown) in [
            (
                "get https://h.test/a.tar?key=abc: no",
                "get https://h.test/***: no",
            ),
            ("`ftp://me:a b'c@h.test/a.tar` is odd", "`ftp://***` is odd"),
            (
                "'x=https://h.test/t/abc/a.tar' is odd",
                "'x=https://h.test/***' is odd",
            ),
            ("`me:abc@h.test/a/b` is odd", "`***` is odd"),
            ("`abc@h.test:8080/a/b` is odd", "`***` is odd"),
            ("`ssh://me:abc@h.test/a` is odd", "`ssh://***` is odd"),
        ] {
            assert_eq!(masked(text), shown);
        }
        let plain = "git@h.test:a/b.git ssh://git@h.test:22/a/b `https://` fmtlib/fmt@10.1 /home/t/a/b C:/t/a/b conda:a/b/c.conda v1.2/é https://h.test/a?raw=1, é";
        assert_eq!(masked(plain), plain);
    }

    #[test]
    fn a_quoted_line_shows_only_hosts_and_files_names() {
        assert_eq!(
            blanked(
                "a = { url = 'https://h.test/abé/a.tar', token = 'abc' }\nmirror = \"https://h.test/abc\""
            ),
            "a = { url = 'https://h.test/****/a.tar', token = '***' }\nmirror = \"https://h.test/***\""
        );
    }

    #[test]
    fn fuzz_masks() {
        let seed = "é 'https://me:é@h.test/t/é/a.tar?é=1' token = \"é\" h.test/t/a/b `https://h.test/é/é.tar`";
        crate::mutate::inputs(&[seed.as_bytes()], |bytes| {
            let text = String::from_utf8_lossy(bytes);
            assert_eq!(blanked(&text).len(), text.len());
            masked(&text);
        });
    }
}
