//! The routes of the explorer, and who may ask for them. No route names a file.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use acasxu_core::{Error, Result, files};
use tiny_http::{Header, Method, Request, Response};

use super::state::State;
use super::{Explorer, page};

/// The same port each time keeps an SSH tunnel working.
const USUAL_PORT: u16 = 8045;
/// Enough that reading costs never waits behind a map.
const WORKERS: usize = 4;
const LONGEST_ADDRESS: usize = 2000;
const LONGEST_BODY: usize = 1 << 20;
const TEXT: &str = "text/plain; charset=utf-8";

const POLICIES: [(&str, &str); 5] = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; \
         style-src 'self' 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "no-referrer"),
    ("Cache-Control", "no-store"),
];

pub(crate) struct Server {
    http: tiny_http::Server,
    address: SocketAddr,
    /// Every path begins with it, so that the machine's other users cannot open the page. A cookie
    /// would not do, as a browser sends that to every port of the host.
    token: String,
}

struct Reply {
    status: u16,
    media_type: &'static str,
    body: Vec<u8>,
}

impl Reply {
    fn found(media_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, media_type, body: body.into() }
    }

    fn json(value: &impl serde::Serialize) -> Result<Self> {
        Ok(Self::found("application/json", serde_json::to_vec(value).map_err(Error::new)?))
    }

    fn refusal(status: u16, reason: impl Into<Vec<u8>>) -> Self {
        Self { status, media_type: TEXT, body: reason.into() }
    }
}

impl Server {
    /// Listens on loopback: on `port`, or else on the usual one, or any if that is taken.
    pub fn bind(port: Option<u16>) -> Result<Self> {
        let listen = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let failed = |error: &dyn std::fmt::Display| {
            Error::new(format!("cannot listen on port {}: {error}", port.unwrap_or(USUAL_PORT)))
                .fix("choose another with --port, or 0 for any that is free")
        };
        let listener = port.map_or_else(|| listen(USUAL_PORT).or_else(|_| listen(0)), listen);
        let listener = listener.map_err(|error| failed(&error))?;
        let address = listener.local_addr().map_err(|error| failed(&error))?;
        let http = tiny_http::Server::from_listener(listener, None).map_err(|e| failed(&e))?;
        Ok(Self { http, address, token: format!("{:032x}", rand::random::<u128>()) })
    }

    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.address, self.token)
    }

    /// Answers requests until the process ends.
    pub fn serve(&self, explorer: &Explorer) {
        std::thread::scope(|scope| {
            for _ in 0..WORKERS {
                scope.spawn(|| {
                    self.http.incoming_requests().for_each(|r| respond(r, &self.token, explorer))
                });
            }
        });
    }
}

fn respond(request: Request, token: &str, explorer: &Explorer) {
    if request.body_length().is_some_and(|length| length > LONGEST_BODY) {
        // tiny_http allocates the whole stated length when a request is answered or dropped.
        return std::mem::forget(request);
    }
    let Reply { status, media_type, body } = refusal(&request).unwrap_or_else(|| {
        let Some(url) = after_token(request.url(), token) else {
            return Reply::refusal(403, "open the whole address that `acasxu explore` printed");
        };
        route(url, explorer).unwrap_or_else(|e| Reply::refusal(400, e.to_string()))
    });
    let mut response =
        Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
    let headers = POLICIES.into_iter().chain([("Content-Type", media_type)]);
    for header in headers.flat_map(|(name, value)| Header::from_bytes(name, value)) {
        response.add_header(header);
    }
    // A browser that has moved on no longer listens.
    let _ = request.respond(response);
}

/// The rest of `url`, if it begins with the token. Comparing hashes keeps the time from telling it.
fn after_token<'a>(url: &'a str, token: &str) -> Option<&'a str> {
    let url = url.strip_prefix('/')?;
    let (given, rest) = url.split_at(url.find('/')?);
    (files::sha256(given) == files::sha256(token)).then_some(rest)
}

fn refusal(request: &Request) -> Option<Reply> {
    let mut hosts = request.headers().iter().filter(|header| header.field.equiv("Host"));
    if !matches!((hosts.next(), hosts.next()), (Some(host), None) if is_loopback(host.value.as_str()))
    {
        return Some(Reply::refusal(403, "the explorer answers only to localhost and 127.0.0.1"));
    }
    if !matches!(request.method(), Method::Get | Method::Head) {
        return Some(Reply::refusal(405, "the explorer only answers GET"));
    }
    (request.url().len() > LONGEST_ADDRESS).then(|| Reply::refusal(414, "the address is too long"))
}

/// Any other name could be a web site's, pointed at loopback to read the results.
/// The port is free to differ, as it does through an SSH tunnel.
fn is_loopback(host: &str) -> bool {
    let with_port = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let name = with_port.map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|ours| ours.eq_ignore_ascii_case(name))
}

fn route(url: &str, explorer: &Explorer) -> Result<Reply> {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    Ok(match path {
        "/" => Reply::found("text/html; charset=utf-8", page::render(explorer)?),
        "/explore.js" => Reply::found("text/javascript; charset=utf-8", page::SCRIPT),
        "/explore.css" => Reply::found("text/css; charset=utf-8", page::STYLE),
        "/view" => Reply::json(&State::of_what_fits(explorer, query)?)?,
        "/costs" => Reply::json(&explorer.reading(query)?)?,
        _ => picture(path, query, explorer)?
            .unwrap_or_else(|| Reply::refusal(404, "there is no such page")),
    })
}

/// The reply to a path such as `/map.svg`.
fn picture(path: &str, query: &str, explorer: &Explorer) -> Result<Option<Reply>> {
    let file = path.strip_prefix('/').and_then(|file| file.split_once('.'));
    let Some((name, format @ ("svg" | "png" | "pdf"))) = file else { return Ok(None) };
    let Some(picture) = explorer.picture(name, query)? else { return Ok(None) };
    Ok(Some(match format {
        "png" => Reply::found("image/png", picture.png()?),
        "pdf" => Reply::found("application/pdf", picture.pdf()?),
        _ => Reply::found("image/svg+xml", picture.svg()),
    }))
}
