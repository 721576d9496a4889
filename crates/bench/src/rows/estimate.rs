//! Token estimate: how far it is from o200k, beside Pi's four characters a token.

use pi_session::tokens::estimate;
use testkit::generate;

use crate::quality::{Session, texts};
use crate::sample::{Bench, tokens};
use crate::table::Line;

const PROSE: &str = "The build broke on Tuesday after we moved the invoices to the new queue. Nobody noticed until a \
    customer wrote in, because the alert only fires when the queue is empty, and it was full. Please find out why the \
    worker stops taking jobs, add a test that would have caught it, and tell me whether any invoice was sent twice.";
const CJK: &str = "周二把发票迁移到新队列以后，构建就失败了。请查明工作进程为什么停止处理任务，补上测试，并告诉我有没有重复发送的发票。\
    火曜日に請求書を新しいキューへ移してから、ビルドが失敗しています。ワーカーが止まる理由を調べて、テストを追加してください。\
    화요일에 청구서를 새 대기열로 옮긴 뒤부터 빌드가 실패합니다. 작업자가 멈추는 이유를 찾아서 테스트를 추가해 주세요.";
const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

pub fn measure(bench: &Bench) -> Vec<Line> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut samples = vec![
        ("prose", PROSE.to_owned()),
        ("code", generate::source(1, 20_000)),
        ("JSON", generate::session(1, 20_000).file("/project")),
        ("CJK", CJK.to_owned()),
        ("base64", (0..5000).map(|_| char::from(BASE64[rng.usize(..64)])).collect()),
    ];
    let real = bench.sessions.iter().flat_map(|path| Session::read(path).entries).flat_map(|entry| texts(&entry));
    samples.push(("real sessions", real.collect::<Vec<_>>().join("\n")));
    let line = |(kind, text): (&str, String)| {
        let exact = tokens(&text) as f64;
        let [pi, ours] = [text.encode_utf16().count() / 4, estimate(&text)].map(|it| 100.0 * (it as f64 / exact - 1.0));
        let line = Line::new(format!("Token estimate: {kind}"), format!("{pi:+.0}%"), format!("{ours:+.0}%"));
        line.target("within 15%", ours.abs() <= 15.0)
    };
    samples.into_iter().filter(|(_, text)| !text.is_empty()).map(line).collect()
}
