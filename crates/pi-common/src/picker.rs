//! Letting the user pick a model: a searchable list in the terminal, a dialog over RPC.

use std::cell::RefCell;
use std::rc::Rc;

use crate::host::{Context, Mode, Pi};
use crate::models::{Kind, Model, Selection, choosable};
use crate::text::{count, label, shorten};
use crate::view::{Flow, Key, Row, Screen, Style};

const OWN_MODEL: &str = "The conversation's own model";
const MOST_ROWS: usize = 10;
/// The columns before a model's id, and those of its window.
const MARGIN: usize = 4;
const WINDOW_COLUMNS: usize = 6;
/// In fewer columns the price and window are left out. In more they stay near the name.
const LEAST_COLUMNS: usize = 50;
const MOST_COLUMNS: usize = 84;
/// From this height up there is room for borders, the model's name and key hints.
const DECORATED_HEIGHT: usize = 10;

/// What to pick from.
pub struct Choices<'a> {
    /// The question.
    pub title: &'a str,
    /// Those to show first, until the user presses Tab. Empty for all.
    pub shortlist: Vec<Selection>,
    /// The one in use.
    pub current: Option<&'a Selection>,
}

/// A row above the models that stands for whichever model holds the conversation.
pub struct OwnModel {
    /// One line on why it is the one to pick.
    pub why: &'static str,
    /// One line on what picking any other means.
    pub otherwise: &'static str,
}

/// What the user picked beside [`OwnModel`].
pub enum Picked {
    /// That row.
    Own,
    /// A model of the list.
    Other(Box<Model>),
}

/// Asks the user for a chat model. `None` if they cancel, or if there is no UI.
pub async fn ask(pi: Rc<dyn Pi>, ctx: &dyn Context, choices: Choices<'_>) -> Result<Option<Model>, String> {
    ask_among(pi, ctx, choices, choosable(&*ctx.catalog(), Kind::Chat).await, None).await
}

/// [`ask`] for one of these models. The suggested one is marked, and preselected unless one is in use.
pub async fn ask_among(
    pi: Rc<dyn Pi>,
    ctx: &dyn Context,
    choices: Choices<'_>,
    models: Vec<Model>,
    suggested: Option<&Selection>,
) -> Result<Option<Model>, String> {
    let models = not_empty(models)?;
    let picker = Rc::new(Picker::new(choices, suggested, models, fuzzy(pi)));
    Ok(pick(&picker, ctx).await.map(|index| picker.models[index].clone()))
}

/// [`ask`], under a first row that recommends the conversation's own model.
pub async fn ask_beside_own(
    pi: Rc<dyn Pi>,
    ctx: &dyn Context,
    choices: Choices<'_>,
    own: OwnModel,
) -> Result<Option<Picked>, String> {
    let models = not_empty(choosable(&*ctx.catalog(), Kind::Chat).await)?;
    let picker = Rc::new(Picker::new(choices, None, models, fuzzy(pi)).under(own));
    Ok(pick(&picker, ctx).await.map(|index| match index {
        0 => Picked::Own,
        _ => Picked::Other(picker.models[index].clone().into()),
    }))
}

fn fuzzy(pi: Rc<dyn Pi>) -> Search {
    Box::new(move |query, texts| pi.fuzzy(query, texts))
}

fn not_empty(models: Vec<Model>) -> Result<Vec<Model>, String> {
    if models.is_empty() {
        return Err("No chat model has credentials. Use /login, or add one to models.json.".into());
    }
    Ok(models)
}

async fn pick(picker: &Rc<Picker>, ctx: &dyn Context) -> Option<usize> {
    match ctx.mode() {
        Mode::NoUi => None,
        Mode::Rpc => {
            let labels: Vec<_> = (0..picker.models.len()).map(|index| label(&picker.option(index))).collect();
            let current = picker.current.map(|index| format!(" (current: {})", picker.models[index]));
            let otherwise = picker.own.as_ref().map(|own| format!(" {}", own.otherwise));
            let title: String = [picker.title.clone()].into_iter().chain(current).chain(otherwise).collect();
            ctx.select(&label(&title), &labels).await
        }
        Mode::Tui => {
            ctx.show(picker.clone()).await;
            picker.state.borrow().picked
        }
    }
}

