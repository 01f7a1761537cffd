//! Issuing the controller's certificate from an authority of its own.
//!
//! A pod is given the authority once, when it is made. So each new authority is also signed by the one before it, and
//! the server sends those signatures with its certificate: a pod that trusts an earlier authority still finds a path.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, Error, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, PublicKeyData,
};
use serde::{Deserialize, Serialize};

pub(super) const CERTIFICATE: &str = "tls.crt";
pub(super) const KEY: &str = "tls.key";
/// The authority, and after a change of authority the one before, until the next renewal.
pub(super) const AUTHORITIES: &str = "ca.crt";
const AUTHORITY_KEY: &str = "ca.key";
const RECORD: &str = "issued.json";

const AUTHORITY_LIFETIME: SignedDuration = SignedDuration::from_hours(10 * 365 * 24);
const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(1);
/// rustls follows a path through at most six certificates.
const MAX_LINKS: usize = 5;

/// What the Secret holds.
pub(super) type Files = BTreeMap<String, String>;

pub(super) struct Terms {
    pub names: Vec<String>,
    pub lifetime: SignedDuration,
}

/// Spares reading our own certificates back.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    names: Vec<String>,
    issued: Timestamp,
    expires: Timestamp,
    /// Of the files, which shows that nobody has edited them.
    digest: String,
    authority: Authority,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Authority {
    name: String,
    certificate: String,
    expires: Timestamp,
    /// Each authority as the one before it has signed it, from the newest.
    links: Vec<String>,
}

fn record(files: &Files) -> Option<Record> {
    serde_json::from_str(files.get(RECORD)?).ok()
}

fn digest(files: &Files) -> String {
    let parts = [CERTIFICATE, KEY, AUTHORITIES, AUTHORITY_KEY].map(|name| files.get(name).map_or("", String::as_str));
    blake3::hash(parts.join("\0").as_bytes()).to_string()
}

/// When a third of the certificate's life is left. `None` if it cannot be used as it is.
pub(super) fn renewal(files: &Files, terms: &Terms) -> Option<Timestamp> {
    let record = record(files).filter(|record| record.names == terms.names && record.digest == digest(files))?;
    Some(record.issued + terms.lifetime.min(record.expires.duration_since(record.issued)) * 2 / 3)
}

fn authority(files: &Files) -> Option<(Authority, KeyPair)> {
    let (authority, key) = (record(files)?.authority, KeyPair::from_pem(files.get(AUTHORITY_KEY)?).ok()?);
    (authority.name == name_of(&key)).then_some((authority, key))
}

/// `remembered` is what this process last served. It vouches for a new authority when `stored` has lost its own.
pub(super) fn issue(stored: &Files, remembered: &Files, terms: &Terms, now: Timestamp) -> Result<Files, Error> {
    let (authority, authority_key, previous) = match authority(stored) {
        Some((kept, key)) if kept.expires.duration_since(now) > AUTHORITY_LIFETIME / 3 => (kept, key, String::new()),
        old => succeed(old.or_else(|| authority(remembered)), now)?,
    };
    let (key, expires) = (KeyPair::generate()?, authority.expires.min(now + terms.lifetime));
    let mut server = valid(CertificateParams::new(terms.names.clone())?, "gatec-controller", now, expires);
    server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    server.use_authority_key_identifier_extension = true;
    let certificate = server.signed_by(&key, &issuer(&authority_key, now))?;
    let mut files = Files::from([
        (CERTIFICATE.into(), certificate.pem() + &authority.links.concat()),
        (KEY.into(), key.serialize_pem()),
        (AUTHORITIES.into(), authority.certificate.clone() + &previous),
        (AUTHORITY_KEY.into(), authority_key.serialize_pem()),
    ]);
    let record = Record { names: terms.names.clone(), issued: now, expires, digest: digest(&files), authority };
    files.insert(RECORD.into(), serde_json::json!(record).to_string());
    Ok(files)
}

/// A new authority with its key, and the certificate of the old one.
fn succeed(old: Option<(Authority, KeyPair)>, now: Timestamp) -> Result<(Authority, KeyPair, String), Error> {
    let key = KeyPair::generate()?;
    let mut params = authority_params(&key, now);
    let (certificate, expires) = (params.self_signed(&key)?.pem(), now + AUTHORITY_LIFETIME);
    let mut new = Authority { name: name_of(&key), certificate, expires, links: Vec::new() };
    let Some((old, old_key)) = old else { return Ok((new, key, String::new())) };
    params.use_authority_key_identifier_extension = true;
    let link = params.signed_by(&key, &issuer(&old_key, now))?.pem();
    new.links = [link].into_iter().chain(old.links).take(MAX_LINKS).collect();
    Ok((new, key, old.certificate))
}

