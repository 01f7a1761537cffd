//! The host that a URL reaches.

use std::net::{Ipv4Addr, Ipv6Addr};

use crate::text::{self, Unknown};

/// Whether what is sent to this host of a URL stays on the machine.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse();
    host == "localhost" || address.is_ok_and(|address: std::net::IpAddr| address.is_loopback())
}

/// The host of a URL, of scp's `user@host:path` or of a bare `host/path`: in lower case, with no user, port, brackets
/// or final dot, and an IP address in its usual form. `None` for a local path, and for a URL that reaches no host.
///
/// Where curl, browsers and Git would reach different hosts, the host is unknown.
pub fn host_of(url: &str) -> Option<String> {
    let mut url = url.trim_matches(|c| c <= ' ');
    for wrapper in ["view-source:", "jdbc:", "git::"] {
        url = url.strip_prefix(wrapper).unwrap_or(url);
    }
    let (scheme, rest) = url.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", url));
    let scheme = scheme.to_ascii_lowercase();
    let host = match scheme.rsplit('+').next().unwrap_or("") {
        "file" | "unix" | "sqlite" if rest.starts_with('/') => return None,
        "file" | "data" | "about" => return None,
        "http" | "https" | "ftp" | "ws" | "wss" if !rest.starts_with(|c: char| c.is_ascii_digit()) => {
            // To Git, `https:x` is the path `x` on the host `https`.
            rest.starts_with(['/', '\\']).then(|| web_host(rest.trim_start_matches(['/', '\\']))).flatten()
        }
        _ if !scheme.is_empty() && rest.starts_with("//") => other_host(&rest[2..]),
        _ if url.is_empty() || url.starts_with(['/', '.', '~']) => return None,
        _ if url.parse::<Ipv6Addr>().is_ok() => Some(url),
        _ => bare_host(url),
    };
    match host {
        Some("") => None,
        _ => Some(host.and_then(canonical).unwrap_or_else(|| Unknown::Any.marker().into())),
    }
}

fn is_scheme(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.') || is_marker(c))
}

fn is_marker(c: char) -> bool {
    !text::is_known(c.encode_utf8(&mut [0; 4]))
}

fn before<'a>(text: &'a str, ends: &[char]) -> &'a str {
    text.split(ends).next().unwrap_or(text)
}

fn web_host(rest: &str) -> Option<&str> {
    let authority = before(rest, &['/', '?', '#']);
    // A browser takes a backslash for a slash. To curl it is part of a user's name, and braces are a list of URLs.
    let (host, after_backslash) = authority.split_once('\\').unwrap_or((authority, ""));
    (!after_backslash.contains('@') && !authority.contains('{')).then(|| without_user_and_port(host))
}

fn other_host(rest: &str) -> Option<&str> {
    // Git decodes the URL first and ends the host at a slash alone.
    let authority = before(rest, &['/']);
    let host = without_user_and_port(authority).split(['?', '#', ';']).next();
    let hides_slash = authority.contains("%2f") || authority.contains("%2F");
    // Databases take a list of hosts.
    let is_list = authority.rsplit('@').next().is_some_and(|hosts| hosts.contains(','));
    web_host(rest).filter(|web| Some(before(web, &[';'])) == host && !hides_slash && !is_list).and(host)
}

fn bare_host(url: &str) -> Option<&str> {
    // curl reads `a:b@c` as a user, a password and the host c; scp reads the host a. `a::b` names a Git helper.
    let (first, second) = before(url, &['/']).split_once(':').unwrap_or_default();
    let is_ambiguous = !first.contains('[') && (second.contains('@') || second.starts_with(':'));
    other_host(url).filter(|_| !is_ambiguous)
}

fn without_user_and_port(authority: &str) -> &str {
    let host = authority.rsplit('@').next().unwrap_or(authority);
    match host.strip_prefix('[').and_then(|host| host.split_once(']')) {
        Some((address, port)) if address.contains(':') && (port.is_empty() || port.starts_with(':')) => {
            before(address, &['%'])
        }
        _ => before(host, &[':']),
    }
}

