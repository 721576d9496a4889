//! The agent's reply as plain text, in which nothing is escaped.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use testkit::list;

pub const FORM: &str = r#"A reply is text for the user, followed by any number of tool calls. One with no call ends your turn, and the user speaks next. Write a call like this, with its tags at the start of a line:

<call tool="edit">
<arg name="path">src/a.js</arg>
<arg name="edits.0.oldText">if (a < b) say("no");</arg>
<arg name="edits.0.newText">
if (a < b) {
  say("yes");
}</arg>
</call>

A value is taken exactly as it stands, so escape nothing; only a line break straight after its opening tag is dropped. Name the parts of a list or an object with dots, as above."#;

const CALL: &str = "<call tool=\"";
const ARG: &str = "<arg name=\"";
const ARG_END: &str = "</arg>";
const CALL_END: &str = "</call>";

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub text: String,
    /// Each tool with its arguments.
    pub calls: Vec<(String, Value)>,
}

impl Answer {
    /// `tools` are those of the request, whose schemas say which values are not text.
    pub fn read(reply: &str, tools: &Value) -> Result<Self> {
        let starts_line =
            |&(at, _): &(usize, &str)| reply[..at].trim_end_matches(' ').chars().last().is_none_or(|it| it == '\n');
        let (text, mut rest) =
            reply.split_at(reply.match_indices(CALL).find(starts_line).map_or(reply.len(), |it| it.0));
        // Else a call that is written wrongly would end the turn in silence.
        let is_stray = text.contains(ARG) || text.contains(CALL_END);
        ensure!(!is_stray, "a call must start on a line of its own, with {CALL}NAME\">");
        let mut calls = Vec::new();
        while !rest.is_empty() {
            calls.push(call(&mut rest, tools).with_context(|| format!("call {}", calls.len() + 1))?);
        }
        ensure!(!calls.is_empty() || !text.trim().is_empty(), "the reply is empty");
        Ok(Self { text: text.trim().to_owned(), calls })
    }
}

fn call(rest: &mut &str, tools: &Value) -> Result<(String, Value)> {
    let name = tag(rest, CALL).context("only another call may follow a call; put your text before the first")?;
    let tool = list(tools).iter().map(|tool| &tool["function"]).find(|tool| tool["name"] == name);
    let schema = &tool.with_context(|| format!("the request offers no tool `{name}`"))?["parameters"];
    let mut arguments = json!({});
    loop {
        if let Some(after) = rest.trim_start().strip_prefix(CALL_END) {
            *rest = after.trim_start();
            return Ok((name.to_owned(), arguments));
        }
        let path = tag(rest, ARG).with_context(|| format!("expected {ARG}NAME\"> or {CALL_END}"))?;
        let ends_value = |&(at, _): &(usize, &str)| {
            let after = rest[at + ARG_END.len()..].trim_start();
            after.is_empty() || [ARG, CALL, CALL_END].iter().any(|next| after.starts_with(next))
        };
        let end = rest.match_indices(ARG_END).find(ends_value).map(|it| it.0);
        let (value, after) = rest.split_at(end.with_context(|| format!("`{path}` is not closed with {ARG_END}"))?);
        let is_run_on = value.contains(&format!("\n{ARG}"));
        ensure!(!is_run_on, "`{path}` is not closed with {ARG_END} before the next argument");
        set(&mut arguments, schema, path, value.strip_prefix('\n').unwrap_or(value))
            .with_context(|| format!("`{path}`"))?;
        *rest = &after[ARG_END.len()..];
    }
}

/// Takes an opening tag, and gives the name in it.
fn tag<'a>(rest: &mut &'a str, start: &str) -> Option<&'a str> {
    let (name, after) = rest.trim_start().strip_prefix(start)?.split_once("\">")?;
    *rest = after;
    Some(name)
}

fn set(mut place: &mut Value, mut schema: &Value, path: &str, text: &str) -> Result<()> {
    for key in path.split('.') {
        if place.is_null() {
            *place = if schema["type"] == "array" { json!([]) } else { json!({}) };
        }
        (place, schema) = match (place, key.parse::<usize>()) {
            (Value::Array(items), Ok(index)) if index <= items.len() => {
                items.resize(items.len().max(index + 1), Value::Null);
                (&mut items[index], &schema["items"])
            }
            (Value::Array(_), _) => bail!("the items of a list are numbered in order, from 0"),
            (Value::Object(fields), _) if schema["properties"].get(key).is_some() => {
                (fields.entry(key).or_insert(Value::Null), &schema["properties"][key])
            }
            _ => bail!("the tool has no such parameter"),
        };
    }
    ensure!(place.is_null(), "it is given twice");
    let types = [&schema["type"], &schema["anyOf"][0]["type"]].into_iter().chain(list(&schema["type"]));
    let kind = types.filter_map(Value::as_str).find(|kind| *kind != "null").unwrap_or("string");
    *place = match kind {
        "string" => text.into(),
        _ => text.parse().with_context(|| format!("it must be of the type {kind}, as JSON"))?,
    };
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tools() -> Value {
        let text = json!({"type": "string"});
        let edits =
            json!({"type": "array", "items": {"type": "object", "properties": {"oldText": text, "newText": text}}});
        let properties = json!({"path": text, "limit": {"type": "number"}, "edits": edits});
        json!([{"function": {"name": "edit", "parameters": {"properties": properties}}}])
    }

    #[test]
    fn a_call_reads_back_as_the_request_shows_it() {
        let edits =
            json!([{"oldText": "\n  \"a\\n\" </arg> <b>\n", "newText": ""}, {"oldText": "7", "newText": " x "}]);
        let arguments = json!({"path": "a.js", "limit": 3, "edits": edits});
        let call = json!({"id": "1", "function": {"name": "edit", "arguments": arguments.to_string()}});
        let body = json!({"messages": [{"role": "assistant", "content": "Two edits.", "tool_calls": [call, call]}]});
        let shown = desk::prompt::parts(&body).concat();
        let answer = Answer::read(shown.split_once('\n').unwrap().1, &tools()).unwrap();
        assert_eq!(answer, Answer { text: "Two edits.".into(), calls: vec![("edit".into(), arguments); 2] });
    }

    #[test]
    fn a_malformed_reply_is_refused_with_its_cause() {
        let check = |reply: &str, cause: &str| {
            testkit::assert_has(&format!("{:#}", Answer::read(reply, &tools()).unwrap_err()), &[cause]);
        };
        let call = |arguments: &str| format!("<call tool=\"edit\">\n{arguments}\n</call>");
        check(" \n", "empty");
        check("<call name=\"edit\">\n</call>", "must start on a line of its own");
        check("<call tool=\"ls\">\n</call>", "no tool `ls`");
        check("<call tool=\"edit\">\n<arg name=\"path\">a</arg>", "or </call>");
        check(&(call("") + "\nDone."), "put your text before");
        check(&call("<arg name=\"path\">a"), "`path` is not closed");
        check(&call("<arg name=\"path\">a\n<arg name=\"limit\">1</arg>"), "`path` is not closed");
        check(&call("<arg name=\"limit\">many</arg>"), "type number");
        check(&call("<arg name=\"file\">a</arg>"), "no such parameter");
        check(&call("<arg name=\"edits.1.oldText\">a</arg>"), "from 0");
    }
}
