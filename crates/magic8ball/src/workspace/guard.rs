//! Which paths may be read: by their names, and then by what is on disk.

use std::io::{self, ErrorKind};
use std::rc::Rc;

use pi_common::host::{Pi, Tree};
use pi_common::settings::{FileKind, FileSystem};

use super::output::{Code, Refusal};
use crate::fault::require;

const MOST_CHARS: usize = 512;
const DENIED: Refusal = Refusal(
    Code::PathDenied,
    "Give a relative path inside the project. Links, hidden and credential files are closed.",
);

/// The only hidden names that are open.
const PUBLIC: [&str; 5] = [".github", ".gitignore", ".gitattributes", ".gitlab-ci.yml", ".editorconfig"];
/// How the names of SSH keys start.
const CLOSED_STARTS: [&str; 4] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
/// `secrets.py` and `secrets.h` hold values, not logic. Windows takes the others for devices.
const CLOSED_STEMS: [&str; 5] = ["secrets", "con", "nul", "conin$", "conout$"];
const CLOSED_EXTENSIONS: [&str; 12] =
    ["pem", "key", "p12", "pfx", "p8", "ppk", "keystore", "jks", "kdbx", "env", "tfstate", "tfvars"];
/// Under these names only source code is open: `auth.rs` and `auth/mod.rs`, but not `auth.json` or `tokens/db`.
const SENSITIVE_STEMS: [&str; 4] = ["auth", "credentials", "token", "tokens"];
/// With one of these in its own name, as in `client_secret_1.json`, a file is open only as source code or Markdown.
const SENSITIVE_WORDS: [&str; 6] = ["secret", "secrets", "credentials", "kubeconfig", "htpasswd", "netrc"];
const SOURCE_EXTENSIONS: [&str; 30] = [
    "rs", "ts", "tsx", "js", "jsx", "mjs", "cjs", "py", "go", "java", "kt", "scala", "swift", "c", "h", "cc", "cpp",
    "hpp", "cs", "rb", "php", "ex", "hs", "ml", "lua", "dart", "zig", "vue", "svelte", "css",
];

/// The project's folder, with every link in its own path resolved.
pub struct Root {
    pub tree: Rc<dyn Tree>,
    files: Rc<dyn FileSystem>,
    real: String,
}

/// Something that has passed the guard.
pub struct Place {
    /// Relative, with slashes. Empty for the root.
    pub path: String,
    pub kind: FileKind,
}

/// Without the `./` and the last slash that people and models write. The root is `.`.
pub fn tidy(path: &str) -> &str {
    let mut path = path.trim_end_matches('/');
    while let Some(rest) = path.strip_prefix("./") {
        path = rest;
    }
    path
}

pub fn allows_file(path: &str) -> bool {
    allows_folder(path) && (is_among(extension(path), &SOURCE_EXTENSIONS) || !may_hold_credentials(path))
}

fn may_hold_credentials(path: &str) -> bool {
    let name = last_name(path);
    let has_word = name.split(['.', '-', '_', ' ']).any(|word| is_among(word, &SENSITIVE_WORDS));
    // Copies, such as `server.key.old` and `prod.env.local`, keep the extension in the middle.
    let is_copy = name.split('.').skip(1).any(|extension| is_among(extension, &CLOSED_EXTENSIONS));
    path.split('/').any(|name| is_among(stem(name), &SENSITIVE_STEMS))
        || (has_word || is_copy) && !is_among(extension(name), &["md"])
}

fn allows_folder(path: &str) -> bool {
    path.chars().count() <= MOST_CHARS && path.split('/').all(allows_name)
}

