//! Getting the networks, from folders and from a server on loopback.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use tiny_http::{Response, Server};

use super::lab::{Lab, assert_has, steps};
use crate::support::{Exited, networks};

pub const FIRST: &str = "ACASXU_run2a_1_1_batch_2000.onnx";
const SECOND: &str = "ACASXU_run2a_3_3_batch_2000.onnx";

/// Serves the networks under `/good`, other bytes under `/wrong`, and nothing elsewhere.
struct Mirrors {
    server: Arc<Server>,
    asked: Arc<Mutex<Vec<String>>>,
    _thread: JoinHandle<()>,
}

impl Mirrors {
    fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let asked = Arc::new(Mutex::new(Vec::new()));
        let (requests, log) = (server.clone(), asked.clone());
        let thread = std::thread::spawn(move || {
            for request in requests.incoming_requests() {
                log.lock().unwrap().push(request.url().to_owned());
                let response = match request.url()[1..].split_once('/').unwrap() {
                    ("good", name) => Response::from_data(published(name)),
                    ("wrong", _) => Response::from_data("<html>Sign in</html>"),
                    _ => Response::from_data("").with_status_code(404),
                };
                request.respond(response).unwrap();
            }
        });
        Self { server, asked, _thread: thread }
    }

    /// The flag that names a missing folder, then these paths of the server.
    fn flag(&self, paths: &[&str]) -> String {
        let address = |path| format!(",http://{}/{path}", self.server.server_addr());
        format!("--set networks.mirrors=[nowhere{}]", paths.iter().map(address).collect::<String>())
    }
}

impl Drop for Mirrors {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

pub fn published(name: &str) -> Vec<u8> {
    std::fs::read(networks().join(name)).unwrap()
}

#[test]
fn with_no_source_one_error_names_both_ways_out() {
    let (lab, mirrors) = (Lab::new(""), Mirrors::start());
    let ran = lab.acasxu(&format!("run {}", mirrors.flag(&["gone", "wrong"])));
    let ran =
        ran.fails_with(&[FIRST, "no such folder", "404", "SHA-256", "--networks DIR", "--demo"]);
    assert_eq!(ran.stderr.matches("error:").count(), 1);
    assert!(!lab.path("networks").exists() && !lab.path("data/results.json").exists());
}

#[test]
fn a_mirror_that_hangs_up_is_tried_again_for_one_file_only() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let flag = format!("--set networks.mirrors=http://{}", listener.local_addr().unwrap());
    let calls = Arc::new(Mutex::new(0));
    let counted = calls.clone();
    std::thread::spawn(move || listener.incoming().for_each(|_call| *counted.lock().unwrap() += 1));
    Lab::new("").acasxu(&format!("fetch --regions all {flag}")).fails_with(&["--networks DIR"]);
    assert_eq!(*calls.lock().unwrap(), 4);
}

#[test]
fn a_folder_that_the_user_names_must_hold_the_published_files() {
    let lab = Lab::new("");
    lab.acasxu("run --networks typo").fails_with(&["typo", "no such folder"]);
    lab.write(&format!("mine/{FIRST}"), "something else");
    let mut command = lab.command("run --regions 1_1");
    Exited::of(command.env("ACASXU_NETWORKS", "mine")).fails_with(&[
        FIRST,
        "SHA-256",
        "networks.files",
    ]);
}

#[test]
#[ignore = "needs the networks"]
fn mirrors_are_tried_in_order_and_a_damaged_copy_is_fetched_again() {
    let (lab, mirrors) = (Lab::new(""), Mirrors::start());
    let fetch = format!("fetch {}", mirrors.flag(&["wrong", "good", "spare"]));
    lab.acasxu(&fetch).exits(0);
    let expected = [FIRST, SECOND].map(|name| [format!("/wrong/{name}"), format!("/good/{name}")]);
    assert_eq!(*mirrors.asked.lock().unwrap(), expected.as_flattened());
    assert!(
        lab.files("networks") == [FIRST, SECOND].map(|name| (name.into(), published(name))).into()
    );
    lab.acasxu(&fetch).exits(0);
    assert_eq!(mirrors.asked.lock().unwrap().len(), 4);

    lab.write(&format!("networks/{FIRST}"), "damage");
    assert_has(&lab.acasxu(&fetch).exits(0).stderr, &["was not the published network"]);
    let files = lab.files("networks");
    assert!(files[FIRST] == published(FIRST) && files.values().any(|bytes| bytes == b"damage"));
}

#[test]
#[ignore = "needs the networks"]
fn a_missing_network_fails_its_own_region_and_a_demo_leaves_real_results_alone() {
    let lab = Lab::new("");
    lab.write(&format!("given/{SECOND}"), published(SECOND));
    lab.acasxu("run --networks given").fails_with(&["fetch, in region 1_1", FIRST]);
    let results = lab.results();
    assert_eq!((results.demo, results.models.len(), results.networks.len()), (false, 1, 1));
    // What is up to date needs no network.
    assert!(steps(&lab.acasxu("report --regions 3_3").exits(0)).is_empty());
    let real = lab.results();
    assert_has(&lab.run("").stderr, &["has real results"]);
    assert!(lab.results() == real && lab.path("data/demo/results.json").exists());
}

#[test]
#[ignore = "needs the networks"]
fn a_changed_network_of_the_users_reruns_its_region() {
    let lab = Lab::new("");
    lab.write("own/1_1.onnx", published(FIRST));
    lab.write("own/3_3.onnx", published(SECOND));
    let run = "run --set networks.files=own/{region}.onnx";
    lab.acasxu(run).exits(0);
    // The same network with a description added.
    lab.write("own/3_3.onnx", [&published(SECOND)[..], b"\x32\x03new"].concat());
    let ran = lab.acasxu(run).exits(0);
    assert_has(&ran.stderr, &["sample in region 3_3: the oracle of 3_3 changed"]);
    assert!(steps(&ran).iter().all(|step| step.contains("3_3")));
}
