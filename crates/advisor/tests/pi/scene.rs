//! What several tests share.

use testkit::{Model, Pi, Reply, Request, Setup, Value, json};

pub const FILE: &str = "advisor.json";
pub const SAGE: &str = "wise/sage";

pub fn sage() -> Value {
    json!({"provider": "wise", "model": "sage"})
}

pub fn installed() -> Setup {
    Pi::with(&["advisor"]).model(Model::new(SAGE).reasoning().prices(10.0, 50.0)).script(advising(numbered))
}

pub fn configured() -> Setup {
    installed().agent_file(FILE, json!({"model": sage()}))
}

pub fn numbered(request: &Request) -> Reply {
    Reply::text(format!("Advice {}.", request.index))
}

/// The agent makes the call that its prompt spells out as JSON, and the advisor answers as `advisor` does.
pub fn advising(mut advisor: impl FnMut(&Request) -> Reply + Send) -> impl FnMut(&Request) -> Reply + Send {
    move |request| if request.model.starts_with("mock/") { Reply::as_prompted(request) } else { advisor(request) }
}

pub fn start(pi: &Pi, message: &str) -> String {
    let advice = pi.call_tool("advisor", json!({"message": message}));
    advice["session"].as_str().unwrap_or_else(|| panic!("{advice}")).into()
}

pub fn go_on(pi: &Pi, session: &str, message: &str) -> Value {
    pi.call_tool("advisor", json!({"session": session, "message": message}))
}

pub fn sessions(pi: &Pi) -> Vec<Value> {
    pi.call_tool("advisor_sessions", json!({}))["sessions"].as_array().unwrap().clone()
}

/// The texts of the advisor's last request.
pub fn last_sent(pi: &Pi) -> Vec<String> {
    pi.provider.requests_to(SAGE).pop().unwrap().messages.iter().map(|message| message.text.clone()).collect()
}