/// `None` for a name that clients rewrite or reject: one outside ASCII, or with blanks or signs in it.
fn canonical(host: &str) -> Option<String> {
    if let Ok(address) = host.parse::<Ipv6Addr>() {
        return Some(address.to_canonical().to_string());
    }
    let mut parts = host.split('%');
    let mut name = parts.next()?.to_owned();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        name.push(u8::from_str_radix(digits, 16).ok()?.into());
        name.push_str(rest);
    }
    name.make_ascii_lowercase();
    name.truncate(name.trim_end_matches('.').len());
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '.' | '_') || is_marker(c));
    (is_plain && !name.is_empty()).then(|| ipv4(&name).map_or(name, |address| address.to_string()))
}

/// As `inet_aton` reads it: up to four numbers in any of C's bases, the last of which fills the remaining bytes.
fn ipv4(name: &str) -> Option<Ipv4Addr> {
    let number = |text: &str| match text.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => u32::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok(),
    };
    let numbers: Vec<u32> = name.split('.').map(number).collect::<Option<_>>().filter(|all: &Vec<_>| all.len() <= 4)?;
    let (&last, leading) = numbers.split_last()?;
    let mut bytes = last.to_be_bytes();
    for (byte, &number) in bytes.iter_mut().zip(leading) {
        *byte = u8::try_from(number).ok().filter(|_| *byte == 0)?;
    }
    Some(bytes.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `§` stands for an unknown.
    fn assert_hosts(host: Option<&str>, urls: &[&str]) {
        let marked = |text: &str| text.replace('§', Unknown::Any.marker());
        for url in urls {
            assert_eq!(host_of(&marked(url)), host.map(marked), "{url}");
        }
    }

    #[test]
    fn every_spelling_of_a_host_gives_one_name() {
        let urls = [
            "https://a.example",
            " HTTPS://me:p@ss@A.Example.:8443/x@b.example\n",
            "https://b.example@a.example",
            "https://b.example:443@a.example",
            "https://a.example?@b.example",
            "https://a.example#@b.example",
            "https://a.example\\b.example",
            "http:/a.example/",
            "https://%61%2Eexample/",
            "git@a.example:team/repo.git",
            "git+ssh://git@a.example:22/repo",
            "jdbc:postgresql://a.example:5432/db",
            "a.example/path?next=https://b.example",
            "a.example:https://b.example",
            "a.example:8080",
            "https://a.example/§",
            "https://me:§@a.example:§/x",
            "§://a.example",
        ];
        assert_hosts(Some("a.example"), &urls);
        let loopback = ["127.1", "http://2130706433/", "http://0x7f.0.0.01", "http://[::ffff:127.0.0.1]:80/"];
        assert_hosts(Some("127.0.0.1"), &loopback);
        assert_hosts(Some("::1"), &["http://[0:0::1]:80/", "::1", "me@[::1]:path"]);
    }

    #[test]
    fn a_host_that_clients_disagree_on_is_unknown() {
        let urls = [
            "https://a.example\\@b.example",
            "ssh://a.example#@b.example/repo",
            "ssh://a.example%2f@b.example/repo",
            "a.example:x@b.example",
            "https://a.example%2f.b.example",
            "https://{a,b}.example",
            "https://a\t.example",
            "https://a。example",
            "https:a.example",
            "ext::ssh a.example",
            "postgres://a.example:1,b.example:2/db",
            "§/x",
        ];
        assert_hosts(Some("§"), &urls);
        assert_hosts(Some("§.example"), &["https://§.example/"]);
        assert_hosts(Some("a.example§"), &["https://a.example§"]);
    }

    #[test]
    fn what_is_local_has_no_host() {
        assert_hosts(
            None,
            &["", "/srv/a:b", "../repo", "~/repo", "file:///etc/hosts", "git+file:///r", "postgres:///db"],
        );
    }
}
