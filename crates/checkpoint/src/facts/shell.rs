//! Splits a script of a POSIX shell or PowerShell into simple commands.
//! It never fails: what it cannot follow stays a word.
//!
//! Word splitters know quotes but not operators or here-documents, and full parsers are too large to load.

use std::iter::Peekable;
use std::str::Chars;

/// Deeper brackets count as this deep.
const MAX_DEPTH: u8 = 16;

/// A program with its arguments and redirections.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Simple {
    /// Its words, unquoted.
    pub words: Vec<String>,
    /// The targets of `>` and `>>`.
    pub outputs: Vec<String>,
    /// The here-documents that it reads.
    pub input: String,
    /// The operator after it.
    pub then: Then,
    /// How many brackets it is in.
    pub depth: u8,
}

/// What follows a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Then {
    /// `;`, a line break or the end.
    #[default]
    Next,
    And,
    Or,
    Pipe,
    Background,
}

/// What the word that is being read is for.
#[derive(Clone, Copy, Default)]
enum Slot {
    #[default]
    Word,
    Output,
    Delimiter,
    Ignored,
}

#[derive(Default)]
struct Parser {
    done: Vec<Simple>,
    command: Simple,
    word: Option<String>,
    slot: Slot,
    depth: u8,
    /// Whether a bracket has just closed, so that an operator is for the command in it.
    after_bracket: bool,
    /// The delimiter of each here-document that starts on the next line, and the command that reads it.
    documents: Vec<(String, usize)>,
}

type Input<'a> = Peekable<Chars<'a>>;

pub fn parse(script: &str) -> Vec<Simple> {
    let (mut parser, mut input) = (Parser::default(), script.chars().peekable());
    while let Some(c) = input.next() {
        parser.step(c, &mut input);
    }
    parser.end_command(Then::Next);
    parser.done
}

impl Parser {
    fn step(&mut self, c: char, input: &mut Input) {
        let mut eat = |next: char| input.next_if_eq(&next).is_some();
        match c {
            ' ' | '\t' | '\r' => self.end_word(),
            '\n' => {
                self.end_command(Then::Next);
                self.read_documents(input);
            }
            ';' => self.end_command(Then::Next),
            '(' if eat('(') => {
                self.end_command(Then::Next);
                skip_brackets(input, 2);
            }
            '(' | ')' => {
                self.end_command(Then::Next);
                self.depth =
                    if c == '(' { self.depth.saturating_add(1).min(MAX_DEPTH) } else { self.depth.saturating_sub(1) };
                self.after_bracket = c == ')';
            }
            '&' if eat('&') => self.end_command(Then::And),
            '&' if eat('>') => self.redirect(Slot::Output),
            '&' => self.end_command(Then::Background),
            '|' if eat('|') => self.end_command(Then::Or),
            '|' => {
                eat('&');
                self.end_command(Then::Pipe);
            }
            '>' if eat('&') => self.redirect(Slot::Ignored),
            '>' => {
                eat('|');
                self.redirect(Slot::Output);
            }
            '<' if eat('<') => self.redirect(if eat('<') { Slot::Ignored } else { Slot::Delimiter }),
            '<' => self.redirect(Slot::Ignored),
            '\\' | '`' if eat('\n') => {}
            // Its value is unknown, so it leaves only a `$`.
            '$' if eat('(') => {
                self.word().push('$');
                substitution(input);
            }
            '@' if self.word.is_none() && starts_here_string(input) => self.here_string(input),
            '#' if self.word.is_none() => while input.next_if(|&c| c != '\n').is_some() {},
            '\\' => self.backslash(input),
            '\'' => self.word().extend(input.take_while(|&c| c != '\'')),
            '"' => self.double_quoted(input),
            _ => self.word().push(c),
        }
    }

    fn word(&mut self) -> &mut String {
        self.word.get_or_insert_default()
    }

    fn double_quoted(&mut self, input: &mut Input) {
        let word = self.word();
        while let Some(c) = input.next().filter(|&c| c != '"') {
            if c == '$' && input.next_if_eq(&'(').is_some() {
                word.push_str(&substitution(input).unwrap_or_else(|| "$".to_owned()));
                continue;
            }
            word.push(if c == '\\' { input.next_if(|&c| "\"\\$`".contains(c)).unwrap_or(c) } else { c });
        }
    }

    /// Where there is nothing to escape, it is part of a Windows path.
    fn backslash(&mut self, input: &mut Input) {
        let word = self.word();
        let is_name = input.peek().is_some_and(|&next| next.is_alphanumeric() || matches!(next, '.' | '_'));
        let is_path = !word.is_empty() && (is_name || word.contains('\\'));
        word.extend(if is_path { Some('\\') } else { input.next() });
    }

    /// PowerShell's `@'` and `@"`, which end at the start of a line.
    fn here_string(&mut self, input: &mut Input) {
        let end = format!("\n{}@", input.next().unwrap_or_default());
        let word = self.word();
        while !word.ends_with(&end)
            && let Some(c) = input.next()
        {
            word.push(c);
        }
    }

    fn redirect(&mut self, slot: Slot) {
        self.word.take_if(|word| matches!(word.as_bytes(), [b'0'..=b'9']));
        self.end_word();
        self.slot = slot;
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        match std::mem::take(&mut self.slot) {
            Slot::Word => self.command.words.push(word),
            Slot::Output => self.command.outputs.push(word),
            Slot::Delimiter if word == "-" => self.slot = Slot::Delimiter,
            Slot::Delimiter => self.documents.push((word.trim_start_matches('-').to_owned(), self.done.len())),
            Slot::Ignored => {}
        }
    }

    fn end_command(&mut self, then: Then) {
        self.end_word();
        self.slot = Slot::Word;
        let after_bracket = std::mem::take(&mut self.after_bracket);
        if self.command != Simple::default() {
            self.done.push(Simple { then, depth: self.depth, ..std::mem::take(&mut self.command) });
        } else if let Some(last) = self.done.last_mut().filter(|_| after_bracket) {
            last.then = then;
        }
    }

    fn read_documents(&mut self, input: &mut Input) {
        for (delimiter, reader) in std::mem::take(&mut self.documents) {
            let text = here_document(input, &delimiter);
            if let Some(command) = self.done.get_mut(reader) {
                command.input += &text;
            }
        }
    }
}

fn starts_here_string(input: &Input) -> bool {
    let mut ahead = input.clone();
    matches!((ahead.next(), ahead.next()), (Some('\'' | '"'), Some('\r' | '\n')))
}

/// Passes over the rest of a `$(…)`. If it is `cat` of a here-document, which may hold any bracket, gives that text.
fn substitution(input: &mut Input) -> Option<String> {
    let first: String = input.clone().take(80).take_while(|&c| c != '\n' && c != ')').collect();
    let delimiter = first.strip_prefix("cat").and_then(|rest| rest.trim_start().strip_prefix("<<"));
    let text = delimiter.map(|delimiter| {
        input.find(|&c| c == '\n');
        here_document(input, delimiter.trim_matches(['-', ' ', '\r', '\'', '"']))
    });
    skip_brackets(input, 1);
    text
}

fn here_document(input: &mut Input, delimiter: &str) -> String {
    let mut text = String::new();
    while input.peek().is_some() {
        let line: String = input.take_while(|&c| c != '\n').collect();
        if line.trim() == delimiter {
            break;
        }
        text.extend([&line, "\n"]);
    }
    text
}

fn skip_brackets(input: &mut Input, mut open: i32) {
    input.find(|c| {
        open += i32::from(*c == '(') - i32::from(*c == ')');
        open == 0
    });
}
