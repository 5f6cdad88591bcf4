//! Downloads from servers on loopback that are flaky, slow, or known only to the site.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::fetch::{FIRST, published};
use super::lab::Lab;
use crate::support::Exited;

/// Hands each connection to `answer`, with its number.
fn serve(answer: impl Fn(usize, TcpStream) + Send + 'static) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let calls = move || listener.incoming().flatten().enumerate().for_each(|(n, to)| answer(n, to));
    std::thread::spawn(calls);
    address
}

/// Reads a request, and answers with the first `sent` bytes of the first network.
fn reply(stream: &mut (impl Read + Write), status: &str, sent: usize) {
    read_head(stream);
    let body = published(FIRST);
    let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len());
    // The client may have hung up already.
    let _ = stream.write_all(&[head.as_bytes(), &body[..sent.min(body.len())]].concat());
    let _ = stream.flush();
}

fn read_head(stream: &mut impl Read) {
    BufReader::new(stream).lines().map_while(Result::ok).find(String::is_empty);
}

fn fetch(lab: &Lab, mirror: String) -> Command {
    lab.command(&format!("fetch --regions 1_1 --set networks.mirrors={mirror}"))
}

#[track_caller]
fn assert_fetches(lab: &Lab, command: &mut Command) {
    Exited::of(command).exits(0);
    assert!(lab.files("networks")[FIRST] == published(FIRST));
}

#[test]
#[ignore = "needs the networks"]
fn a_download_that_is_dropped_refused_or_cut_short_is_tried_again() {
    let server = serve(|call, mut stream| match call {
        0 => {}
        1 => reply(&mut stream, "503 Busy\r\nRetry-After: 0", 0),
        2 => reply(&mut stream, "200 OK", 1000),
        _ => reply(&mut stream, "200 OK", usize::MAX),
    });
    let lab = Lab::new("");
    assert_fetches(&lab, &mut fetch(&lab, format!("http://{server}")));
}

#[test]
#[ignore = "needs the networks"]
fn a_slow_proxy_is_waited_for() {
    let proxy = serve(|_, mut stream| {
        read_head(&mut stream);
        std::thread::sleep(Duration::from_secs(6));
        let _ = stream.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n");
        reply(&mut stream, "200 OK", usize::MAX);
    });
    let (lab, hangs_up) = (Lab::new(""), serve(|_, _| {}));
    let mut command = fetch(&lab, format!("http://{hangs_up}"));
    command.env_clear().env("ALL_PROXY", format!("http://{proxy}"));
    assert_fetches(&lab, &mut command);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the networks and openssl"]
fn a_certificate_is_trusted_if_the_system_has_its_issuer() {
    let lab = Lab::new("");
    let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    for line in [
        "-subj /CN=site -keyout site.key -out site.pem",
        "-subj /CN=mirror -keyout mirror.key -out mirror.pem -CA site.pem -CAkey site.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ] {
        let words = new.split(' ').chain(line.split(' '));
        Exited::of(Command::new("openssl").args(words).current_dir(lab.path(""))).exits(0);
    }
    let chain = vec![CertificateDer::from_pem_file(lab.path("mirror.pem")).unwrap()];
    let key = PrivateKeyDer::from_pem_file(lab.path("mirror.key")).unwrap();
    #[allow(deprecated, reason = "it is the provider that the program has")]
    let provider = rustls::crypto::ring::default_provider().into();
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config.with_safe_default_protocol_versions().unwrap();
    let config = config.with_no_client_auth().with_single_cert(chain, key);
    let config = Arc::new(config.unwrap());
    let server = serve(move |_, stream| {
        let session = rustls::ServerConnection::new(config.clone()).unwrap();
        reply(&mut rustls::StreamOwned::new(session, stream), "200 OK", usize::MAX);
    });
    let mut command = fetch(&lab, format!("https://{server}"));
    assert_fetches(&lab, command.env("SSL_CERT_FILE", lab.path("site.pem")));
    lab.remove(&format!("networks/{FIRST}"));
    Exited::of(command.env_remove("SSL_CERT_FILE")).fails_with(&["certificate", "SSL_CERT_FILE"]);
}
