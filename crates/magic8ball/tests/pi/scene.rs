//! What several tests share.

use testkit::{Model, Pi, Reply, Request, Setup, Value, json};

pub const FILE: &str = "magic8ball.json";
pub const SCOUT: &str = "wise/scout";
pub const JUDGE: &str = "fair/judge";

pub fn settings() -> Value {
    json!({"builder": {"provider": "wise", "model": "scout"}, "classifier": {"provider": "fair", "model": "judge"}})
}

pub fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

pub fn installed() -> Setup {
    Pi::with(&["magic8ball"])
        .model(Model::new(SCOUT).reasoning().prices(10.0, 50.0))
        .model(Model::classifier(JUDGE))
        .project_file("src/auth.rs", "// One process writes.\nconst USERS: u32 = 40;\n")
        .script(playing(vec![read("src/auth.rs"), brief("e1")], steady))
}

pub fn configured() -> Setup {
    installed().agent_file(FILE, settings())
}

pub fn question() -> Value {
    json!({"question": "Which store?", "responses": {"sqlite": "One file", "postgres": "A server"}})
}

pub fn ask(pi: &Pi) -> Value {
    pi.call_tool("magic8ball", question())
}

/// The builder gives these replies in each call and then stops.
pub fn playing(replies: Vec<Reply>, judge: fn(&Request) -> Reply) -> impl FnMut(&Request) -> Reply + Send {
    move |request| match request.model.as_str() {
        JUDGE => judge(request),
        SCOUT => {
            let given = request.messages.iter().filter(|message| message.role == "assistant").count();
            replies.get(given).cloned().unwrap_or(Reply::text("VERDICT"))
        }
        _ => Reply::as_prompted(request),
    }
}

pub fn read(path: &str) -> Reply {
    Reply::tool("magic8ball_read", json!({"path": path}))
}

/// Sets all five sections, citing `source`.
pub fn brief(source: &str) -> Reply {
    Reply::thinking("THOUGHT")
        .and_tool("magic8ball_set_goal", json!({"value": "Store the users."}))
        .and_tool("magic8ball_set_constraints", json!({"value": []}))
        .and_tool("magic8ball_set_observations", json!({"value": ["Nothing is stored yet."]}))
        .and_tool("magic8ball_set_evidence", json!({"value": [{"fact": "There are 40 users.", "source": source}]}))
        .and_tool("magic8ball_set_uncertainties", json!({"value": ["Growth is unknown."]}))
}

pub fn steady(request: &Request) -> Reply {
    favour(request, "sqlite")
}

pub fn first_wins(request: &Request) -> Reply {
    favour(request, request.json["questions"]["decision"]["criteria"].as_object().unwrap().keys().next().unwrap())
}

pub fn favour(request: &Request, winner: &str) -> Reply {
    let others = json!({"sqlite": 0.125, "postgres": 0.125, "insufficient_evidence": 0.125});
    let probabilities = with(others, winner, json!(0.75));
    let answer = json!({"type": "choice", "choice": winner, "probabilities": probabilities, "confidence": 0.6});
    Reply::classify(request, |_, _| answer.clone())
}

/// The tool results in the builder's last request.
pub fn results(pi: &Pi) -> Vec<Value> {
    let request = pi.provider.requests_to(SCOUT).pop().unwrap();
    request.messages.iter().filter(|it| it.role == "tool").map(|it| it.text.parse().unwrap()).collect()
}
