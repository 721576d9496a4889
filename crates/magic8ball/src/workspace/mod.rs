//! The three tools that read the project. They are registered with Pi, so that the user's hooks see each call.

pub mod guard;
mod ignore;
mod lines;
mod output;
mod request;
mod search;

use pi_common::host::{Pi, Signal};
use pi_common::settings::FileKind;
use pi_common::tool::{declaration, definition, envelope};
use serde_json::{Value, json};

use self::guard::{Place, Root};
pub use self::output::{Code, Output, Range};
use self::output::{Page, Refusal};
use self::request::{List, Read, Search};
pub use self::request::{Request, TOOLS};
use crate::fault::require;

const MOST_FILE_BYTES: usize = 16 << 20;
const ABOUT: [&str; 3] = [
    "Read a text file of the project as numbered lines.",
    "Find the lines that hold a literal text, in a file or in all of a folder that git does not ignore.",
    "List a folder of the project. The names of folders end in a slash.",
];

/// The tools as Pi defines them.
pub fn definitions() -> [Value; 3] {
    let definers = [definition::<Read, Output>, definition::<Search, Output>, definition::<List, Output>];
    std::array::from_fn(|at| {
        let mut tool = definers[at](TOOLS[at], TOOLS[at], ABOUT[at], [true, true, false]);
        (tool["exposure"], tool["namespace"]) = ("codemode".into(), json!({"name": "magic8ball-evidence"}));
        tool
    })
}

/// The tools as the builder is offered them.
pub fn offered() -> [Value; 3] {
    let declarers = [declaration::<Read>, declaration::<Search>, declaration::<List>];
    std::array::from_fn(|at| declarers[at](TOOLS[at], ABOUT[at]))
}

/// Pi's tool result.
pub async fn run(pi: &dyn Pi, tool: &str, arguments: &Value, cwd: &str, signal: Option<&dyn Signal>) -> Value {
    let output = answer(pi, tool, arguments, cwd, signal).await.unwrap_or_else(Output::from);
    envelope(&json!(output), output.is_refusal())
}

async fn answer(
    pi: &dyn Pi,
    tool: &str,
    arguments: &Value,
    cwd: &str,
    signal: Option<&dyn Signal>,
) -> Result<Output, Refusal> {
    let request = Request::read(tool, arguments)?;
    let root = Root::new(pi, cwd)?;
    let place = root.find(request.path())?;
    match (request, place.kind) {
        (Request::Read(read), FileKind::File) => lines::read(&text(&root, &place)?, &read),
        (Request::Search(search), FileKind::File) => lines::search(&text(&root, &place)?, &search),
        (Request::Search(search), FileKind::Folder) => {
            search::folder(pi, &root, &place.path, &search.text, signal).await
        }
        (Request::List(_), FileKind::Folder) => list(&root, &place),
        _ => Err(Refusal(Code::WrongType, "Only a regular file can be read, and only a folder listed.")),
    }
}

fn text(root: &Root, file: &Place) -> Result<String, Refusal> {
    let bytes = root.read(&file.path, MOST_FILE_BYTES + 1)?;
    require(bytes.len() <= MOST_FILE_BYTES, Refusal(Code::IoFailed, "The file is larger than 16 MiB."))?;
    let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
    text.map(lines::masked).ok_or(Refusal(Code::InvalidText, "The file is not UTF-8 text."))
}

fn list(root: &Root, folder: &Place) -> Result<Output, Refusal> {
    let mut page = Page::default();
    let line = |it: &Place| format!("{}{}", it.name(), if it.kind == FileKind::Folder { "/" } else { "" });
    let is_whole = root.children(&folder.path)?.iter().all(|child| page.add(&line(child)));
    Ok(page.output(!is_whole, None))
}