fn name_of(key: &KeyPair) -> String {
    format!("gatec authority {:.12}", blake3::hash(key.der_bytes()).to_string())
}

fn issuer(key: &KeyPair, now: Timestamp) -> Issuer<'static, &KeyPair> {
    Issuer::new(authority_params(key, now), key)
}

fn authority_params(key: &KeyPair, now: Timestamp) -> CertificateParams {
    let mut params = valid(CertificateParams::default(), &name_of(key), now, now + AUTHORITY_LIFETIME);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    params
}

fn valid(mut params: CertificateParams, name: &str, from: Timestamp, until: Timestamp) -> CertificateParams {
    let time = |at: Timestamp| rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(at.as_second().unsigned_abs());
    params.distinguished_name.push(DnType::CommonName, name);
    (params.not_before, params.not_after) = (time(from - CLOCK_SKEW), time(until));
    params
}

#[cfg(test)]
mod tests {
    use rustls::pki_types::pem::PemObject;
    use rustls::pki_types::{CertificateDer, UnixTime};

    use super::*;

    const DAY: SignedDuration = SignedDuration::from_hours(24);

    fn terms() -> Terms {
        Terms { names: vec!["gatec.test".into()], lifetime: DAY * 90 }
    }

    /// Whether a client that was given the authorities of `given` accepts the certificate of `served`.
    fn trusts(given: &Files, served: &Files, now: Timestamp) -> bool {
        let read = |pem: &str| Vec::from_iter(CertificateDer::pem_slice_iter(pem.as_bytes()).map(Result::unwrap));
        let (mut roots, chain) = (rustls::RootCertStore::empty(), read(&served[CERTIFICATE]));
        roots.add_parsable_certificates(read(&given[AUTHORITIES]));
        #[expect(deprecated, reason = "ring is the one provider that we build")]
        let algorithms = rustls::crypto::ring::default_provider().signature_verification_algorithms.all;
        let now = UnixTime::since_unix_epoch(Duration::from_secs(now.as_second().unsigned_abs()));
        let own = (&chain[0]).try_into().unwrap();
        rustls::client::verify_server_cert_signed_by_trust_anchor(&own, &roots, &chain[1..], now, algorithms).is_ok()
    }

    #[test]
    fn a_pod_from_the_first_day_trusts_every_renewal_and_the_next_authority() {
        let (mut now, none) = (Timestamp::now(), Files::new());
        let first = issue(&none, &none, &terms(), now).unwrap();
        assert_eq!(renewal(&first, &terms()), Some(now + DAY * 60));
        assert!(!trusts(&first, &first, now + DAY * 91));
        let mut files = first.clone();
        for _ in 0..70 {
            now = renewal(&files, &terms()).unwrap();
            files = issue(&files, &files, &terms(), now).unwrap();
            assert!(trusts(&first, &files, now + DAY * 60));
        }
        assert!(!files[AUTHORITIES].contains(&first[AUTHORITIES]));
    }

    #[test]
    fn a_lost_secret_is_succeeded_by_what_the_process_remembers() {
        let (now, none) = (Timestamp::now(), Files::new());
        let mut all = vec![issue(&none, &none, &terms(), now).unwrap()];
        for _ in 0..MAX_LINKS {
            let next = issue(&none, all.last().unwrap(), &terms(), now).unwrap();
            assert!(all.iter().all(|earlier| trusts(earlier, &next, now)));
            assert!(trusts(&next, all.last().unwrap(), now), "another replica may serve the old one a little longer");
            all.push(next);
        }
        assert!(!trusts(&all[0], &issue(&none, &none, &terms(), now).unwrap(), now));
    }

    #[test]
    fn an_edit_or_a_new_name_asks_for_a_new_certificate() {
        let files = issue(&Files::new(), &Files::new(), &terms(), Timestamp::now()).unwrap();
        assert_eq!(renewal(&files, &Terms { names: vec!["other".into()], ..terms() }), None);
        for name in files.keys() {
            let mut edited = files.clone();
            edited.remove(name);
            assert_eq!(renewal(&edited, &terms()), None, "{name}");
        }
    }
}
