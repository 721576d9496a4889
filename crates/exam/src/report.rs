//! The scores, the sizes, and what was missed.

use std::collections::BTreeSet;

use crate::roles::Question;
use crate::systems::{Summary, System, tokens};

/// One session's results.
pub struct Paper {
    pub session: String,
    pub questions: Vec<Question>,
    /// Each system with its summary and the reader's answers.
    pub sittings: Vec<(System, Summary, Vec<String>)>,
    /// By sitting and question.
    pub marks: Vec<Vec<f64>>,
}

pub fn render(papers: &[Paper]) -> String {
    if papers.is_empty() {
        return String::new();
    }
    let systems: BTreeSet<System> = papers.iter().flat_map(|paper| &paper.sittings).map(|sitting| sitting.0).collect();
    let row = |name: &str, cell: &dyn Fn(System) -> String| {
        format!("{name:24}{}\n", systems.iter().map(|&system| format!("{:>16}", cell(system))).collect::<String>())
    };
    let score = |name: &str, counts: &dyn Fn(&Paper, &Question) -> bool| {
        row(name, &|system| {
            let marks = papers.iter().flat_map(|paper| {
                let marked =
                    paper.sitting(system).into_iter().flat_map(|at| paper.questions.iter().zip(&paper.marks[at]));
                marked.filter(|(question, _)| counts(paper, question)).map(|(_, mark)| mark * 100.0)
            });
            mean(marks).map_or(String::new(), |mean| format!("{mean:.1}%"))
        })
    };
    let size = |name: &str, papers: &[Paper], size: fn(&Summary) -> usize| {
        row(name, &|system| {
            let sizes = papers.iter().filter_map(|paper| Some(size(&paper.sittings[paper.sitting(system)?].1) as f64));
            mean(sizes).map_or(String::new(), |mean| format!("{mean:.0}"))
        })
    };
    let count: usize = papers.iter().map(|paper| paper.questions.len()).sum();
    let kinds: BTreeSet<&str> = papers.iter().flat_map(|paper| &paper.questions).map(|it| &*it.kind).collect();
    let mut text: String = papers.iter().map(Paper::misses).collect();
    text += &row("", &|system| system.to_string());
    text += &score(&format!("Score, {count} questions"), &|_, _| true);
    text.extend(
        papers.iter().map(|one| score(&format!("  {}", one.session), &|paper, _| paper.session == one.session)),
    );
    text.extend(kinds.iter().map(|kind| score(&format!("  {kind}"), &|_, question| question.kind == *kind)));
    text += &size("Size, mean tokens", papers, |summary| tokens(&summary.text));
    text.extend(papers.chunks(1).map(|one| size(&format!("  {}", one[0].session), one, |it| tokens(&it.text))));
    text += &size("Sent to the summariser", papers, |summary| summary.input);
    text + &size("Written by it", papers, |summary| summary.output)
}

impl Paper {
    fn sitting(&self, system: System) -> Option<usize> {
        self.sittings.iter().position(|sitting| sitting.0 == system)
    }

    fn misses(&self) -> String {
        let mut text = String::new();
        for (index, Question { kind, question, answer }) in self.questions.iter().enumerate() {
            let missed = self.sittings.iter().zip(&self.marks).filter(|(_, marks)| marks[index] < 1.0);
            let line = |((system, _, answers), marks): (&(System, Summary, Vec<String>), &Vec<f64>)| {
                format!("  {system} ({}): {}\n", marks[index], answers[index].replace('\n', " "))
            };
            let lines: String = missed.map(line).collect();
            if !lines.is_empty() {
                text +=
                    &format!("{} {} ({kind}): {question}\n  reference: {answer}\n{lines}\n", self.session, index + 1);
            }
        }
        text
    }
}

fn mean(figures: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = figures.fold((0.0, 0.0), |(sum, count), figure| (sum + figure, count + 1.0));
    (count > 0.0).then_some(sum / count)
}
