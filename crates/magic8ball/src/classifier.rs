//! A classifier as the judge. It can favour a place in the list, so it is asked twice, the second time in reverse.

use pi_common::models::Model;
use pi_common::reply::Stop;
use pi_common::request::Request;
use serde_json::{Map, Value, json};

use crate::call::Call;
use crate::fault::{Code, Fault, Phase};
use crate::meter::{chars, input_price};
use crate::prompts;
use crate::protocol::{Odds, Verdict};
use crate::question::Question;
use crate::state::State;

const SUM_TOLERANCE: f64 = 1e-6;
/// Some providers round to four decimals.
const STEPS: f64 = 10_000.0;

/// The list price of what [`weigh`] sends.
pub fn price(model: &Model, question: &Question, state: &State) -> f64 {
    2.0 * input_price(model, chars(&context(question, &question.choices(), state)))
}

/// The odds in the caller's order, and in reverse unless only that request failed.
pub async fn weigh(call: &Call<'_>, model: &Model, question: &Question, state: &State) -> Result<Verdict, Fault> {
    let ask = async |choices: Map<String, Value>| {
        call.enter(Phase::Classifier);
        let context = context(question, &choices, state);
        call.transcript.record("Classifier: request", || format!("{context:#}"));
        let size = chars(&context);
        let request = Request::new(call.pi.clone(), call.ctx.catalog(), model.clone(), call.pi.data(context));
        let result = call.meter.send(model, size, request, Code::ClassifierFailed).await?;
        if result.reply.stop != Stop::Stop {
            return Err(Fault::new(Code::ClassifierFailed, "The classifier stopped before it had answered."));
        }
        call.enter(Phase::AnswerValidation);
        let message = "The classifier's answer is not a distribution over the choices. Ask the user to pick another.";
        let odds = odds(&result.message.get("answers").get("decision").json(), &choices);
        let odds = odds.ok_or_else(|| Fault::new(Code::InvalidAnswer, message))?;
        call.transcript.record("Classifier: reply", || format!("{:#}", json!(odds)));
        Ok(odds)
    };
    let Odds { answer, probabilities, confidence } = ask(question.choices()).await?;
    let reversed = match ask(question.choices().into_iter().rev().collect()).await {
        Err(fault) if fault.is_interrupt() => return Err(fault),
        reversed => reversed.ok(),
    };
    Ok(Verdict {
        order_sensitive: reversed.as_ref().map(|reversed| reversed.answer != answer),
        answer,
        probabilities: Some(probabilities),
        confidence: Some(confidence),
        confidence_meaning: Some(prompts::CONFIDENCE.into()),
        reversed,
        ..Verdict::default()
    })
}

fn context(question: &Question, choices: &Map<String, Value>, state: &State) -> Value {
    let decision = json!({"type": "choice", "instructions": question.question, "criteria": choices});
    json!({"state": state, "questions": {"decision": decision}})
}

fn odds(answer: &Value, choices: &Map<String, Value>) -> Option<Odds> {
    let unit = |value: &Value| value.as_f64().filter(|it| (0.0..=1.0).contains(it));
    let (given, choice) = (answer["probabilities"].as_object()?, answer["choice"].as_str()?);
    let shares: Vec<_> = choices.keys().map(|id| unit(given.get(id)?)).collect::<Option<_>>()?;
    let (top, confidence) = (unit(given.get(choice)?)?, unit(&answer["confidence"])?);
    let is_sound = answer["type"] == "choice"
        && given.len() == shares.len()
        && shares.iter().all(|&share| share <= top)
        && sums_to_one(&shares);
    is_sound.then(|| Odds { answer: choice.into(), probabilities: given.clone(), confidence })
}

fn sums_to_one(shares: &[f64]) -> bool {
    let steps = |share: &f64| (share * STEPS).round();
    let is_rounded = shares.iter().all(|share| steps(share) / STEPS == *share);
    (shares.iter().sum::<f64>() - 1.0).abs() <= SUM_TOLERANCE
        || is_rounded && 2.0 * (shares.iter().map(steps).sum::<f64>() - STEPS).abs() <= shares.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_distribution_over_the_choices_with_its_winner_passes() {
        let cases = [
            (json!({"a": 0.5, "b": 0.5, "c": 0}), true),
            (json!({"a": 0.3333, "b": 0.3333, "c": 0.3333}), true),
            (json!({"a": 0.3333, "b": 0.3333, "c": 0.3332}), false),
            (json!({"a": 0.33333, "b": 0.33333, "c": 0.33333}), false),
            (json!({"a": 0.2, "b": 0.8, "c": 0}), false),
            (json!({"a": 1.5, "b": -0.5, "c": 0}), false),
            (json!({"a": 1, "b": 0}), false),
            (json!({"a": 1, "b": 0, "c": 0, "d": 0}), false),
        ];
        let choices = ["a", "b", "c"].into_iter().map(|id| (id.into(), Value::Null)).collect();
        for (probabilities, passes) in cases {
            let answer = json!({"type": "choice", "choice": "a", "confidence": 0.5, "probabilities": probabilities});
            assert_eq!(odds(&answer, &choices).is_some(), passes, "{answer}");
        }
    }
}
