//! `pin`, `pins` and `unpin`.

use checkpoint::stored::{Pin, Record};
use pi_common::text::{label, shorten};

use super::command::{Answer, Command};
use crate::notes::budget;

pub async fn pin(command: Command<'_>, text: &str) -> Answer {
    let ((_, measured), session) = (command.measure_for("pin").await?, &command.state.session);
    let pins = session.branch().history.pins();
    if pins.iter().any(|pin| pin.text == text) {
        return Ok(Some("That text is already pinned.".into()));
    }
    checkpoint::check_pin(&session.branch().history, text, budget(&measured))
        .map_err(|fault| format!("Not pinned: {fault}. Shorten it, or remove another pin."))?;
    session.append(Record::Pin { text: text.into() }.into())?;
    Ok(Some(format!("Pinned as number {}. Every later checkpoint carries it unchanged.", pins.len() + 1)))
}

pub async fn list(command: Command<'_>) -> Answer {
    let lines = numbered(&in_force(command).await);
    Ok(Some(if lines.is_empty() {
        "No pins. /compaction-model pin <text> makes one.".into()
    } else {
        lines.join("\n")
    }))
}

pub async fn unpin(command: Command<'_>, which: Option<&str>) -> Answer {
    let pins = in_force(command).await;
    let chosen = match which {
        _ if pins.is_empty() => return Err("There are no pins.".into()),
        Some(all) if all.eq_ignore_ascii_case("all") => 0..pins.len(),
        Some(number) => match number.parse() {
            Ok(number @ 1..) if number <= pins.len() => number - 1..number,
            _ => return Err(format!("Give a pin's number, from 1 to {}, or `all`.", pins.len())),
        },
        None if pins.len() == 1 => 0..1,
        None if !command.has_ui() => return Err("Say which: /compaction-model unpin <number|all>.".into()),
        None => match command.ctx.select("Remove which pin?", &numbered(&pins)).await {
            Some(index) => index..index + 1,
            None => return Ok(None),
        },
    };
    let left = pins.len() - chosen.len();
    pins[chosen]
        .iter()
        .try_for_each(|pin| command.state.session.append(Record::Unpin { id: pin.id.clone() }.into()))?;
    Ok(Some(format!("Unpinned from the next checkpoint on. Pins left: {left}.")))
}

async fn in_force(command: Command<'_>) -> Vec<Pin> {
    command.state.session.sync(command.ctx).await.history.pins()
}

fn numbered(pins: &[Pin]) -> Vec<String> {
    pins.iter().zip(1..).map(|(pin, number)| format!("{number}. {}", shorten(&label(&pin.text), 200))).collect()
}
