//! Finds the keys, the region and the endpoint where AWS's own tools look: in variables, and then in a profile.
//!
//! Nothing here asks a server or starts a program, so a metadata service, SSO and roles give kitpin no keys.

use url::Url;

use super::endpoint::{Endpoint, Style, is_region};
use super::profile::{Profile, ProfileInFile, Variables};
use crate::error::{Error, Result};

/// A bucket in another region says so, and most other stores take this one.
const DEFAULT_REGION: &str = "us-east-1";

/// These are the names in a profile. The variables have the same names in capitals.
const KEY_NAMES: [&str; 3] = [
    "aws_access_key_id",
    "aws_secret_access_key",
    "aws_session_token",
];

pub const EXPORT_KEYS: &str = "`aws configure export-credentials --format env`";

pub struct Settings {
    /// Without keys, requests are not signed, which a public bucket allows.
    pub keys: Option<Keys>,
    pub region: String,
    pub endpoint: Endpoint,
}

/// It has no `Debug`, so that it cannot be printed.
pub struct Keys {
    pub id: String,
    pub secret: String,
    pub token: Option<String>,
    /// This says for a message where they were found.
    pub origin: String,
}

impl Settings {
    pub fn read(variables: Variables) -> Result<Self> {
        // A CI secret often ends in a line break, and `docker --env-file` and `cmd` keep quotes.
        let variables = &|name: &str| {
            let value = variables(name)?;
            let value = value.trim();
            let unquoted = value
                .strip_prefix('"')
                .and_then(|rest| rest.strip_suffix('"'));
            Some(unquoted.unwrap_or(value).to_owned()).filter(|value| !value.is_empty())
        };
        let profile = Profile::read(variables)?;
        Ok(Self {
            keys: keys(variables, &profile)?,
            region: region(variables, &profile)?,
            endpoint: Endpoint {
                server: server(variables, &profile)?,
                style: match profile.value("s3.addressing_style").as_deref() {
                    Some("path") => Style::InPath,
                    Some("virtual") => Style::InHost,
                    _ => Style::Automatic,
                },
            },
        })
    }

    /// Says for a message who sends the requests.
    pub fn sender(&self) -> String {
        match &self.keys {
            Some(keys) => format!("with the keys from {}", keys.origin),
            None => "without credentials".into(),
        }
    }
}

fn keys(variables: Variables, profile: &Profile) -> Result<Option<Keys>> {
    let names = KEY_NAMES.map(str::to_uppercase);
    let values = names.each_ref().map(|name| variables(name));
    if let Some(keys) = checked_keys(values, &names, "the environment".into())? {
        return Ok(Some(keys));
    }
    let in_file = |file: &ProfileInFile| {
        let origin = format!(
            "the profile `{}` in `{}`",
            profile.name,
            file.path.display()
        );
        let values = KEY_NAMES.map(|name| file.values.get(name).cloned());
        checked_keys(values, &KEY_NAMES.map(str::to_owned), origin)
    };
    // AWS's tools try these in this order. To take a profile's keys in place of its role would act as someone else.
    refuse_any_of(&["role_arn", "sso_session", "sso_start_url"], profile)?;
    if let Some(keys) = in_file(&profile.credentials)? {
        return Ok(Some(keys));
    }
    refuse_any_of(&["login_session", "credential_process"], profile)?;
    in_file(&profile.config)
}

fn checked_keys(
    values: [Option<String>; 3],
    names: &[String; 3],
    origin: String,
) -> Result<Option<Keys>> {
    for (name, value) in names.iter().zip(&values) {
        if value
            .iter()
            .any(|value| !value.bytes().all(|byte| byte.is_ascii_graphic()))
        {
            return Err(Error::new(format!("`{name}` in {origin} cannot be a key"))
                .cause("it has a space, a line break or a character beyond ASCII")
                .hint("copy it again, as one word"));
        }
    }
    let (present, missing) = match values {
        [None, None, _] => return Ok(None),
        [Some(id), Some(secret), token] => {
            return Ok(Some(Keys {
                id,
                secret,
                token,
                origin,
            }));
        }
        [Some(_), None, _] => (&names[0], &names[1]),
        [None, Some(_), _] => (&names[1], &names[0]),
    };
    Err(
        Error::new(format!("{origin} has `{present}`, but no `{missing}`"))
            .hint("set both, or for a public bucket neither"),
    )
}

