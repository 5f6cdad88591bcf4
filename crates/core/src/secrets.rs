//! Keeping the passwords in web addresses out of messages and results.

/// What stands in an address in place of its user and password.
pub const HIDDEN: &str = "***";

/// `text`, with the credentials of each address in it hidden. The user's name goes too, as it may
/// be a token.
pub fn without_passwords(text: &str) -> String {
    let mut parts = text.split("://");
    let mut hidden = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        hidden += "://";
        match credentials_end(part) {
            Some(end) => hidden.extend([HIDDEN, &part[end..]]),
            None => hidden += part,
        }
    }
    hidden
}

/// Where the `@` is that ends the credentials, in the text that follows a `://`.
fn credentials_end(text: &str) -> Option<usize> {
    let line = text.split(['\n', '"']).next()?;
    let authority = line.split(['/', ' ']).next()?;
    authority.rfind('@').or_else(|| {
        // What follows a colon is a port, or else a password that has a slash or a space in it.
        let (_, port) = authority.rsplit(']').next()?.split_once(':')?;
        let port = port.trim_end_matches([':', ',', '\'', '`', '\\', ')']);
        port.parse::<u16>().is_err().then(|| line.rfind('@'))?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_hidden_and_the_rest_is_kept() {
        for (text, hidden) in [
            ("https://me:secret@host/a", "https://***@host/a"),
            ("https://token@host", "https://***@host"),
            ("https://me:p@ss@host/a@1", "https://***@host/a@1"),
            ("https://me:a/b c@host/a", "https://***@host/a"),
            ("[http://a:80,http://me:x@b]", "[http://a:80,http://***@b]"),
        ] {
            assert_eq!(without_passwords(text), hidden);
        }
        for text in ["https://host:8080/repo@v1", "http://[::1]:80/a@b", "http://a:80: ask me@b"] {
            assert_eq!(without_passwords(text), text);
        }
    }
}
