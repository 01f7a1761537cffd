//! Checking an agent's token here, so that the API server's load does not grow with the fleet.
//!
//! These are a TokenReview's checks: the signature, the audience, the time, and that the account and the pod are still
//! there. They only ever pass a token. Whatever they do not pass is put to the API server.

use std::sync::Arc;
use std::time::Duration;

use axum::http::Request;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use gatec_fleet::AUDIENCE;
use gatec_fleet::events::Sender;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ServiceAccount;
use kube::Client;
use ring::signature::{self, RsaPublicKeyComponents, UnparsedPublicKey};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::Watches;
use super::labels::LabelIndex;
use crate::Tasks;

const KEYS_PATH: &str = "/openid/v1/jwks";
/// A key that the API server has dropped is trusted for no longer, while the API server answers.
const REFRESH: Duration = Duration::from_secs(300);
const RETRY: Duration = Duration::from_secs(30);

pub struct Verifier {
    keys: watch::Receiver<Arc<[Key]>>,
    /// Each by its UID, which also ties a token to this cluster.
    accounts: LabelIndex,
    pods: LabelIndex,
}

/// A JSON Web Key.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Key {
    kid: String,
    alg: String,
    n: String,
    e: String,
    x: String,
    y: String,
}

#[derive(Deserialize)]
struct Header {
    kid: String,
    alg: String,
}

#[derive(Deserialize)]
struct Claims {
    aud: Vec<String>,
    nbf: i64,
    exp: i64,
    #[serde(rename = "kubernetes.io")]
    binding: Binding,
}

/// A token that is bound to anything else, such as a Secret, is not read.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Binding {
    namespace: String,
    serviceaccount: Object,
    pod: Option<Object>,
    /// Beside a pod, it only says where that runs.
    node: Option<Object>,
}

#[derive(Deserialize)]
struct Object {
    name: String,
    #[serde(default)]
    uid: String,
}

impl Verifier {
    pub fn start(client: &Client, pods: LabelIndex, tasks: &mut Tasks) -> Verifier {
        let accounts = Watches::apart(client, tasks).labels::<ServiceAccount>(Default::default(), |meta| meta.uid);
        let (publisher, keys) = watch::channel(Arc::default());
        tasks.spawn(follow_keys(client.clone(), publisher));
        Verifier { keys, accounts, pods }
    }

    pub fn sender(&self, token: &str) -> Option<Sender> {
        let keys = self.keys.borrow().clone();
        let Binding { namespace, serviceaccount: account, pod, node } = binding(token, &keys, Timestamp::now())?;
        let is_there =
            self.accounts.has(&account.uid) && pod.as_ref().map_or(node.is_none(), |it| self.pods.has(&it.uid));
        let (user, (pod, pod_uid)) =
            (format!("system:serviceaccount:{namespace}:{}", account.name), pod.map(|it| (it.name, it.uid)).unzip());
        is_there.then_some(Sender { user, namespace: Some(namespace), pod, pod_uid, agent: None })
    }
}

async fn follow_keys(client: Client, publisher: watch::Sender<Arc<[Key]>>) {
    #[derive(Deserialize)]
    struct KeySet {
        keys: Vec<Key>,
    }
    let mut has_failed = false;
    loop {
        let request = Request::get(KEYS_PATH).body(Vec::new()).expect("the path is valid");
        let answer = timeout(RETRY, client.request::<KeySet>(request)).await.map_err(|late| late.to_string());
        let answer = answer.and_then(|answer| answer.map_err(|error| error.to_string()));
        if let (Err(error), false) = (&answer, has_failed) {
            tracing::warn!(error, "cannot read {KEYS_PATH}; a token that no known key has signed takes a TokenReview");
        }
        has_failed = answer.map(|KeySet { keys }| publisher.send_replace(keys.into())).is_err();
        sleep(if has_failed { RETRY } else { REFRESH }).await;
    }
}

fn binding(token: &str, keys: &[Key], now: Timestamp) -> Option<Binding> {
    let (signed, signature) = token.rsplit_once('.')?;
    let (header, claims) = signed.split_once('.')?;
    let Header { kid, alg } = json(header)?;
    keys.iter().find(|key| key.kid == kid && key.alg == alg)?.verify(signed.as_bytes(), &bytes(signature)?)?;
    let Claims { aud, nbf, exp, binding } = json(claims)?;
    (aud.iter().any(|name| name == AUDIENCE) && (nbf..exp).contains(&now.as_second())).then_some(binding)
}

impl Key {
    fn verify(&self, message: &[u8], signature: &[u8]) -> Option<()> {
        let on_curve = |algorithm| {
            let uncompressed = [vec![4], bytes(&self.x)?, bytes(&self.y)?].concat();
            UnparsedPublicKey::new(algorithm, uncompressed).verify(message, signature).ok()
        };
        match self.alg.as_str() {
            "RS256" => RsaPublicKeyComponents { n: bytes(&self.n)?, e: bytes(&self.e)? }
                .verify(&signature::RSA_PKCS1_2048_8192_SHA256, message, signature)
                .ok(),
            "ES256" => on_curve(&signature::ECDSA_P256_SHA256_FIXED),
            "ES384" => on_curve(&signature::ECDSA_P384_SHA384_FIXED),
            _ => None,
        }
    }
}

fn bytes(base64: &str) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(base64).ok()
}

fn json<T: DeserializeOwned>(base64: &str) -> Option<T> {
    serde_json::from_slice(&bytes(base64)?).ok()
}

#[cfg(test)]
mod tests {
    use ring::rand::SystemRandom;
    use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as P256, EcdsaKeyPair, KeyPair};
    use serde_json::{Value, json};

    use super::*;

    fn key_pair() -> EcdsaKeyPair {
        let document = EcdsaKeyPair::generate_pkcs8(&P256, &SystemRandom::new()).unwrap();
        EcdsaKeyPair::from_pkcs8(&P256, document.as_ref(), &SystemRandom::new()).unwrap()
    }

    fn token(pair: &EcdsaKeyPair, alg: &str, claims: &Value) -> String {
        let signed = [&json!({"kid": "k", "alg": alg}), claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
        let signature = pair.sign(&SystemRandom::new(), signed.join(".").as_bytes()).unwrap();
        format!("{}.{}", signed.join("."), URL_SAFE_NO_PAD.encode(signature))
    }

    #[test]
    fn only_a_signed_token_for_us_within_its_time_is_read() {
        let pair = key_pair();
        let [x, y] = [1..33, 33..65].map(|range| URL_SAFE_NO_PAD.encode(&pair.public_key().as_ref()[range]));
        let keys = [Key { kid: "k".into(), alg: "ES256".into(), x, y, ..Key::default() }];
        let passes = |token: String| binding(&token, &keys, Timestamp::from_second(100).unwrap()).is_some();
        let account = json!({"name": "a", "uid": "1"});
        let good = json!({"aud": ["gatec"], "nbf": 100, "exp": 101, "kubernetes.io": {"namespace": "n", "serviceaccount": account}});
        assert!(passes(token(&pair, "ES256", &good)));
        assert!(!passes(token(&key_pair(), "ES256", &good)) && !passes(token(&pair, "none", &good)));
        for (key, value) in [
            ("aud", json!(["other"])),
            ("nbf", json!(101)),
            ("exp", json!(100)),
            ("kubernetes.io", json!({"namespace": "n", "serviceaccount": account, "secret": account})),
        ] {
            let mut claims = good.clone();
            claims[key] = value;
            assert!(!passes(token(&pair, "ES256", &claims)), "{key}");
        }
    }
}
