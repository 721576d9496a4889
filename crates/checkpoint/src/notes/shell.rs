//! Splits a shell script into simple commands. It never fails: what it cannot follow stays a word.
//!
//! Word splitters know quotes but not operators or here-documents, and full parsers are too large to load.

use std::iter::Peekable;
use std::str::Chars;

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
            ';' | '(' | ')' => self.end_command(Then::Next),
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
            '\\' if eat('\n') => {}
            '$' if eat('(') => self.substitution(input),
            '#' if self.word.is_none() => while input.next_if(|&c| c != '\n').is_some() {},
            '\\' => self.word().extend(input.next()),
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
            word.push(if c == '\\' { input.next_if(|&c| "\"\\$`".contains(c)).unwrap_or(c) } else { c });
        }
    }

    /// Its value is unknown, so it leaves only a `$`.
    fn substitution(&mut self, input: &mut Input) {
        self.word().push('$');
        let mut depth = 1;
        input.find(|c| {
            depth += i32::from(*c == '(') - i32::from(*c == ')');
            depth == 0
        });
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
        if self.command != Simple::default() {
            self.done.push(Simple { then, ..std::mem::take(&mut self.command) });
        } else if let Some(last) = self.done.last_mut().filter(|_| then != Then::Next) {
            // The operator follows a closing bracket.
            last.then = then;
        }
    }

    fn read_documents(&mut self, input: &mut Input) {
        for (delimiter, reader) in std::mem::take(&mut self.documents) {
            while input.peek().is_some() {
                let line: String = input.take_while(|&c| c != '\n').collect();
                if line.trim() == delimiter {
                    break;
                }
                if let Some(command) = self.done.get_mut(reader) {
                    command.input.extend([&line, "\n"]);
                }
            }
        }
    }
}
