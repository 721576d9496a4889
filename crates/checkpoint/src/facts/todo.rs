//! The list that a todo tool holds.

use serde_json::Value;

use super::tools::name_words;
use crate::text::{clean_head, one_line};

const MOST_ITEMS: usize = 200;

#[derive(Clone, Debug)]
pub struct Todo {
    pub text: String,
    pub is_done: bool,
}

/// The whole list, as the tool was given it or as its `details` have it.
pub fn list(tool: &str, items: &Value) -> Option<Vec<Todo>> {
    let items =
        items.as_array().filter(|_| name_words(tool).iter().any(|it| it.starts_with("todo") || it == "plan"))?;
    let todo = |item: &Value| {
        let text = ["text", "content", "step", "title"].iter().find_map(|key| item[key].as_str())?;
        let is_closed = matches!(item["status"].as_str(), Some("completed" | "done" | "closed" | "cancelled"));
        let is_done = is_closed || item["done"] == true || item["completed"] == true;
        Some(Todo { text: one_line(&clean_head(text, 200)), is_done })
    };
    Some(items.iter().filter_map(todo).take(MOST_ITEMS).collect())
}
