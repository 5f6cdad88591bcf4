//! Which modules each module of a crate uses, read from its tokens.

use std::collections::BTreeMap;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The names from the crate's root to a module, or a path as it is written.
pub type Names = Vec<String>;

#[derive(Default)]
struct Module {
    /// Every path in it, whether in a `use`, in code or among a macro's arguments.
    paths: Vec<Names>,
    /// The name that each `use` brings in, which is `*` for a glob, and its path.
    bindings: Vec<(String, Names)>,
}

/// A crate without its tests.
#[derive(Default)]
pub struct Crate(BTreeMap<Names, Module>);

impl Crate {
    /// `source` gives the text of a module that has a file of its own.
    pub fn read(source: &dyn Fn(&[String]) -> String) -> Self {
        let mut read = Self::default();
        read.scan(&[], source(&[]).parse().unwrap(), source);
        read
    }

    /// Each module, with each module that defines something that it names.
    pub fn imports(&self) -> impl Iterator<Item = (&Names, Names)> {
        self.0.iter().flat_map(|(name, module)| {
            let targets = module.paths.iter().flat_map(|path| self.resolve(name, path, 0));
            targets.map(move |target| (name, target))
        })
    }

    fn scan(&mut self, name: &[String], code: TokenStream, source: &dyn Fn(&[String]) -> String) {
        self.0.entry(name.to_vec()).or_default();
        let tokens: Vec<TokenTree> = code.into_iter().collect();
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            let end = |is_end: &dyn Fn(&TokenTree) -> bool| after.iter().position(is_end);
            let skipped = match (first, after) {
                (_, [TokenTree::Group(attribute), ..])
                    if is(first, "#")
                        && attribute.stream().to_string().replace(' ', "") == "cfg(test)" =>
                {
                    end(&|token| is(token, ";") || braced(token).is_some()).map_or(0, |at| at + 1)
                }
                // `pub(in path)` imports nothing.
                (_, [TokenTree::Group(_), ..]) if is(first, "pub") => 1,
                (_, [child, body, ..]) if is(first, "mod") => {
                    let child = [name, &[child.to_string()]].concat();
                    let code = braced(body).unwrap_or_else(|| source(&child).parse().unwrap());
                    self.scan(&child, code, source);
                    2
                }
                (_, [next, ..]) if is(first, "use") && !is(next, "<") => {
                    let length = end(&|token| is(token, ";")).unwrap();
                    self.0.get_mut(name).unwrap().add_use(Vec::new(), &after[..length]);
                    length
                }
                (TokenTree::Ident(_), _) => {
                    let more = after.chunks_exact(3).take_while(|next| {
                        is(&next[0], ":")
                            && is(&next[1], ":")
                            && matches!(next[2], TokenTree::Ident(_))
                    });
                    let path: Names = [first]
                        .into_iter()
                        .chain(more.map(|next| &next[2]))
                        .map(ToString::to_string)
                        .collect();
                    let length = 3 * (path.len() - 1);
                    self.0.get_mut(name).unwrap().paths.extend((length > 0).then_some(path));
                    length
                }
                (TokenTree::Group(group), _) => {
                    self.scan(name, group.stream(), source);
                    0
                }
                _ => 0,
            };
            rest = &after[skipped..];
        }
    }

    /// The modules where `path`, read in module `at`, may be defined. Re-exports are followed.
    fn resolve(&self, at: &[String], path: &[String], depth: usize) -> Vec<Names> {
        let [first, rest @ ..] = path else { return vec![at.to_vec()] };
        let child = [at, std::slice::from_ref(first)].concat();
        let bindings = &self.0[at].bindings;
        let through = |bound: &[String], rest: &[String]| {
            // Globs can lead round and round.
            if depth > 8 {
                Vec::new()
            } else {
                self.resolve(at, &[bound, rest].concat(), depth + 1)
            }
        };
        match first.as_str() {
            "crate" => self.resolve(&[], rest, depth),
            "super" => self.resolve(&at[..at.len() - 1], rest, depth),
            "self" => self.resolve(at, rest, depth),
            "*" => bindings
                .iter()
                .flat_map(|(_, bound)| through(bound, &[]))
                .chain([at.to_vec()])
                .collect(),
            _ if self.0.contains_key(&child) && !rest.is_empty() => {
                self.resolve(&child, rest, depth)
            }
            _ => match bindings.iter().find(|(name, _)| name == first) {
                Some((_, bound)) => through(bound, rest),
                None if self.0.contains_key(&child) => vec![child],
                None => {
                    let globs = bindings.iter().filter(|(name, _)| name == "*");
                    let modules = globs.flat_map(|(_, glob)| through(&glob[..glob.len() - 1], &[]));
                    modules.chain([at.to_vec()]).collect()
                }
            },
        }
    }
}

impl Module {
    fn add_use(&mut self, mut path: Names, tree: &[TokenTree]) {
        let mut parts = tree.split(|token| is(token, "as"));
        for token in parts.next().unwrap().iter().filter(|token| !is(token, ":")) {
            if let Some(list) = braced(token) {
                let list: Vec<TokenTree> = list.into_iter().collect();
                let branches = list.split(|token| is(token, ",")).filter(|each| !each.is_empty());
                return branches.for_each(|branch| self.add_use(path.clone(), branch));
            }
            path.extend((path.is_empty() || !is(token, "self")).then(|| token.to_string()));
        }
        let name = parts.next().map_or(path[path.len() - 1].clone(), |alias| alias[0].to_string());
        self.bindings.push((name, path.clone()));
        self.paths.push(path);
    }
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(sign) => text.starts_with(sign.as_char()),
        _ => false,
    }
}

fn braced(token: &TokenTree) -> Option<TokenStream> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group.stream()),
        _ => None,
    }
}
