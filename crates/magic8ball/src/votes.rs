//! A chat model as the judge. The probabilities that it could state are not measured ones, so it only picks: twice in
//! each order of the choices, and each time in a fresh context.

use pi_common::models::{Level, Model};
use pi_common::reply::Stop;
use pi_common::request::Request;
use serde_json::{Map, Value, json};

use crate::call::Call;
use crate::fault::{Code, Fault, Phase};
use crate::meter::{chars, input_price};
use crate::prompts;
use crate::protocol::Verdict;
use crate::question::{ABSTAIN, Question};
use crate::state::State;

/// Whether each request has the choices in reverse. They alternate, so that a vote cut short has seen both orders.
pub const ROUNDS: [bool; 4] = [false, true, false, true];

struct Vote {
    choice: String,
    is_reversed: bool,
}

/// The list price of what [`hold`] sends.
pub fn price(model: &Model, question: &Question, state: &State) -> f64 {
    ROUNDS.len() as f64 * input_price(model, chars(&context(&ballot(question, state, false))))
}

/// A failure or a limit ends the vote, and those that have been cast by then count.
pub async fn hold(call: &Call<'_>, model: &Model, question: &Question, state: &State) -> Result<Verdict, Fault> {
    let (choices, mut votes) = (question.choices(), Vec::new());
    call.enter(Phase::Classifier);
    call.transcript.record("Classifier: system prompt", || prompts::JUDGE.into());
    for is_reversed in ROUNDS {
        let ballot = ballot(question, state, is_reversed);
        call.transcript.record("Classifier: request", || format!("{ballot:#}"));
        let context = context(&ballot);
        let size = chars(&context);
        let request = Request::new(call.pi.clone(), call.ctx.catalog(), model.clone(), call.pi.data(context));
        let reply = match call.meter.send(model, size, request.level(Level::Default), Code::ClassifierFailed).await {
            Ok(answer) => answer.reply,
            Err(fault) if votes.is_empty() || fault.code == Code::Cancelled => return Err(fault),
            Err(_) => break,
        };
        if reply.stop == Stop::Stop {
            call.transcript.record("Classifier: reply", || reply.text.clone());
            votes.extend(picked(&reply.text, &choices).map(|choice| Vote { choice: choice.clone(), is_reversed }));
        }
    }
    call.enter(Phase::AnswerValidation);
    let message = "The classifier named none of the choices. Ask the user to pick another.";
    count(&votes, &choices).ok_or_else(|| Fault::new(Code::InvalidAnswer, message))
}

fn ballot(question: &Question, state: &State, is_reversed: bool) -> Value {
    let choices = if is_reversed { question.choices().into_iter().rev().collect() } else { question.choices() };
    json!({"brief": state, "question": question.question, "choices": choices})
}

fn context(ballot: &Value) -> Value {
    let message = json!({"role": "user", "content": [{"type": "text", "text": ballot.to_string()}], "timestamp": 0});
    json!({"systemPrompt": prompts::JUDGE, "messages": [message]})
}

/// The id on the reply's last answer line, or the id that is all of the reply. One that prose mentions is no vote.
fn picked<'a>(reply: &str, choices: &'a Map<String, Value>) -> Option<&'a String> {
    fn bare(text: &str) -> &str {
        text.trim_matches(|c: char| !c.is_alphanumeric() && c != '_')
    }
    let mut labelled = reply.lines().filter_map(|line| line.split_once(':'));
    let line = labelled.rfind(|(label, _)| bare(label).to_lowercase().ends_with("answer"));
    let named = bare(line.map_or(reply, |(_, rest)| rest));
    choices.keys().find(|id| *id == named).or_else(|| choices.keys().find(|id| id.eq_ignore_ascii_case(named)))
}

/// A tie abstains where that is allowed, and else goes to the earliest vote among the leaders.
fn count(votes: &[Vote], choices: &Map<String, Value>) -> Option<Verdict> {
    let votes_for = |id: &str| votes.iter().filter(|vote| vote.choice == id).count();
    let most = choices.keys().map(|id| votes_for(id)).max()?;
    let leader = &votes.iter().find(|vote| votes_for(&vote.choice) == most)?.choice;
    let tied = choices.keys().any(|id| id != leader && votes_for(id) == most);
    let (reversed, forward): (Vec<_>, Vec<_>) = votes.iter().partition(|vote| vote.is_reversed);
    let orders_agree = forward.iter().any(|one| reversed.iter().any(|other| one.choice == other.choice));
    Some(Verdict {
        answer: if tied && choices.contains_key(ABSTAIN) { ABSTAIN.into() } else { leader.clone() },
        votes: Some(choices.keys().map(|id| (id.clone(), votes_for(id).into())).collect()),
        tied,
        order_sensitive: (!forward.is_empty() && !reversed.is_empty()).then_some(!orders_agree),
        ..Verdict::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choices(ids: &[&str]) -> Map<String, Value> {
        ids.iter().map(|&id| (id.into(), Value::Null)).collect()
    }

    #[test]
    fn only_an_answer_line_or_a_bare_id_is_a_vote() {
        let cases = [
            ("a is slow.\nAnswer: b_2", Some("b_2")),
            ("Answer: a\r\nOn second thought:\r\n**Final answer:** `B_2`.\r\n```", Some("b_2")),
            (" \"a\"\n", Some("a")),
            ("Answer: A", Some("A")),
            ("I would not pick a", None),
            ("Answer: a or b_2", None),
            ("Answer: c", None),
            ("", None),
        ];
        let choices = choices(&["a", "A", "b_2"]);
        for (reply, expected) in cases {
            assert_eq!(picked(reply, &choices).map(String::as_str), expected, "{reply}");
        }
    }

    #[test]
    fn the_most_votes_win_and_a_tie_or_a_leaning_to_one_order_is_told() {
        let check = |cast: &str, ids: &[&str], expected: (&str, bool, Option<bool>)| {
            let vote = |(choice, is_reversed): (char, bool)| Vote { choice: choice.into(), is_reversed };
            let it = count(&cast.chars().zip(ROUNDS).map(vote).collect::<Vec<_>>(), &choices(ids)).unwrap();
            assert_eq!((it.answer.as_str(), it.tied, it.order_sensitive), expected, "{cast}");
        };
        check("abbb", &["a", "b", ABSTAIN], ("b", false, Some(false)));
        check("abab", &["a", "b", ABSTAIN], (ABSTAIN, true, Some(true)));
        check("bbaa", &["a", "b"], ("b", true, Some(false)));
        check("b", &["a", "b"], ("b", false, None));
        assert!(count(&[], &choices(&["a", "b"])).is_none());
    }
}
