//! Passwords, and the proxies that a download must go through.

use std::sync::mpsc;

use tiny_http::{Response, Server};

use super::lab::{Lab, assert_has};
use crate::support::Exited;

const PASSWORD: &str = "open-sesame";

/// A server on loopback that has no files: its address, and the `Authorization` of each request.
fn server() -> (String, mpsc::Receiver<String>) {
    let (server, (tell, heard)) = (Server::http("127.0.0.1:0").unwrap(), mpsc::channel());
    let address = server.server_addr().to_string();
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let header = request.headers().iter().find(|it| it.field.equiv("Authorization"));
            let _ = tell.send(header.map(|it| it.value.to_string()).unwrap_or_default());
            let _ = request.respond(Response::empty(404));
        }
    });
    (address, heard)
}

#[test]
fn a_password_reaches_its_mirror_and_no_output_or_message() {
    let (lab, (address, heard)) = (Lab::new(""), server());
    let mirror = format!("http://alice:{PASSWORD}@{address}/networks");
    lab.edit("pipeline.toml", "mirrors = []", &format!("mirrors = ['{mirror}']"));
    for (line, code) in [
        ("run --demo".to_owned(), 0),
        ("sweep --demo --vary seed=1".to_owned(), 0),
        ("run --demo --executor slurm --dry-run --force".to_owned(), 0),
        ("fetch".to_owned(), 2),
        (format!("run --set networks.mirors={mirror}"), 2),
        (format!("run --set seed={mirror}"), 2),
        (format!("sweep --demo --vary networks.mirrors={mirror}"), 2),
    ] {
        let ran = lab.acasxu(&format!("{line} --regions 1_1")).exits(code);
        assert!(!format!("{ran:?}").contains(PASSWORD), "{ran:?}");
    }
    for (name, bytes) in lab.files("data") {
        assert!(!String::from_utf8_lossy(&bytes).contains(PASSWORD), "{name}");
    }
    assert_has(&lab.results().config, &[&format!("http://***@{address}")]);
    // `--last` takes it from the config.
    lab.edit("data/results.json", "\"demo\": true", "\"demo\": false");
    lab.acasxu("fetch --last").fails_with(&["***@", "404"]);
    assert_eq!(Vec::from_iter(heard.try_iter()), ["Basic YWxpY2U6b3Blbi1zZXNhbWU="; 2]);
}

#[test]
fn the_proxy_of_the_scheme_wins_and_one_that_cannot_be_used_is_never_passed_by() {
    let lab = Lab::new("");
    let [(mirror, direct), (own, by_own), (all, by_all)] = [(); 3].map(|()| server());
    let fetch = |scheme: &str, variables: &[(&str, String)]| {
        let flag = format!("--set networks.mirrors={scheme}://{mirror}");
        let mut command = lab.command(&format!("fetch --regions 1_1 {flag}"));
        let ran = Exited::of(command.env_clear().envs(variables.iter().cloned())).exits(2);
        ([&direct, &by_own, &by_all].map(|heard| heard.try_iter().count() > 0), ran.stderr)
    };
    let both = [("HTTPS_PROXY", format!("http://{own}")), ("ALL_PROXY", format!("http://{all}"))];
    assert_eq!(fetch("https", &both).0, [false, true, false]);
    for unusable in [format!("socks5://me:{PASSWORD}@{all}"), format!("gopher://{all}")] {
        let (asked, said) = fetch("http", &[("ALL_PROXY", unusable)]);
        assert!(asked == [false; 3] && said.contains("ALL_PROXY is") && !said.contains(PASSWORD));
    }
    let exempt = [("ALL_PROXY", format!("socks5://{all}")), ("NO_PROXY", "127.0.0.1".into())];
    assert_eq!(fetch("http", &exempt).0, [true, false, false]);
}