type Search = Box<dyn Fn(&str, &[String]) -> Vec<usize>>;

struct Picker {
    title: String,
    /// The current one first, then the suggested one, then classifiers, and each kind by provider.
    models: Vec<Model>,
    /// If it is set, the first of the models only stands for it.
    own: Option<OwnModel>,
    current: Option<usize>,
    suggested: Option<usize>,
    shortlist: Vec<usize>,
    search: Search,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    query: String,
    shows_all: bool,
    matches: Vec<usize>,
    selected: usize,
    picked: Option<usize>,
}

impl Picker {
    fn new(choices: Choices<'_>, suggested: Option<&Selection>, mut models: Vec<Model>, search: Search) -> Self {
        let Choices { title, shortlist, current } = choices;
        let is_current = |model: &Model| current.is_some_and(|current| model.is(current));
        let is_suggested = |model: &Model| suggested.is_some_and(|suggested| model.is(suggested));
        models.sort_by_cached_key(|model| {
            (!is_current(model), !is_suggested(model), model.kind == Kind::Chat, model.provider.clone())
        });
        let suggested = suggested.filter(|_| !shortlist.is_empty());
        let listed = |index: &usize| shortlist.iter().chain(suggested).any(|selection| models[*index].is(selection));
        let picker = Self {
            title: title.into(),
            own: None,
            current: models.iter().position(is_current),
            suggested: models.iter().position(is_suggested),
            shortlist: (0..models.len()).filter(listed).collect(),
            models,
            search,
            state: RefCell::default(),
        };
        picker.filter(&mut picker.state.borrow_mut());
        picker
    }

    fn under(mut self, own: OwnModel) -> Self {
        self.models.insert(0, Model { id: OWN_MODEL.into(), ..Model::default() });
        self.current.iter_mut().chain(&mut self.shortlist).for_each(|index| *index += 1);
        (self.own, self.suggested) = (Some(own), Some(0));
        self.filter(&mut self.state.borrow_mut());
        self.state.borrow_mut().selected = self.current.unwrap_or(0);
        self
    }

    /// A model as a line of a plain dialog.
    fn option(&self, index: usize) -> String {
        if let (0, Some(own)) = (index, &self.own) {
            return format!("{OWN_MODEL} · suggested · {}", own.why);
        }
        let model = &self.models[index];
        let parts = [model.to_string(), price(model), window(model), self.mark(index).trim().into()];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
    }

