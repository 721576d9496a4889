//! What was missed, the scores, and the bills.

use replay::Played;

use crate::roles::{KINDS, Question, THIRDS};

/// One session's results.
pub struct Paper {
    pub session: String,
    pub questions: Vec<Question>,
    /// One for each system.
    pub sittings: Vec<Sitting>,
}

/// One session under one system.
pub struct Sitting {
    pub played: Played,
    pub dollars: f64,
    pub answers: Vec<String>,
    pub marks: Vec<f64>,
}

pub fn render(systems: &[String], papers: &[Paper]) -> String {
    let row = |name: &str, cell: &dyn Fn(usize) -> String| {
        format!("{name:32}{}\n", (0..systems.len()).map(|system| format!("{:>16}", cell(system))).collect::<String>())
    };
    let score = |name: &str, papers: &[Paper], counts: &dyn Fn(&Question) -> bool| {
        row(name, &|system| {
            let marked = papers.iter().flat_map(|paper| paper.questions.iter().zip(&paper.sittings[system].marks));
            let marks: Vec<_> = marked.filter(|(question, _)| counts(question)).map(|(_, mark)| *mark).collect();
            format!("{:.1}%", 100.0 * marks.iter().sum::<f64>() / marks.len() as f64)
        })
    };
    let count = |name: &str, papers: &[Paper], of: fn(&Played) -> usize| {
        row(name, &|system| papers.iter().map(|it| of(&it.sittings[system].played)).sum::<usize>().to_string())
    };
    let bill = |name: &str, papers: &[Paper]| {
        let dollars = |system: usize| papers.iter().map(|paper| paper.sittings[system].dollars).sum::<f64>();
        row(name, &|system| format!("${:.2} ({:.2})", dollars(system), dollars(system) / dollars(0)))
    };
    let by_session = |row: &dyn Fn(&str, &[Paper]) -> String| -> String {
        papers.chunks(1).map(|one| row(&format!("  {}", one[0].session), one)).collect()
    };
    let questions: usize = papers.iter().map(|paper| paper.questions.len()).sum();
    let mut text: String = papers.iter().map(|paper| paper.misses(systems)).collect();
    text += &row("", &|system| systems[system].clone());
    text += &score(&format!("Score, {questions} questions"), papers, &|_| true);
    text.extend(KINDS.map(|kind| score(&format!("  {kind}"), papers, &|question| question.kind == kind)));
    text.extend(THIRDS.map(|third| score(&format!("  third {third}"), papers, &|question| question.third == third)));
    text += &by_session(&|name, one| score(name, one, &|_| true));
    text += &bill(&format!("Bill (of {})", systems[0]), papers);
    text += &by_session(&bill);
    text += &count("Compactions", papers, |played| played.checkpoints.len());
    text += &by_session(&|name, one| count(name, one, |played| played.checkpoints.len()));
    text += &count("Summary requests", papers, |played| played.summaries().count());
    text +=
        &count("  mostly from the cache", papers, |it| it.summaries().filter(|it| it.cached * 2 > it.input).count());
    text += &count("Warnings", papers, |played| played.warnings.len());
    text += "Tokens of the last request\n";
    text + &by_session(&|name, one| count(name, one, |played| played.steps().last().map_or(0, |step| step.input)))
}

impl Paper {
    fn misses(&self, systems: &[String]) -> String {
        let mut text = String::new();
        for (index, Question { third, kind, question, answer }) in self.questions.iter().enumerate() {
            let missed = systems.iter().zip(&self.sittings).filter(|(_, sitting)| sitting.marks[index] < 1.0);
            let line = |(system, it): (&String, &Sitting)| {
                format!("  {system} ({}): {}\n", it.marks[index], it.answers[index].replace('\n', " "))
            };
            let lines: String = missed.map(line).collect();
            if !lines.is_empty() {
                text += &format!("{} {} ({kind}, third {third}): {question}\n", self.session, index + 1);
                text += &format!("  reference: {answer}\n{lines}\n");
            }
        }
        text
    }
}