fn allows_name(name: &str) -> bool {
    // Windows reads a colon as a drive or a stream, and drops a last dot or space.
    let is_plain = !name.is_empty()
        && !name.contains(|c: char| c == '\\' || c == ':' || c.is_control())
        && !name.ends_with(['.', ' ']);
    let is_closed = name.starts_with('.') && !PUBLIC.contains(&name)
        || name.eq_ignore_ascii_case("node_modules")
        || CLOSED_STARTS.iter().any(|start| name.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start)))
        || is_among(stem(name), &CLOSED_STEMS)
        || is_among(extension(name), &CLOSED_EXTENSIONS);
    is_plain && !is_closed
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn stem(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// An editor's backup ends in a tilde.
fn is_among(word: &str, words: &[&str]) -> bool {
    let word = word.strip_suffix('~').unwrap_or(word);
    words.iter().any(|other| word.eq_ignore_ascii_case(other))
}

impl Place {
    pub fn name(&self) -> &str {
        last_name(&self.path)
    }

    fn is_allowed(&self) -> bool {
        match self.kind {
            FileKind::File => allows_file(&self.path),
            FileKind::Folder => allows_folder(&self.path),
            FileKind::Symlink | FileKind::Other => false,
        }
    }
}

impl Root {
    pub fn new(pi: &dyn Pi, cwd: &str) -> Result<Self, Refusal> {
        let real = pi.files().resolve(cwd)?.trim_end_matches(['/', '\\']).into();
        Ok(Self { tree: pi.tree(), files: pi.files(), real })
    }

    pub fn find(&self, path: &str) -> Result<Place, Refusal> {
        let path = tidy(path);
        if path == "." {
            return Ok(Place { path: String::new(), kind: FileKind::Folder });
        }
        require(allows_folder(path), DENIED)?;
        let mut kind = FileKind::Folder;
        for end in path.match_indices('/').map(|(at, _)| at).chain([path.len()]) {
            require(kind == FileKind::Folder, Refusal(Code::WrongType, "A part of the path is not a folder."))?;
            let found = self.files.inspect(&self.absolute(&path[..end]))?;
            kind = found.ok_or(io::Error::from(ErrorKind::NotFound))?.kind;
            require(kind != FileKind::Symlink, DENIED)?;
        }
        require(kind != FileKind::Other, Refusal(Code::WrongType, "It is neither a regular file nor a folder."))?;
        // A file system may know one file by several spellings. The guard and the user's hooks judge only its own.
        let real = self.files.resolve(&self.absolute(path))?;
        let inside = real.strip_prefix(&self.real).and_then(|rest| rest.strip_prefix(['/', '\\'])).ok_or(DENIED)?;
        require(inside.replace('\\', "/") == path, Refusal(Code::PathDenied, "Spell the path as a listing does."))?;
        Some(Place { path: path.into(), kind }).filter(Place::is_allowed).ok_or(DENIED)
    }

    /// What is allowed in a folder, sorted.
    pub fn children(&self, folder: &str) -> io::Result<Vec<Place>> {
        let place = |(name, kind)| Place { path: child(folder, name), kind };
        let mut children: Vec<_> =
            self.tree.list(&self.absolute(folder))?.into_iter().map(place).filter(Place::is_allowed).collect();
        children.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(children)
    }

    /// The names of the folders from the top of its Git repository down to the root, if it is in one.
    pub fn way_from_repository(&self) -> Option<Vec<&str>> {
        let mut names: Vec<_> = self.real.split(['/', '\\']).collect();
        let git = |up| self.files.inspect(&self.absolute(&format!("{}.git", "../".repeat(up))));
        let up = (0..names.len()).find(|&up| matches!(git(up), Ok(Some(_))))?;
        Some(names.split_off(names.len() - up))
    }

    pub fn read(&self, path: &str, most: usize) -> io::Result<Vec<u8>> {
        self.files.read(&self.absolute(path), 0, most)
    }

    pub fn absolute(&self, path: &str) -> String {
        [&self.real, "/", path].concat()
    }
}

fn child(folder: &str, name: String) -> String {
    if folder.is_empty() { name } else { [folder, "/", &name].concat() }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPEN: [&str; 6] = ["src", "a b", "é", "docs.v2", "author", "key"];
    const CLOSED: [&str; 20] = [
        "..",
        ".",
        "",
        ".env",
        ".git",
        "node_modules",
        "id_rsa",
        "id_ed25519.pub",
        "id_rsa_work",
        "secrets.py",
        "a.pem",
        "a.pem~",
        "prod.tfvars",
        "prod.env",
        "c:",
        "a\\b",
        "a\0",
        "a.key.",
        "a.key ",
        "nul.txt",
    ];

    /// A name among open ones, in any letter case.
    fn somewhere(random: &mut fastrand::Rng, name: &str) -> String {
        let mut names: Vec<String> = (0..random.usize(..4)).map(|_| random.choice(OPEN).unwrap().into()).collect();
        let name = name.chars().map(|c| if random.bool() { c.to_ascii_uppercase() } else { c }).collect();
        names.insert(random.usize(..=names.len()), name);
        names.join("/")
    }

    #[test]
    fn one_closed_name_closes_a_path_wherever_it_stands_and_in_any_case() {
        let mut random = fastrand::Rng::with_seed(1);
        for name in CLOSED.repeat(200) {
            let path = somewhere(&mut random, name);
            assert!(!allows_folder(&path) && !allows_file(&format!("{path}/main.rs")), "{path:?}");
        }
    }

    #[test]
    fn under_a_sensitive_name_only_source_code_is_open() {
        let mut random = fastrand::Rng::with_seed(2);
        for name in SENSITIVE_STEMS.repeat(200) {
            let path = somewhere(&mut random, name);
            assert!(allows_file(&format!("{path}.rs")) && allows_file(&format!("{path}/mod.ts")), "{path}");
            assert!(["", ".json", ".rs.bak", "/db"].iter().all(|end| !allows_file(&format!("{path}{end}"))), "{path}");
        }
    }

    #[test]
    fn credential_files_are_closed_under_their_usual_names_and_their_neighbours_are_open() {
        let closed = "server.key.old prod.env.local terraform.tfstate.backup client_secret_1.json db-secrets.yaml \
                      aws_credentials token.json kubeconfig _netrc";
        let open = "config.env.ts secret_store.rs managing-secrets.md secret-store/Cargo.toml keys.json secretary.txt";
        for (paths, is_open) in [(closed, false), (open, true)] {
            for path in paths.split(' ').flat_map(|path| [path.into(), format!("A/{}", path.to_uppercase())]) {
                assert_eq!(allows_file(&path), is_open, "{path}");
            }
        }
    }

    #[test]
    fn no_allowed_path_can_leave_the_root() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..50_000 {
            let typed: String =
                (0..random.usize(..8)).map(|_| random.choice(b"./\\:a ").map(|&c| c as char).unwrap()).collect();
            let is_plain = |part| matches!(part, std::path::Component::Normal(_));
            let path = tidy(&typed);
            let stays = std::path::Path::new(path).components().all(is_plain) && !path.contains(['\\', ':']);
            assert!(stays || !allows_folder(path), "{typed:?}");
        }
    }
}