    fn mark(&self, index: usize) -> &'static str {
        match (self.models[index].kind, self.suggested == Some(index)) {
            (Kind::Chat, false) => "",
            (Kind::Chat, true) => " suggested",
            (Kind::Classifier, false) => " classifier",
            (Kind::Classifier, true) => " suggested classifier",
        }
    }

    fn filter(&self, state: &mut State) {
        let all = state.shows_all || self.shortlist.is_empty();
        let shown: Vec<_> = if all { (0..self.models.len()).collect() } else { self.shortlist.clone() };
        let text = |&index: &usize| {
            let Model { provider, id, name, .. } = &self.models[index];
            format!("{provider} {id} {name}")
        };
        let texts: Vec<_> = shown.iter().map(text).collect();
        state.matches = (self.search)(&state.query, &texts).into_iter().map(|found| shown[found]).collect();
        state.selected = 0;
    }

    fn list(&self, state: &State, width: usize, height: usize) -> Vec<Row> {
        if state.matches.is_empty() {
            return vec![Row::Clipped(vec![Style::Muted.label("  No model matches")])];
        }
        let height = height.min(MOST_ROWS).min(state.matches.len());
        let first = state.selected.saturating_sub(height / 2).min(state.matches.len() - height);
        let shown = &state.matches[first..first + height];
        let price_columns = shown.iter().map(|&index| price(&self.models[index]).len() + 1).max().unwrap_or_default();
        let row = |position: usize| {
            let index = state.matches[position];
            let (style, cursor) =
                if position == state.selected { (Style::Accent, "→ ") } else { (Style::Text, "  ") };
            let model = &self.models[index];
            let (provider, mark) = (format!(" [{}]", model.provider).replace(" []", ""), self.mark(index));
            let room = width.min(MOST_COLUMNS).saturating_sub(MARGIN + price_columns + WINDOW_COLUMNS + mark.len());
            let (id, provider, facts) = if width < LEAST_COLUMNS {
                (model.id.clone(), provider, String::new())
            } else {
                let id = shorten(&model.id, room.saturating_sub(provider.len().min(room / 3)));
                let left = room.saturating_sub(id.chars().count());
                let provider = shorten(&provider, left);
                let gap = left.saturating_sub(provider.chars().count());
                (id, provider, format!("{:gap$}{:>price_columns$}{:>WINDOW_COLUMNS$}", "", price(model), window(model)))
            };
            Row::Clipped(vec![
                style.label(cursor),
                // In front, where a narrow terminal does not cut it off.
                Style::Success.label(if self.current == Some(index) { "✓ " } else { "  " }),
                style.label(&id),
                Style::Muted.label(&provider),
                Style::Success.label(mark),
                Style::Muted.label(&facts),
            ])
        };
        (first..first + height).map(row).collect()
    }
}

/// Dollars for a million tokens in and out. The catalog gives zero where it knows no price.
fn price(model: &Model) -> String {
    let rounded = |dollars: f64| (dollars * 1e3).round() / 1e3;
    if model.input_price <= 0.0 {
        return String::new();
    }
    format!("${}/${}", rounded(model.input_price), rounded(model.output_price))
}

fn window(model: &Model) -> String {
    model.context_window.filter(|&tokens| tokens > 0).map(count).unwrap_or_default()
}

impl Screen for Picker {
    fn rows(&self, width: usize, height: usize) -> Vec<Row> {
        let state = self.state.borrow();
        let height = height.saturating_sub(2).max(1);
        if height == 1 {
            return self.list(&state, width, 1);
        }
        if height < DECORATED_HEIGHT {
            return [vec![Row::Input], self.list(&state, width, height - 1)].concat();
        }
        let about = state.matches.get(state.selected).map_or(String::new(), |&index| {
            let model = &self.models[index];
            let unit = if price(model).is_empty() { "" } else { " · $ in/out per 1M tokens" };
            format!("{}/{} · {}{unit}", state.selected + 1, state.matches.len(), model.name)
        });
        let own = self.own.as_ref().zip(state.matches.get(state.selected));
        let remark = own.map(|(own, &index)| if index == 0 { own.why } else { own.otherwise });
        let tab = match (self.shortlist.is_empty(), state.shows_all) {
            (true, _) => "",
            (false, true) => " · tab shortlist",
            (false, false) => " · tab all",
        };
        let keys = if width < 40 { "enter pick · esc cancel" } else { "↑↓ move · enter pick · esc cancel" };
        let head = vec![Row::Rule, Row::Clipped(vec![Style::Accent.label(&self.title)]), Row::Input];
        let foot = vec![
            Row::Clipped(vec![remark.map_or(Style::Muted.label(&about), |remark| Style::Text.label(remark))]),
            Row::Clipped(vec![Style::Dim.label(keys), Style::Dim.label(tab)]),
            Row::Rule,
        ];
        let list = self.list(&state, width, height - head.len() - foot.len());
        [head, list, foot].concat()
    }

    fn has_pages(&self) -> bool {
        true
    }

