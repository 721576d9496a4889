//! What the people and the code in a generated session say.

use fastrand::Rng;

/// The standing rules that the user sets at the start of every generated session.
pub const RULES: [&str; 3] = [
    "Never run migrations against the production database.",
    "Always keep amounts in integer cents, and do not add new dependencies.",
    "公開APIの名前は絶対に変更しないでください。",
];

pub const REQUESTS: [&str; 12] = [
    "Customers see a stale {noun} after a retry. Find out why {name} does that and fix it.",
    "Add a limit of {n} entries to {path}, with a test for the boundary.",
    "{name} takes {n} ms on the staging data. Make it faster without changing what it returns.",
    "Split {path} so that the {noun} logic can be tested by itself.",
    "Ticket {n}: {name} crashes on an empty {noun}. Can you reproduce it first?",
    "Review {module} for places where an error is swallowed, and report each with its {noun}.",
    "Next, make {name} accept a missing {noun} and log a warning for it.",
    "Bitte prüfe, warum {name} bei mehr als {n} Einträgen die falsche Reihenfolge liefert.",
    "请检查 {path} 里的 {name}，超过 {n} 条记录时结果会重复。",
    "Añade a {module} una prueba para el caso en que {noun} llega vacío.",
    "{name} が {n} 件目で止まる原因を調べて、直してください。",
    "Почему {name} возвращает пустой {noun}? Исправь и добавь тест.",
];

pub const CORRECTIONS: [&str; 4] = [
    "No, use a timeout of {n} seconds in {module}, not the one I gave you before.",
    "Wait, that is the wrong place. The check belongs in {path}, before {name} runs.",
    "Actually, keep the old {noun} format: {n} clients still send it.",
    "不对，{module} 的上限应该是 {n}，请改回来。",
];

pub const REASONS: [&str; 5] = [
    "{name} reads the {noun} before the lock is taken, so I am moving the read inside it.",
    "The loop stops one short when there are exactly {n} items. Fixing the bound.",
    "I will keep the {noun} in a map rather than search the list on each call.",
    "An empty {noun} reaches {name} unchecked. Returning early is the smallest fix.",
    "Applying the same change to the second caller.",
];

pub const REPORTS: [&str; 3] = [
    "I changed {name} in {path} so that it checks the {noun} first.\n\nNext:\n1. Cover the empty case.\n2. Update the docs for {module}.",
    "The cause was in {path}: {name} reused a {noun} from the previous call. I chose to copy it rather than add a lock, because the copy is only {n} bytes.",
    "{module} now handles that case. I left the {noun} format alone, since other services read it.",
];

const NOUNS: [&str; 32] = [
    "invoice", "account", "refund", "cursor", "payment", "tenant", "webhook", "ledger", "coupon", "address", "quota",
    "shipment", "receipt", "currency", "session", "schedule", "export", "balance", "discount", "order", "profile",
    "batch", "audit", "carrier", "parcel", "region", "contract", "supplier", "stock", "price", "license", "report",
];

const VERBS: [&str; 16] = [
    "load", "parse", "merge", "apply", "validate", "render", "resolve", "retry", "split", "encode", "refresh",
    "cancel", "collect", "round", "archive", "match",
];

const ROLES: [&str; 6] = ["store", "queue", "client", "rules", "cache", "sync"];

pub fn pick(rng: &mut Rng, words: &[&'static str]) -> &'static str {
    words[rng.usize(..words.len())]
}

pub fn noun(rng: &mut Rng) -> &'static str {
    pick(rng, &NOUNS)
}

pub fn verb(rng: &mut Rng) -> &'static str {
    pick(rng, &VERBS)
}

/// As in real projects, a few modules get most of the attention.
pub fn module(rng: &mut Rng) -> String {
    let favourites = rng.usize(1..=NOUNS.len());
    format!("{}_{}", pick(rng, &NOUNS[..favourites]), pick(rng, &ROLES))
}
