//! Headless Chromium, driven through its DevTools pipe. `CHROMIUM` names the program.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::Exited;

/// Chromium reads commands from descriptor 3 and answers on 4. As root it has no sandbox.
const START: &str = r#"[ "$(id -u)" = 0 ] && set -- --no-sandbox "$@"
exec "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 >/dev/null </dev/null"#;

const FLAGS: &str = "--headless --remote-debugging-pipe --window-size=1400,1000 --disable-gpu \
    --disable-quic --no-first-run --disable-background-networking --disable-component-update \
    --disable-sync --disable-dev-shm-usage";

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    /// The address of everything that the page has asked for.
    pub requests: Vec<String>,
    /// Exceptions, and what the browser refused or failed to load.
    pub errors: Vec<String>,
    profile: TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut process = Command::new("sh")
            .args(["-c", START, "sh"])
            .args(FLAGS.split_whitespace())
            .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let (requests, errors) = (Vec::new(), Vec::new());
        let mut browser =
            Self { process, replies, session: None, calls: 0, requests, errors, profile };
        let downloads = json!({"behavior": "allow", "downloadPath": browser.profile.path()});
        browser.call("Browser.setDownloadBehavior", downloads);
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub fn visit(&mut self, url: &str) {
        // By way of a blank page, since an address that differs only after # loads nothing.
        for url in ["about:blank", url] {
            self.eval("window.isOldPage = true");
            self.call("Page.navigate", json!({"url": url}));
            self.wait_for("!window.isOldPage && document.readyState == 'complete'");
        }
    }

    fn send(&mut self, method: &str, params: Value) -> std::io::Result<()> {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        self.process.stdin.as_mut().unwrap().write_all(format!("{message}\0").as_bytes())
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        const GONE: &str = "Chromium has ended: is it installed?";
        self.send(method, params).expect(GONE);
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            bytes.pop().expect(GONE);
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            let details = &message["params"];
            match message["method"].as_str() {
                Some("Network.requestWillBeSent") => {
                    self.requests.push(details["request"]["url"].as_str().unwrap().to_owned());
                }
                Some("Runtime.exceptionThrown") => self.errors.push(details.to_string()),
                Some("Log.entryAdded") if details["entry"]["level"] == "error" => {
                    self.errors.push(details.to_string());
                }
                None if message["id"] == self.calls => return message["result"].take(),
                _ => {}
            }
        }
    }

    /// The value of a JavaScript expression, in which `$` and `$$` select elements.
    #[track_caller]
    pub fn eval(&mut self, expression: &str) -> Value {
        let params = json!({
            "expression": expression,
            "returnByValue": true,
            "awaitPromise": true,
            "includeCommandLineAPI": true,
        });
        let mut answer = self.call("Runtime.evaluate", params);
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    #[track_caller]
    pub fn strings(&mut self, expression: &str) -> Vec<String> {
        serde_json::from_value(self.eval(expression)).unwrap()
    }

    /// The visible text of an element.
    #[track_caller]
    pub fn text(&mut self, selector: &str) -> String {
        let text = self.eval(&format!("$({selector:?}).innerText"));
        text.as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn wait_for(&mut self, condition: &str) {
        wait_until(condition, || self.eval(&format!("Boolean({condition})")) == true);
    }

    /// Waits until these pictures of the explorer show the view that its address has.
    #[track_caller]
    pub fn wait_until_drawn(&mut self, pictures: &[&str]) {
        // The address follows a change after a moment.
        self.eval("new Promise(done => setTimeout(done, 200))");
        for name in pictures {
            self.wait_for(&format!("$('#{name}').dataset.view == location.search.slice(1)"));
        }
    }

    /// Waits until a download of this name starts with these bytes.
    #[track_caller]
    pub fn wait_for_file(&self, name: &str, start: &[u8]) {
        let saved = self.profile.path().join(name);
        wait_until(name, || std::fs::read(&saved).is_ok_and(|bytes| bytes.starts_with(start)));
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
    }

    /// The text of the page as it prints on A4, with a line for each row of a table.
    pub fn printed(&mut self) -> String {
        let pdf = self.call("Page.printToPDF", json!({"paperWidth": 8.27, "paperHeight": 11.69}));
        let file = self.profile.path().join("printed.pdf");
        std::fs::write(&file, STANDARD.decode(pdf["data"].as_str().unwrap()).unwrap()).unwrap();
        Exited::of(Command::new("pdftotext").arg("-layout").arg(file).arg("-")).exits(0).stdout
    }

    /// Lays the page out as for `print`, or with no `medium` as usual.
    pub fn lay_out_for(&mut self, medium: &str) {
        self.call("Emulation.setEmulatedMedia", json!({"media": medium}));
    }

    pub fn press(&mut self, key: &str, code: u32) {
        for event in ["keyDown", "keyUp"] {
            let params = json!({"type": event, "key": key, "windowsVirtualKeyCode": code});
            self.call("Input.dispatchKeyEvent", params);
        }
    }

    /// Sends a mouse event at these shares of an element's width and height, from its top left.
    #[track_caller]
    pub fn mouse(&mut self, event: &str, selector: &str, (across, down): (f64, f64)) {
        self.eval(&format!("$({selector:?}).scrollIntoView({{block: 'nearest'}})"));
        let rect = self.eval(&format!("$({selector:?}).getBoundingClientRect().toJSON()"));
        let [x, y, width, height] =
            ["x", "y", "width", "height"].map(|key| rect[key].as_f64().unwrap());
        let (x, y) = (x + across * width, y + down * height);
        let params = json!({"type": event, "x": x, "y": y, "button": "left", "clickCount": 1});
        self.call("Input.dispatchMouseEvent", params);
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        for event in ["mousePressed", "mouseReleased"] {
            self.mouse(event, selector, (0.1, 0.5));
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.session = None;
        if self.send("Browser.close", json!({})).is_err() {
            let _ = self.process.kill();
        }
        let _ = std::io::copy(&mut self.replies, &mut std::io::sink());
        let _ = self.process.wait();
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_done() {
        assert!(Instant::now() < deadline, "this never came true: {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}
