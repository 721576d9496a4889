//! A Pi in RPC mode: starting it, sending commands, and waiting.

mod actions;
mod process;

use std::cell::{Cell, RefCell};
use std::time::Duration;

use serde_json::{Value, json};

pub use self::process::EXITED;
use self::process::Process;
use crate::json_text::string;
use crate::{Event, Events, Home, Provider};

type Dialogs = Box<dyn FnMut(&Event) -> Answer>;

/// The real Pi, in a scratch folder. It is killed on drop.
///
/// Most methods wait until their action is over. To act in the middle of one, [`send`](Self::send) it, wait for the
/// moment with [`wait_for`](Self::wait_for) or [`Provider::wait_for`], and end with [`response`](Self::response) or
/// [`settle`](Self::settle).
pub struct Pi {
    // First, so that Pi is gone before its folders are.
    process: Process,
    /// The models, and what they were sent.
    pub provider: Provider,
    /// The files.
    pub home: Home,
    dialogs: RefCell<Dialogs>,
    /// Dialogs before this event have been answered.
    answered: Cell<usize>,
}

/// What the user does with a dialog.
#[derive(Clone, Debug)]
pub enum Answer {
    /// Picks the first option that contains this text.
    Pick(String),
    /// Enters this text, or returns it as the pick whether or not it was on offer.
    Text(String),
    /// Says yes or no.
    Confirm(bool),
    /// Presses Escape.
    Cancel,
    /// Leaves it open, for [`Pi::answer_dialog`].
    Later,
}

impl Pi {
    /// Any RPC command: its `data`, or its error.
    pub fn call(&self, command: Value) -> Result<Value, String> {
        self.response(self.send(command))
    }

    /// Sends an RPC command and does not wait. Returns its [`mark`](Self::mark).
    pub fn send(&self, mut command: Value) -> usize {
        let mark = self.mark();
        // Something of our own in the journal gives each command a mark of its own.
        self.process.events.push(Event { at: std::time::Instant::now(), json: json!({"type": "sent"}).into() });
        command["id"] = mark.to_string().into();
        self.process.write(&command);
        mark
    }

    /// Waits for the response to the command that [`send`](Self::send) returned `mark` for.
    pub fn response(&self, mark: usize) -> Result<Value, String> {
        let id = mark.to_string();
        let response = self.wait_for(mark, |event| event.is("response") && event["id"] == *id);
        if response["success"] == true { Ok(response["data"].clone()) } else { Err(string(&response["error"])) }
    }

    /// The present position among the events.
    pub fn mark(&self) -> usize {
        self.process.events.len()
    }

    /// The events since `mark`, so far. With 0, all since Pi started.
    pub fn since(&self, mark: usize) -> Events {
        Events(self.process.events.since(mark))
    }

    /// The first event since `mark` that matches. Dialogs are answered meanwhile.
    pub fn wait_for(&self, mark: usize, mut matches: impl FnMut(&Event) -> bool) -> Event {
        let start = mark.min(self.answered.get());
        for (index, event) in (start..).zip(self.process.events.follow(start)) {
            if index >= self.answered.get() {
                self.answered.set(index + 1);
                if event.is_dialog() {
                    self.answer_dialog(&event, self.dialogs.borrow_mut()(&event));
                }
            }
            if index >= mark && matches(&event) {
                return event;
            }
            if event.is(EXITED) {
                self.fail("Pi exited");
            }
        }
        self.fail("the awaited event never came")
    }

    /// Waits until a run that began since `mark` has settled, and gives the events since `mark`.
    pub fn settle(&self, mark: usize) -> Events {
        self.wait_for(mark, |event| event.is("agent_settled"));
        self.since(mark)
    }

    /// The next dialogs get these answers, in order, and later ones are cancelled.
    pub fn will_answer(&self, answers: impl IntoIterator<Item = Answer>) -> &Self {
        let mut answers = answers.into_iter().collect::<Vec<_>>().into_iter();
        self.on_dialog(move |_| answers.next().unwrap_or(Answer::Cancel))
    }

    /// Decides on each dialog from now on.
    pub fn on_dialog(&self, answer: impl FnMut(&Event) -> Answer + 'static) -> &Self {
        *self.dialogs.borrow_mut() = Box::new(answer);
        self
    }

    /// Answers a dialog that is still open.
    pub fn answer_dialog(&self, dialog: &Event, answer: Answer) {
        let (key, value) = match answer {
            Answer::Pick(text) => {
                let mut options = crate::json_text::list(&dialog["options"]).iter();
                let option = options.find(|option| string(option).contains(&text));
                ("value", option.unwrap_or_else(|| panic!("no option holds {text:?}: {}", **dialog)).clone())
            }
            Answer::Text(text) => ("value", text.into()),
            Answer::Confirm(yes) => ("confirmed", yes.into()),
            Answer::Cancel => ("cancelled", true.into()),
            Answer::Later => return,
        };
        self.process.write(&json!({"type": "extension_ui_response", "id": dialog["id"], key: value}));
    }

    /// Shuts Pi down in good order, and starts it again on the same session. Events and stderr start afresh.
    pub fn restart(&mut self) {
        let has_died = !self.since(0).of(EXITED).is_empty();
        let session = if has_died { self.home.session() } else { string(&self.state()["sessionFile"]).into() };
        self.quit();
        self.process = Process::spawn(self.home.pi(&session));
        self.answered.set(0);
        self.state();
    }

    /// Shuts Pi down in good order, and waits until it has gone.
    pub fn quit(&mut self) {
        if !self.process.quit() {
            self.fail("Pi did not exit");
        }
    }

    /// What Pi has written to stderr so far.
    pub fn stderr(&self) -> String {
        self.process.stderr.since(0).join("\n")
    }

    /// Waits for a line on stderr that contains `text`: it may arrive after the response that followed it.
    pub fn wait_for_stderr(&self, text: &str) -> String {
        let found = self.process.stderr.follow(0).find(|line| line.contains(text));
        found.unwrap_or_else(|| self.fail(&format!("stderr never held {text:?}")))
    }

    /// The time from the start of the process to its first response.
    pub fn start_time(&self) -> Duration {
        self.wait_for(0, |event| event.is("response")).at - self.process.started
    }

    /// Pi's process id.
    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub(crate) fn launch(home: Home, provider: Provider) -> Self {
        let process = Process::spawn(home.pi(&home.session()));
        let dialogs: Dialogs = Box::new(|_| Answer::Cancel);
        let pi = Self { process, provider, home, dialogs: RefCell::new(dialogs), answered: Cell::new(0) };
        pi.state();
        pi
    }

    /// A command that has no reason to fail.
    fn must(&self, command: Value) -> Value {
        let kind = string(&command["type"]);
        self.call(command).unwrap_or_else(|error| self.fail(&format!("{kind} failed: {error}")))
    }

    fn fail(&self, reason: &str) -> ! {
        // Lets a dying Pi's last words through.
        std::thread::sleep(Duration::from_millis(200));
        let last = self.since(self.mark().saturating_sub(12));
        let last: Vec<_> = last.iter().map(|event| format!("{:.400}", event.to_string())).collect();
        panic!("{reason}\n--- last events\n{}\n--- stderr\n{}", last.join("\n"), self.stderr())
    }
}
