//! Turns an `s3://` address into the web address of that object.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use crate::config::Address;
use crate::error::{Error, Result, join_with};

/// A signature is made over a path and a query in which exactly these characters are encoded.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The starts of the regions whose servers are not under `amazonaws.com`, each with its domain.
const OTHER_DOMAINS: [(&str, &str); 2] = [("cn-", "amazonaws.com.cn"), ("eusc-", "amazonaws.eu")];

pub struct Endpoint {
    /// It is `None` for AWS itself, whose server depends on the region.
    pub server: Option<Url>,
    pub style: Style,
}

/// Says where an address names the bucket.
#[derive(Clone, Copy)]
pub enum Style {
    /// This is the host's name at AWS, and the path at any other server.
    Automatic,
    InPath,
    InHost,
}

impl Endpoint {
    pub fn url(&self, address: &Address, region: &str) -> Result<Url> {
        let unusable = |why: url::ParseError| {
            Error::new(format!("cannot make a web address of {address}"))
                .cause(why)
                .hint("check `AWS_ENDPOINT_URL` and `AWS_REGION`")
        };
        let (bucket, key) = address.bucket_and_key();
        let mut url = match &self.server {
            Some(server) => server.clone(),
            None => {
                let other = OTHER_DOMAINS
                    .iter()
                    .find(|(start, _)| region.starts_with(start));
                let domain = other.map_or("amazonaws.com", |(_, domain)| domain);
                Url::parse(&format!("https://s3.{region}.{domain}")).map_err(unusable)?
            }
        };
        let prefers_host = match self.style {
            Style::Automatic => self.server.is_none(),
            Style::InPath => false,
            Style::InHost => true,
        };
        let mut path = url.path().trim_end_matches('/').to_owned();
        match url
            .domain()
            .filter(|_| prefers_host && is_one_label(&bucket))
        {
            Some(domain) => {
                let host = format!("{bucket}.{domain}");
                url.set_host(Some(&host)).map_err(unusable)?;
            }
            None => path += &format!("/{bucket}"),
        }
        for folder in key.split('/') {
            path += &format!("/{}", utf8_percent_encode(folder, ENCODED));
        }
        url.set_path(&path);
        Ok(url)
    }
}

pub fn set_query(url: &mut Url, pairs: &[(&str, String)]) {
    let encoded = pairs
        .iter()
        .map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, ENCODED)));
    if !pairs.is_empty() {
        url.set_query(Some(&join_with(encoded, "&")));
    }
}

/// A region becomes a part of a host's name, so it must not be able to lead to another domain.
pub fn is_region(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    (1..64).contains(&text.len()) && text.chars().all(is_allowed)
}

/// A server's certificate covers one more label of its name, so a bucket with a dot cannot be a part of that name.
fn is_one_label(bucket: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    (3..64).contains(&bucket.len()) && bucket.chars().all(is_allowed) && !bucket.ends_with('-')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Location;

    fn url(server: Option<&str>, style: Style, region: &str, place: &str) -> String {
        let server = server.map(|text| text.parse().unwrap());
        let place = Location::of_storage(place).unwrap().join("a+b%.tar");
        let url = Endpoint { server, style }.url(place.in_bucket().unwrap(), region);
        url.unwrap().as_str().replace("/a%2Bb%25.tar", "/FILE")
    }

    #[test]
    fn without_an_endpoint_the_address_is_that_of_aws() {
        for (region, place, expected) in [
            ("eu-west-1", "s3://team", "team.s3.eu-west-1.amazonaws.com"),
            (
                "us-east-1",
                "S3://team/a/b/",
                "team.s3.us-east-1.amazonaws.com/a/b",
            ),
            (
                "eu-west-1",
                "s3://my.team/a",
                "s3.eu-west-1.amazonaws.com/my.team/a",
            ),
            (
                "us-east-1",
                "s3://Old_Team",
                "s3.us-east-1.amazonaws.com/Old_Team",
            ),
            (
                "cn-north-1",
                "s3://team",
                "team.s3.cn-north-1.amazonaws.com.cn",
            ),
            (
                "us-east-1",
                "s3://team/é #=%41",
                "team.s3.us-east-1.amazonaws.com/%C3%A9%20%23%3D%2541",
            ),
        ] {
            let found = url(None, Style::Automatic, region, place);
            assert_eq!(found, format!("https://{expected}/FILE"));
        }
    }

    #[test]
    fn another_server_has_the_bucket_in_the_path_unless_the_profile_says_otherwise() {
        for (server, style, expected) in [
            (
                "http://s.test:9000",
                Style::Automatic,
                "http://s.test:9000/team/FILE",
            ),
            (
                "https://s.test/v1/s3/",
                Style::InPath,
                "https://s.test/v1/s3/team/FILE",
            ),
            ("https://s.test", Style::InHost, "https://team.s.test/FILE"),
            (
                "http://127.0.0.1:9",
                Style::InHost,
                "http://127.0.0.1:9/team/FILE",
            ),
        ] {
            assert_eq!(url(Some(server), style, "auto", "s3://team"), expected);
        }
    }
}
