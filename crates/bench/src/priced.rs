//! A session played live under one way of compacting, and what its requests cost at a price list.

use std::fs::File;
use std::io::BufReader;

use bill::Alternative;
use pi_session::{Purpose, Usage};
use schedule::{NotesFrom, Prices, REREAD, Rates, Reported};
use testkit::{Model, Pi, Reply, Request, Value, json};

use crate::replay::Recording;
use crate::sample::ours;

/// What the exam's summariser wrote: for one request of stock Pi's, and for each word that our request allows.
pub const STOCK_ANSWER_TOKENS: usize = 1_700;
const TOKENS_PER_WORD_ALLOWED: f64 = 1.6;

/// A provider's prices for its large model, and for a cheap one.
pub struct PriceList {
    pub name: &'static str,
    large: [f64; 4],
    /// A size, and the large model's rates above it.
    above: Option<(u64, [f64; 4])>,
    cheap: [f64; 4],
}

/// Dollars for a million tokens in, out, from the cache and into it.
pub const PRICE_LISTS: [PriceList; 3] = [
    PriceList { name: "Claude", large: [5.0, 25.0, 0.5, 6.25], above: None, cheap: [1.0, 5.0, 0.1, 1.25] },
    PriceList {
        name: "GPT",
        large: [2.0, 10.0, 0.1, 2.5],
        above: Some((272_000, [4.0, 15.0, 0.2, 5.0])),
        cheap: [1.0, 5.0, 0.05, 1.25],
    },
    PriceList { name: "DeepSeek", large: [1.32, 3.96, 0.044, 0.0], above: None, cheap: [0.3, 1.2, 0.006, 0.0] },
];

#[derive(Clone, Copy, PartialEq)]
pub enum Summariser {
    Cheap,
    Conversation,
}

/// The calls of one replay.
pub struct Played {
    session: pi_session::file::Session,
    summariser: Summariser,
    pub compactions: usize,
}

impl PriceList {
    fn prices(&self, summariser: Summariser) -> Prices {
        let rates =
            |[input, output, cache_read, cache_write]: [f64; 4]| Rates { input, output, cache_read, cache_write };
        let tiers = self.above.iter().map(|&(size, above)| (Reported(size), rates(above))).collect();
        match summariser {
            Summariser::Cheap => Prices { base: rates(self.cheap), tiers: Vec::new() },
            Summariser::Conversation => Prices { base: rates(self.large), tiers },
        }
    }

    fn models(&self, window: usize) -> [Model; 2] {
        let [input, output, read, write] = self.large;
        let large = Model::new("mock/chat").window(window).prices(input, output).cache_prices(read, write);
        let large = self.above.iter().fold(large, |model, &(size, rates)| model.prices_above(size as usize, rates));
        [large, Model::new("mock/cheap").prices(self.cheap[0], self.cheap[1])]
    }
}

impl Played {
    pub fn stock(recording: &Recording, list: &PriceList, window: usize) -> Self {
        let setup = list.models(window).into_iter().fold(Pi::stock(), |setup, model| setup.model(model));
        Self::of(&recording.play(setup, &Reply::text(filler(STOCK_ANSWER_TOKENS))), Summariser::Conversation)
    }

    /// Under `verified`, with this `compactAt`.
    pub fn ours(
        recording: &Recording,
        list: &PriceList,
        window: usize,
        summariser: Summariser,
        compact_at: Value,
    ) -> Self {
        let model = if summariser == Summariser::Cheap { "cheap" } else { "chat" };
        let setup =
            ours(json!({"method": "verified", "model": {"provider": "mock", "model": model}, "compactAt": compact_at}));
        let pi =
            recording.play_with(list.models(window).into_iter().fold(setup, |setup, model| setup.model(model)), notes);
        assert!(pi.compactions().iter().all(|it| it["details"]["method"] == "verified"), "{}", pi.since(0).text());
        Self::of(&pi, summariser)
    }

    /// The dollars of every call, and of the files that each compaction has the agent read again.
    pub fn dollars(&self, list: &PriceList) -> f64 {
        let conversation = list.prices(Summariser::Conversation);
        let price = |usage: &Usage| {
            let [input, read, written, output] =
                [usage.tokens.input, usage.tokens.cache_read, usage.tokens.cache_write, usage.tokens.output]
                    .map(|tokens| Reported(tokens.into()));
            let size = input + read + written;
            let prices =
                list.prices(if usage.purpose == Purpose::Reply { Summariser::Conversation } else { self.summariser });
            // A step's new input goes into the cache, and a summary's does not.
            let (written, plain) = if usage.purpose == Purpose::Reply {
                (input + written, Reported(0))
            } else {
                (Reported(0), input + written)
            };
            prices.read(read, size) + prices.write(written, size) + prices.uncached(plain, output, size)
        };
        let calls: f64 = self.session.branch.iter().filter_map(|entry| entry.usage.as_deref()).map(price).sum();
        calls + self.compactions as f64 * conversation.write(REREAD, REREAD)
    }

    /// What `ferropi bill` says of this session's file: its cost under `auto`.
    pub fn estimate_for_auto(&self, list: &PriceList, window: usize, summariser: Summariser) -> f64 {
        let mut recording = bill::Recording::default();
        self.session.branch.iter().for_each(|entry| recording.push(entry));
        let writer = if summariser == Summariser::Cheap {
            NotesFrom::PackedView(list.prices(summariser))
        } else {
            NotesFrom::CachedPrompt
        };
        recording.replay(&Alternative::Auto(writer), Some(window.into())).dollars
    }

    fn of(pi: &Pi, summariser: Summariser) -> Self {
        let file = File::open(pi.state()["sessionFile"].as_str().expect("a saved session")).expect("Pi has written it");
        let session = pi_session::file::parse(BufReader::new(file)).expect("Pi's own file");
        Self { session, summariser, compactions: pi.compactions().len() }
    }
}

/// Notes of the length that the request allows, a quarter of them about the present.
fn notes(request: &Request) -> Reply {
    let text = &request.last().text;
    let limit = |phrase: &str| text.rsplit_once(phrase)?.1.split(' ').next()?.parse::<f64>().ok();
    let tokens = |words: f64| (words * TOKENS_PER_WORD_ALLOWED) as usize;
    Reply::text(match (limit("Use about ").map(tokens), limit("one of at most ").map(tokens)) {
        (_, Some(merged)) => format!("## Work\n{}", filler(merged)),
        (Some(all), _) => {
            format!("## Work\n{}## State\n{}## Next steps\n- Go on.", filler(all / 4 * 3), filler(all / 4))
        }
        _ => panic!("the request names no length"),
    })
}

/// Of about as many tokens by the provider's count as by ours.
fn filler(tokens: usize) -> String {
    (0..tokens / 12).map(|line| format!("- Changed the parser in part {line:03} as agreed.\n")).collect()
}
