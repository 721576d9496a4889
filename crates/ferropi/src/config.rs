//! `ferropi config`.

use std::rc::Rc;

use anyhow::{Context, Result, anyhow};
use compaction_model::parse_change;
use compaction_model::settings::{self, Settings};
use pi_common::settings::NativeFiles;
use serde_json::json;

use crate::find::agent_folder;
use crate::output::Output;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ferropi config method verified\n  ferropi config model openai gpt-5-mini\n  \
    ferropi config compactAt 120k\n  ferropi config reset")]
pub struct Args {
    /// A change, in the words of /compaction-model; without one, the settings are shown
    #[arg(value_name = "SETTING")]
    words: Vec<String>,
}

pub fn run(args: &Args) -> Result<Output> {
    let folder = agent_folder()?;
    let file =
        settings::file(Rc::new(NativeFiles), folder.to_str().context("Pi's folder has a name that is not UTF-8")?);
    let (settings, state) = match &*args.words.join(" ") {
        "" | "show" => (file.load::<Settings>()?, "Settings in"),
        words => {
            let change = parse_change("ferropi config", words).map_err(|usage| anyhow!(usage))?;
            // Only a running Pi knows its models. It checks them before it sends anything.
            (Some(change.save(&file, &|_, _| Ok(()))?), "Saved to")
        }
    };
    let json = json!({"path": file.path(), "settings": settings});
    let text = match settings {
        Some(_) => format!("{state} {}\n{:#}", file.path(), json["settings"]),
        None => format!("There is no {}\nTo start: ferropi config method verified", file.path()),
    };
    Ok(Output { text, json, code: 0 })
}
