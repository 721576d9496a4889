//! A compact set of words.

use std::ops::Range;

use hashbrown::HashTable;

use crate::text::hash;

/// Numbers words in the order in which they first come.
#[derive(Default)]
pub struct Vocabulary {
    /// Every word, each followed by a line break, so that one scan searches them all.
    text: String,
    /// Where each word's line break is.
    ends: Vec<u32>,
    table: HashTable<u32>,
}

impl Vocabulary {
    pub fn find(&self, word: &str) -> Option<u32> {
        self.table
            .find(hash(word), |&number| self.text.as_bytes()[place(&self.ends, number)] == *word.as_bytes())
            .copied()
    }

    /// The number of `new`, which is added if need be.
    pub fn add(&mut self, new: &str) -> u32 {
        self.find(new).unwrap_or_else(|| {
            let number = self.ends.len() as u32;
            self.ends.push((self.text.len() + new.len()) as u32);
            self.text.extend([new, "\n"]);
            self.table.insert_unique(hash(new), number, |&number| hash(&self.text[place(&self.ends, number)]));
            number
        })
    }

    /// The words that hold `part`, once for each time that they do.
    pub fn containing<'a>(&'a self, part: &'a str) -> impl Iterator<Item = u32> + 'a {
        let found = memchr::memmem::find_iter(self.text.as_bytes(), part);
        found.map(|at| self.ends.partition_point(|&end| end as usize <= at) as u32)
    }
}

fn place(ends: &[u32], number: u32) -> Range<usize> {
    let start = number.checked_sub(1).map_or(0, |before| ends[before as usize] + 1);
    start as usize..ends[number as usize] as usize
}
