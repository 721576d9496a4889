//! The brief that the classifier reads, and the five tools with which the builder writes it.

use pi_common::tool::input_schema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::fault::require;
use crate::question::is_filled;
use crate::sources::Source;

const MOST_BYTES: usize = 12_000;

pub const SECTIONS: [Section; 5] = [
    Section { tool: "magic8ball_set_goal", field: "goal", about: "Set what the choice is meant to achieve." },
    Section { tool: "magic8ball_set_constraints", field: "constraints", about: "Set what any choice must respect." },
    Section { tool: "magic8ball_set_observations", field: "current_state", about: "Set how things stand now." },
    Section { tool: "magic8ball_set_evidence", field: "evidence", about: "Set the facts, each with its source." },
    Section { tool: "magic8ball_set_uncertainties", field: "uncertainties", about: "Set what is unknown or disputed." },
];

pub struct Section {
    pub tool: &'static str,
    pub field: &'static str,
    about: &'static str,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct State {
    pub goal: String,
    pub constraints: Vec<String>,
    pub current_state: Vec<String>,
    pub evidence: Vec<Fact>,
    pub uncertainties: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fact {
    pub fact: String,
    /// One of the citable ids.
    pub source: String,
}

/// The sections that have been set, each of them valid.
#[derive(Default, Serialize)]
pub struct Draft(Map<String, Value>);

impl Draft {
    /// Replaces a section, or tells the builder why not.
    pub fn set(&mut self, section: &Section, arguments: &Value, citable: &[Source]) -> Result<(), &'static str> {
        let value = arguments.get("value").filter(|_| arguments.as_object().is_some_and(|keys| keys.len() == 1));
        let value = value.ok_or("Give exactly one argument, `value`.")?;
        let mut alone = json!(State::default());
        alone[section.field] = value.clone();
        let state = State::deserialize(&alone).map_err(|_| "`value` has the wrong shape. Follow the tool's schema.")?;
        require(json!(state) == alone && has_no_blank(value), "Every entry must follow the schema, and not be blank.")?;
        require(
            state.evidence.iter().all(|fact| citable.iter().any(|source| source.id == fact.source)),
            "Each `source` must be one of the citable ids. Put what has no source in another section.",
        )?;
        let mut sections = self.0.clone();
        sections.insert(section.field.into(), value.clone());
        require(json!(sections).to_string().len() <= MOST_BYTES, "The brief would pass 12000 bytes. Shorten it.")?;
        self.0 = sections;
        Ok(())
    }

    pub fn unset(&self) -> Vec<&'static str> {
        SECTIONS.iter().filter(|section| !self.0.contains_key(section.field)).map(|section| section.tool).collect()
    }

    /// The state, once every section is set.
    pub fn finished(&self) -> Option<State> {
        State::deserialize(&json!(self)).ok()
    }
}

/// The five tools as a model is offered them.
pub fn tools() -> [Value; 5] {
    let state = input_schema::<State>();
    SECTIONS.map(|Section { tool, field, about }| {
        let properties = json!({"value": state["properties"][field]});
        let parameters =
            json!({"type": "object", "properties": properties, "required": ["value"], "additionalProperties": false});
        json!({"name": tool, "description": about, "parameters": parameters})
    })
}

fn has_no_blank(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(has_no_blank),
        Value::Object(fields) => fields.values().all(has_no_blank),
        _ => value.as_str().is_some_and(is_filled),
    }
}
