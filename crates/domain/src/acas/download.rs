//! Getting a small file over HTTP: patient with a slow network, and quick to give up on none.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::time::Duration;

use ureq::http::{StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Error, Proxy, ProxyProtocol};

/// Enough for a resolver to give up on two name servers, or a proxy to open its tunnel.
const TO_REACH: Duration = Duration::from_secs(12);
/// A proxy that scans a file for viruses answers only when it has done so.
const TO_ANSWER: Duration = Duration::from_secs(20);
const IN_ALL: Duration = Duration::from_secs(90);
const PAUSES: [Duration; 3] =
    [Duration::from_millis(200), Duration::from_millis(600), Duration::from_millis(1500)];
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(10);
/// A network takes 56 kB.
const MAX_BYTES: u64 = 4 << 20;

/// Why a file did not come, and whether it might on another try.
enum Miss {
    /// The server has no such file, though it may have others.
    Absent(String),
    /// The server is busy, and may have said for how long.
    Busy(String, Option<Duration>),
    Broken(Error),
}

#[derive(Default)]
pub(super) struct Downloader {
    /// One for each mirror, as each may have another proxy.
    agents: HashMap<String, Agent>,
    /// The mirrors that gave the last file that they were asked for.
    working: HashSet<String>,
    /// The mirrors, and the hosts, that are no longer asked, and why.
    given_up: HashMap<String, String>,
}

impl Downloader {
    /// The file of this `name` at `mirror`, or why it cannot be had.
    pub fn get(&mut self, mirror: &str, name: &str) -> Result<Vec<u8>, String> {
        let address: Uri = mirror.parse().map_err(|_| "this is not a web address")?;
        let host = address.authority().map_or(mirror.into(), ToString::to_string);
        if let Some(why) = self.given_up.get(mirror).or(self.given_up.get(&host)) {
            return Err(why.clone());
        }
        let agent = match self.agents.entry(mirror.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(agent(proxy_for(&address)?)),
        };
        let (worked, mut pauses) = (self.working.contains(mirror), PAUSES.into_iter());
        let (why, at_fault) = loop {
            let (why, at_fault, pause) = match ask(agent, &format!("{mirror}/{name}")) {
                Ok(bytes) => {
                    self.working.insert(mirror.into());
                    return Ok(bytes);
                }
                Err(Miss::Absent(why)) => return Err(why),
                Err(Miss::Busy(why, wait)) => {
                    (why, mirror, pauses.next().map(|pause| wait.unwrap_or(pause)))
                }
                Err(Miss::Broken(error)) => {
                    let pause = pauses.next().filter(|_| may_pass(&error, worked));
                    (explained(&error), if is_unreachable(&error) { &host } else { mirror }, pause)
                }
            };
            match pause {
                Some(pause) => std::thread::sleep(pause),
                None => break (why, at_fault),
            }
        };
        // A mirror that has worked is asked for one more file.
        if !self.working.remove(mirror) {
            self.given_up.insert(at_fault.into(), why.clone());
        }
        Err(why)
    }
}

fn agent(proxy: Option<Proxy>) -> Agent {
    #[allow(deprecated, reason = "the files are public and checked by hash, so need no secrecy")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    let config = Agent::config_builder()
        .proxy(proxy)
        .tls_config(tls.build())
        .http_status_as_error(false)
        .timeout_resolve(Some(TO_REACH))
        .timeout_connect(Some(TO_REACH))
        .timeout_recv_response(Some(TO_ANSWER))
        .timeout_global(Some(IN_ALL));
    config.build().into()
}

/// The proxy of the address's own scheme, or else that of `ALL_PROXY`, as in curl. `ureq` would
/// prefer `ALL_PROXY`, and would connect directly if it could not use the proxy.
fn proxy_for(address: &Uri) -> Result<Option<Proxy>, String> {
    if Proxy::try_from_env().is_some_and(|any| any.is_no_proxy(address)) {
        return Ok(None);
    }
    let own = format!("{}_proxy", address.scheme_str().unwrap_or_default());
    let names = [own.clone(), own.to_uppercase(), "all_proxy".into(), "ALL_PROXY".into()];
    let set = |name| Some((name, std::env::var(name).ok().filter(|value| !value.is_empty())?));
    let Some((name, value)) = names.iter().find_map(set) else { return Ok(None) };
    let kind = match Proxy::new(&value) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            return Ok(Some(proxy));
        }
        Ok(_) => "a SOCKS proxy, which acasxu cannot use",
        Err(_) => "not the address of a proxy",
    };
    Err(format!("{name} is {kind}; set {own} to an HTTP proxy, or list the host in NO_PROXY"))
}

fn ask(agent: &Agent, address: &str) -> Result<Vec<u8>, Miss> {
    let mut reply = agent.get(address).call().map_err(Miss::Broken)?;
    let status = reply.status();
    let busy = [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS];
    if status.is_server_error() || busy.contains(&status) {
        let seconds = || reply.headers().get("retry-after")?.to_str().ok()?.parse().ok();
        let wait = seconds().map(|n| Duration::from_secs(n).min(LONGEST_RETRY_AFTER));
        return Err(Miss::Busy(format!("HTTP {status}"), wait));
    }
    if !status.is_success() {
        return Err(Miss::Absent(format!("HTTP {status}")));
    }
    let body = reply.body_mut().with_config().limit(MAX_BYTES).read_to_vec();
    body.map_err(|error| match error {
        Error::BodyExceedsLimit(_) => Miss::Absent(error.to_string()),
        _ => Miss::Broken(error),
    })
}

/// Whether another try is worth its time. Waiting again is so only if the mirror has `worked`.
fn may_pass(error: &Error, worked: bool) -> bool {
    match error {
        Error::Timeout(_) => worked,
        Error::Io(error) => error.kind() != ErrorKind::InvalidData,
        Error::HostNotFound | Error::ConnectionFailed | Error::ConnectProxyFailed(_) => true,
        _ => false,
    }
}

/// Whether the host's other mirrors would fare no better.
fn is_unreachable(error: &Error) -> bool {
    use ureq::Timeout::{Connect, Resolve};
    matches!(error, Error::Timeout(Resolve | Connect) | Error::HostNotFound)
        || matches!(error, Error::Io(e) if e.to_string().contains("lookup address"))
}

fn explained(error: &Error) -> String {
    let text = error.to_string();
    match text.to_lowercase().contains("certificate") {
        true => format!("{text}; add its issuer to the system's certificates, or to SSL_CERT_FILE"),
        false => text,
    }
}