fn refuse_any_of(keys: &[&str], profile: &Profile) -> Result<()> {
    let Some(key) = keys.iter().find(|key| profile.value(key).is_some()) else {
        return Ok(());
    };
    let name = &profile.name;
    Err(Error::new(format!(
        "the AWS profile `{name}` gets its keys through `{key}`, which kitpin does not follow"
    ))
    .hint(format!(
        "set the variables that {EXPORT_KEYS} prints; or name a profile that has keys, or for a public bucket an \
         empty one, in `AWS_PROFILE`"
    )))
}

/// Returns the first of these variables that is set, with its name for a message.
fn first_variable(variables: Variables, names: [&str; 2]) -> Option<(String, String)> {
    let mut names = names.into_iter();
    names.find_map(|name| Some((variables(name)?, format!("`{name}`"))))
}

fn region(variables: Variables, profile: &Profile) -> Result<String> {
    let origin = format!("`region` in the AWS profile `{}`", profile.name);
    let found = first_variable(variables, ["AWS_REGION", "AWS_DEFAULT_REGION"])
        .or_else(|| Some((profile.value("region")?, origin)));
    match found {
        None => Ok(DEFAULT_REGION.into()),
        Some((region, _)) if region == "aws-global" => Ok(DEFAULT_REGION.into()),
        Some((region, _)) if is_region(&region) => Ok(region),
        Some((_, origin)) => Err(Error::new(format!("{origin} is not the name of a region"))
            .hint("write it as in `eu-west-1`")),
    }
}

