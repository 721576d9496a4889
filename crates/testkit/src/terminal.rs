//! Pi's terminal UI, in a tmux server of its own.

use std::path::Path;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use crate::{Home, Provider, patience};

/// The real TUI. Its tmux server ends on drop.
pub struct Terminal {
    /// The models, and what they were sent.
    pub provider: Provider,
    /// The files.
    pub home: Home,
}

impl Terminal {
    /// Types text.
    pub fn type_text(&self, text: &str) -> &Self {
        self.run(&["send-keys", "-l", "--", text]);
        self
    }

    /// Presses a key by its name in tmux: `Enter`, `Escape`, `Down`, `Tab`, `BSpace`, `C-o`.
    pub fn press(&self, key: &str) -> &Self {
        self.run(&["send-keys", key]);
        if key == "Escape" {
            // A key that follows at once would be read as Alt and that key.
            std::thread::sleep(Duration::from_millis(150));
        }
        self
    }

    /// Pastes a line into the editor, which opens no completion list that could take the Enter, and submits it.
    pub fn submit(&self, line: &str) -> &Self {
        self.type_text(&format!("\x1b[200~{line}\x1b[201~")).press("Enter")
    }

    /// What is on the screen, as plain text.
    pub fn screen(&self) -> String {
        self.run(&["capture-pane", "-p"])
    }

    /// Waits until the screen shows `text`, and returns the screen.
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(|screen| screen.contains(text))
    }

    /// [`wait_for`](Self::wait_for), and prints the screen, which `--nocapture` shows.
    pub fn see(&self, text: &str) -> String {
        let screen = self.wait_for(text);
        println!("{}", screen.trim_end());
        screen
    }

    /// Waits until the screen passes the test, and returns it.
    pub fn wait_until(&self, mut passes: impl FnMut(&str) -> bool) -> String {
        let start = Instant::now();
        loop {
            let screen = self.screen();
            if passes(&screen) {
                return screen;
            }
            let gave_up = start.elapsed() > patience() || screen.contains("Pane is dead");
            assert!(!gave_up, "the awaited screen never came:\n{screen}");
            std::thread::sleep(Duration::from_millis(40));
        }
    }

    /// Changes the size of the window.
    pub fn resize(&self, columns: u16, rows: u16) -> &Self {
        self.run(&["resize-window", "-x", &columns.to_string(), "-y", &rows.to_string()]);
        self
    }

    pub(crate) fn launch(home: Home, provider: Provider, columns: u16, rows: u16) -> Self {
        let config = home.root.join("tmux.conf");
        let options = ["status off", "remain-on-exit on", "extended-keys on", "escape-time 0"];
        crate::home::write(&config, options.map(|option| format!("set -g {option}\n")).concat());
        let terminal = Self { provider, home };
        let pi = terminal.home.pi(&terminal.home.session());
        let mut tmux = terminal.tmux();
        tmux.arg("-f").arg(config).args(["new-session", "-d", "-x", &columns.to_string(), "-y", &rows.to_string()]);
        checked(tmux.arg(pi.get_program()).args(pi.get_args()).output());
        terminal.wait_until(|_| terminal.home.root.join("ready").exists());
        terminal
    }

    fn tmux(&self) -> Command {
        let mut command = self.home.command(Path::new("tmux"));
        command.env("LANG", "C.UTF-8").arg("-u").arg("-S").arg(self.home.root.join("tmux"));
        command
    }

    fn run(&self, args: &[&str]) -> String {
        checked(self.tmux().args(args).output())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.tmux().arg("kill-server").output();
    }
}

fn checked(output: std::io::Result<Output>) -> String {
    let output = output.expect("tests of the terminal UI need tmux");
    assert!(output.status.success(), "tmux: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
