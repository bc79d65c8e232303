//! Reads one profile from AWS's two files, `credentials` and `config`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use configparser::ini::Ini;

use crate::error::{Context, Error, Result};
use crate::host::typed_path;
use crate::toml_file::read_text;

/// Returns the value of an environment variable that is set and not empty.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// It holds secrets, so it cannot be printed. A nested key has the form `s3.addressing_style`.
pub type Section = BTreeMap<String, String>;

pub struct Profile {
    pub name: String,
    pub credentials: ProfileInFile,
    pub config: ProfileInFile,
    /// This is the `[services NAME]` section that the profile names.
    pub services: Section,
}

pub struct ProfileInFile {
    pub path: PathBuf,
    pub values: Section,
}

impl Profile {
    pub fn read(variables: Variables) -> Result<Self> {
        let (credentials_path, mut in_credentials) =
            read_file(variables, "AWS_SHARED_CREDENTIALS_FILE", "credentials")?;
        let (config_path, mut in_config) = read_file(variables, "AWS_CONFIG_FILE", "config")?;
        let chosen = variables("AWS_PROFILE").or_else(|| variables("AWS_DEFAULT_PROFILE"));
        let name = chosen.clone().unwrap_or_else(|| "default".into());
        let credentials = in_credentials.remove(&name);
        let config = in_config
            .remove(&format!("profile {name}"))
            .or_else(|| in_config.remove("default").filter(|_| name == "default"));
        if chosen.is_some() && name != "default" && credentials.is_none() && config.is_none() {
            return Err(Error::new(format!("there is no AWS profile `{name}`"))
                .cause(format!(
                    "`{}` has no `[{name}]`",
                    credentials_path.display()
                ))
                .cause(format!(
                    "`{}` has no `[profile {name}]`",
                    config_path.display()
                ))
                .hint("correct `AWS_PROFILE`, or unset it"));
        }
        let mut profile = Self {
            name,
            credentials: ProfileInFile {
                path: credentials_path,
                values: credentials.unwrap_or_default(),
            },
            config: ProfileInFile {
                path: config_path,
                values: config.unwrap_or_default(),
            },
            services: Section::new(),
        };
        // To pass over a missing section would send the keys to AWS, when they are meant for another server.
        if let Some(services) = profile.value("services") {
            let header = format!("services {services}");
            profile.services = in_config.remove(&header).ok_or_else(|| {
                let path = profile.config.path.display();
                Error::new(format!("`{path}` has no `[{header}]`")).hint(format!(
                    "add it, or correct `services` in the profile `{}`",
                    profile.name
                ))
            })?;
        }
        Ok(profile)
    }

    pub fn value(&self, key: &str) -> Option<String> {
        let in_credentials = self.credentials.values.get(key);
        in_credentials.or(self.config.values.get(key)).cloned()
    }
}

/// As with AWS's tools, a path that leads to no file counts as an empty one.
fn read_file(
    variables: Variables,
    variable: &str,
    name: &str,
) -> Result<(PathBuf, BTreeMap<String, Section>)> {
    let path = match variables(variable) {
        Some(path) => typed_path(path.as_ref()).context(|| format!("cannot use `{variable}`"))?,
        None => std::env::home_dir()
            .unwrap_or_else(|| "~".into())
            .join(".aws")
            .join(name),
    };
    let text = if path.is_file() {
        read_text(&path)?
    } else {
        None
    };
    // The parser's errors give the number of a line, and quote nothing.
    let sections = parse(&text.unwrap_or_default()).map_err(|why| {
        Error::new(format!("cannot read `{}`", path.display()))
            .cause(why)
            .hint("each line is a `[PROFILE]` or a `KEY = VALUE`")
    })?;
    Ok((path, sections))
}

fn parse(text: &str) -> Result<BTreeMap<String, Section>, String> {
    let mut parser = Ini::new_cs();
    parser.set_multiline(true);
    // A secret may have `#` or `;` in it, so `plain` finds the comments that follow a value.
    parser.set_inline_comment_symbols(Some(&[]));
    let mut sections = BTreeMap::<String, Section>::new();
    for (header, entries) in parser.read(text.replace("\r\n", "\n").replace('\r', "\n"))? {
        let header = match header.split_once(char::is_whitespace) {
            Some((kind @ ("profile" | "services"), name)) => format!("{kind} {}", plain(name)),
            _ => header,
        };
        let section = sections.entry(header).or_default();
        for (key, value) in entries {
            let (key, value) = (key.to_lowercase(), value.unwrap_or_default());
            let (first, indented) = value.split_once('\n').unwrap_or((&value, ""));
            // Below a key without a value, indented lines are nested. Below any other, they are only badly aligned.
            let parent = if plain(first).is_empty() {
                format!("{key}.")
            } else {
                String::new()
            };
            for (own, value) in indented.lines().filter_map(|line| line.split_once('=')) {
                let own = own.trim().to_lowercase();
                section.insert(format!("{parent}{own}"), plain(value).to_owned());
            }
            section.insert(key, plain(first).to_owned());
        }
        section.retain(|_, value| !value.is_empty());
    }
    Ok(sections)
}

/// Returns a value without a comment after it, and without quotes around it.
fn plain(value: &str) -> &str {
    let value = value.trim();
    let mut marks = value.match_indices(['#', ';']).map(|(at, _)| at);
    let comment = marks.find(|at| value[..*at].ends_with(char::is_whitespace));
    let value = value[..comment.unwrap_or(value.len())].trim_end();
    let mut unquoted = ['"', '\'']
        .into_iter()
        .filter_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    unquoted.next().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "# mine\r\n[ profile  \"a B\" ] ; note\r\nRegion=eu-1 # near\r\n  key = 'a#b;c=' \r\n\
        empty =\r\ns3 =\r\n\tendpoint_url = http://s.test:9\r\n\r\n[profile a B]\r\nlast: 1";

    #[test]
    fn a_file_is_read_as_people_write_it() {
        let sections = parse(TEXT).unwrap();
        let pairs = sections["profile a B"].iter();
        assert_eq!(
            Vec::from_iter(pairs.map(|(key, value)| format!("{key} {value}"))),
            [
                "key a#b;c=",
                "last 1",
                "region eu-1",
                "s3.endpoint_url http://s.test:9"
            ]
        );
    }

    #[test]
    fn fuzz_aws_files() {
        crate::mutate::texts(&[TEXT], |text| drop(parse(text)));
    }
}