fn server(variables: Variables, profile: &Profile) -> Result<Option<Url>> {
    let ignores = variables("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS")
        .or_else(|| profile.value("ignore_configured_endpoint_urls"));
    if ignores.is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return Ok(None);
    }
    let in_profile = profile.services.get("s3.endpoint_url").cloned();
    // AWS's tools do not read the last of these, but a plug-in did, and its users' keys are not meant for AWS.
    let in_profile = in_profile
        .or_else(|| profile.value("endpoint_url"))
        .or_else(|| profile.value("s3.endpoint_url"));
    let origin = format!("`endpoint_url` of the AWS profile `{}`", profile.name);
    let found = first_variable(variables, ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]);
    let Some((text, origin)) = found.or(in_profile.map(|text| (text, origin))) else {
        return Ok(None);
    };
    let is_plain =
        |url: &Url| matches!(url.scheme(), "http" | "https") && !text.contains(['@', '?', '#']);
    match Url::parse(&text).ok().filter(is_plain) {
        Some(url) => Ok(Some(url)),
        None => Err(
            Error::new(format!("{origin} is not the address of a server"))
                .hint("write it as in `https://s3.example.org:9000`, without a login or a query"),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CREDENTIALS: &str = "[default]\naws_access_key_id = A\naws_secret_access_key = a
[role]\naws_access_key_id = B\naws_secret_access_key = b
[process]\naws_access_key_id = C\naws_secret_access_key = c\naws_session_token = t
[half]\naws_access_key_id = hunter2";

    const CONFIG: &str =
        "[default]\nregion = eu-west-1\naws_access_key_id = X\naws_secret_access_key = x
[profile role]\nrole_arn = arn\n[profile process]\ncredential_process = run
[profile only-process]\ncredential_process = run hunter2\n[profile sso]\nsso_session = work
[profile own]\naws_access_key_id = D\naws_secret_access_key = d\nendpoint_url = http://all.test
[profile store]\nendpoint_url = http://all.test\nservices = local
[profile lost]\nservices = other\n[services local]\ns3 =\n  endpoint_url = http://s3.test\n[bare]";

    /// Returns the keys, the region and the server, or the error.
    fn read(variables: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let settings = Settings::read(&|name| {
            let text = match name {
                "AWS_SHARED_CREDENTIALS_FILE" => CREDENTIALS,
                "AWS_CONFIG_FILE" => CONFIG,
                _ => {
                    let mut pairs = variables.split(',').filter_map(|pair| pair.split_once('='));
                    return Some(
                        pairs
                            .find(|(own, _)| format!("AWS_{own}") == name)?
                            .1
                            .into(),
                    );
                }
            };
            let path = folder.path().join(name);
            std::fs::write(&path, text).unwrap();
            Some(path.display().to_string())
        });
        settings.map_or_else(
            |error| error.to_string(),
            |Settings {
                 keys,
                 region,
                 endpoint,
             }| {
                let keys =
                    keys.map(|keys| keys.id + &keys.secret + &keys.token.unwrap_or_default());
                let server = endpoint
                    .server
                    .as_ref()
                    .map_or("aws", |url| url.host_str().unwrap());
                format!("{} {region} {server}", keys.unwrap_or("none".into()))
            },
        )
    }

    #[test]
    fn variables_come_before_the_profile_as_in_the_tools_of_aws() {
        for (variables, expected) in [
            ("", "Aa eu-west-1 aws"),
            ("SESSION_TOKEN=t,DEFAULT_REGION=r1", "Aa r1 aws"),
            ("REGION=r2,DEFAULT_REGION=r1", "Aa r2 aws"),
            (
                "ACCESS_KEY_ID=\"E\",SECRET_ACCESS_KEY=e\n,SESSION_TOKEN=t",
                "Eet eu-west-1 aws",
            ),
            (
                "PROFILE=sso,ACCESS_KEY_ID=E,SECRET_ACCESS_KEY=e",
                "Ee us-east-1 aws",
            ),
            ("PROFILE=process", "Cct us-east-1 aws"),
            ("PROFILE=own", "Dd us-east-1 all.test"),
            (
                "PROFILE=own,IGNORE_CONFIGURED_ENDPOINT_URLS=true",
                "Dd us-east-1 aws",
            ),
            ("PROFILE=store", "none us-east-1 s3.test"),
            (
                "PROFILE=store,ENDPOINT_URL=http://a.test",
                "none us-east-1 a.test",
            ),
            (
                "ENDPOINT_URL=http://a.test,ENDPOINT_URL_S3=http://b.test",
                "Aa eu-west-1 b.test",
            ),
        ] {
            assert_eq!(read(variables), expected, "{variables}");
        }
    }

    #[test]
    fn settings_that_cannot_work_are_named_and_not_quoted() {
        for (variables, expected) in [
            ("PROFILE=role", "through `role_arn`"),
            ("PROFILE=sso", "export-credentials"),
            ("PROFILE=only-process", "through `credential_process`"),
            ("PROFILE=half", "but no `aws_secret_access_key`"),
            ("PROFILE=bare", "has no `[profile bare]`"),
            ("PROFILE=lost", "has no `[services other]`"),
            ("SECRET_ACCESS_KEY=hunter2", "but no `AWS_ACCESS_KEY_ID`"),
            (
                "SESSION_TOKEN=hunter2\nhunter2",
                "`AWS_SESSION_TOKEN` in the environment cannot be a key",
            ),
            (
                "REGION=a.test/hunter2",
                "`AWS_REGION` is not the name of a region",
            ),
            (
                "ENDPOINT_URL=hunter2:9000",
                "`AWS_ENDPOINT_URL` is not the address",
            ),
            (
                "ENDPOINT_URL_S3=http://me:hunter2@a.test",
                "`AWS_ENDPOINT_URL_S3` is not the address",
            ),
        ] {
            let error = read(variables);
            assert!(
                error.contains(expected) && !error.contains("hunter2"),
                "{error}"
            );
        }
    }
}