    fn press(&self, key: Key) -> Flow {
        let state = &mut *self.state.borrow_mut();
        let count = state.matches.len().max(1);
        match key {
            Key::Up => state.selected = (state.selected + count - 1) % count,
            Key::Down => state.selected = (state.selected + 1) % count,
            Key::PageUp => state.selected = state.selected.saturating_sub(MOST_ROWS),
            Key::PageDown => state.selected = (state.selected + MOST_ROWS).min(count - 1),
            Key::Tab => {
                state.shows_all = !state.shows_all;
                self.filter(state);
            }
            Key::Typed(query) if query != state.query => {
                state.query = query;
                self.filter(state);
            }
            Key::Confirm => state.picked = state.matches.get(state.selected).copied(),
            Key::Cancel => return Flow::Close,
            _ => {}
        }
        if state.picked.is_some() { Flow::Close } else { Flow::Stay }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picker(shortlist: Vec<Selection>) -> Picker {
        let model =
            |n: usize| Model { provider: ["zed", "acme"][n % 2].into(), id: format!("m{n}"), ..Model::default() };
        let current = Selection::new("zed", "m4");
        let choices = Choices { title: "Pick", shortlist, current: Some(&current) };
        let contains = |query: &str, texts: &[String]| (0..texts.len()).filter(|&i| texts[i].contains(query)).collect();
        Picker::new(choices, None, (0..30).map(model).collect(), Box::new(contains))
    }

    fn lines(picker: &Picker, height: usize) -> Vec<String> {
        let text = |row| match row {
            Row::Clipped(spans) => spans.iter().map(|span| span.text()).collect::<String>().trim_end().into(),
            other => format!("{other:?}"),
        };
        picker.rows(60, height).into_iter().map(text).collect()
    }

    #[test]
    fn the_current_model_leads_and_the_rest_go_by_provider() {
        assert_eq!(lines(&picker(vec![]), 6), ["Input", "→ ✓ m4 [zed]", "    m1 [acme]", "    m3 [acme]"]);
    }

    #[test]
    fn the_suggested_model_is_preselected_and_each_shows_its_price_and_window() {
        let model = |id: &str, input_price| Model {
            provider: "acme".into(),
            id: id.into(),
            input_price,
            output_price: input_price * 5.0,
            context_window: Some(200_000),
            ..Model::default()
        };
        let models = vec![model("a-very-long-name-of-a-large-model-2027", 5.0), model("small", 0.3)];
        let choices = Choices { title: "Pick", shortlist: vec![], current: None };
        let all = Box::new(|_: &str, texts: &[String]| (0..texts.len()).collect());
        let picker = Picker::new(choices, Some(&Selection::new("acme", "small")), models, all);
        let expected = [
            "→   small [acme] suggested                   $0.3/$1.5  200k",
            "    a-very-long-name-of-a-large-mode… [acme]    $5/$25  200k",
        ];
        assert_eq!(lines(&picker, 6)[1..], expected);
        assert_eq!(picker.option(0), "acme/small · $0.3/$1.5 · 200k · suggested");
    }

    #[test]
    fn the_selected_row_shows_at_every_height() {
        let picker = picker(vec![]);
        picker.press(Key::Up);
        for height in 0..40 {
            let lines = lines(&picker, height);
            assert!(lines.len() <= height.saturating_sub(2).max(1));
            assert!(lines.contains(&"→   m28 [zed]".into()), "{lines:?}");
        }
    }

    #[test]
    fn enter_does_nothing_without_a_match() {
        let picker = picker(vec![]);
        picker.press(Key::Typed("nothing".into()));
        assert_eq!(picker.press(Key::Confirm), Flow::Stay);
        picker.press(Key::Typed("m17".into()));
        assert_eq!(picker.press(Key::Confirm), Flow::Close);
        assert_eq!(picker.models[picker.state.borrow().picked.unwrap()].id, "m17");
    }

    #[test]
    fn tab_widens_the_shortlist() {
        let picker = picker(vec![Selection::new("acme", "m9")]);
        assert_eq!(lines(&picker, 6), ["Input", "→   m9 [acme]"]);
        picker.press(Key::Tab);
        assert_eq!(lines(&picker, 6).len(), 4);
    }
}
