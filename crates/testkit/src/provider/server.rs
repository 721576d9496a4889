//! One connection: HTTP with server-sent events, or a WebSocket.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::error::Error;
use std::io::Read;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures::future::{Either, select};
use futures::{SinkExt, Stream, StreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Bytes, Frame, Incoming};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::reply::{Ending, Gate};
use super::request::{Arrival, End};
use super::stage::{Stage, Take, lock};
use super::wire;
use crate::{Protocol, json_text, patience};

const POLL: Duration = Duration::from_millis(5);
const KEEP_ALIVE: Duration = Duration::from_millis(100);

type Response = hyper::Response<UnsyncBoxBody<Bytes, Infallible>>;
type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Serves a connection until Pi closes it. Each has a thread of its own, so that one large request delays no other.
pub fn serve(socket: std::net::TcpStream, stage: &Arc<Mutex<Stage>>) -> Outcome<()> {
    socket.set_nodelay(true)?;
    socket.set_nonblocking(true)?;
    let upgrade = Mutex::new(None);
    let service = hyper::service::service_fn(|request| answer(request, stage, &upgrade));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let socket = TokioIo::new(tokio::net::TcpStream::from_std(socket)?);
        hyper::server::conn::http1::Builder::new().serve_connection(socket, service).with_upgrades().await?;
        let upgrade = upgrade.lock().expect("only this thread has it").take();
        match upgrade {
            Some((upgrade, arrival)) => converse(upgrade, arrival, stage).await,
            None => Ok(()),
        }
    })
}

async fn answer(
    mut request: hyper::Request<Incoming>,
    stage: &Mutex<Stage>,
    upgrade: &Mutex<Option<(OnUpgrade, Arrival)>>,
) -> Outcome<Response> {
    let headers = request.headers().iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap_or("").into()));
    let arrival = Arrival { path: request.uri().path().into(), headers: headers.collect::<BTreeMap<_, String>>() };
    let head = hyper::Response::builder();
    let whole = |body: String| Full::from(body).boxed_unsync();
    if let Some(key) = arrival.headers.get("sec-websocket-key") {
        let head = head.status(101).header("connection", "upgrade").header("upgrade", "websocket");
        let head = head.header("sec-websocket-accept", derive_accept_key(key.as_bytes()));
        *upgrade.lock().expect("only this thread has it") = Some((hyper::upgrade::on(&mut request), arrival));
        return Ok(head.body(whole(String::new()))?);
    }
    let mut body = request.into_body().collect().await?.to_bytes();
    if arrival.headers.get("content-encoding").is_some_and(|encoding| encoding == "zstd") {
        let mut plain = Vec::new();
        ruzstd::decoding::StreamingDecoder::new(&body[..])?.read_to_end(&mut plain)?;
        body = plain.into();
    }
    let body = json_text::parse(&body)?;
    let take = lock(stage).take(arrival, body);
    hold_back(&take).await;
    let (protocol, reply) = (take.request.protocol, &take.reply);
    if reply.error.is_none() && !take.request.is_classification() {
        let frames = events(take).map(move |event| Ok(Frame::data(wire::frame(protocol, event.as_ref()).into())));
        return Ok(head.header("content-type", "text/event-stream").body(StreamBody::new(frames).boxed_unsync())?);
    }
    take.end(End::Answered);
    let head = head.header("content-type", "application/json");
    let head = reply.retry_after.iter().fold(head, |head, seconds| head.header("retry-after", seconds.to_string()));
    Ok(match &reply.error {
        Some((status, message)) => {
            head.status(*status).body(whole(wire::error(protocol, *status, message).to_string()))
        }
        None => head.body(whole(reply.classification(&take.request).to_string())),
    }?)
}

/// Answers each request on a WebSocket in turn.
async fn converse(upgrade: OnUpgrade, arrival: Arrival, stage: &Mutex<Stage>) -> Outcome<()> {
    let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
    let socket = WebSocketStream::from_raw_socket(TokioIo::new(upgrade.await?), Role::Server, Some(config)).await;
    let (mut sink, mut messages) = socket.split();
    while let Some(message) = messages.next().await.transpose()?.filter(|message| message.is_text()) {
        let body = json_text::parse(&message.into_data())?;
        let take = lock(stage).take(arrival.clone(), body);
        let reply = async {
            hold_back(&take).await;
            let Some((status, message)) = &take.reply.error else {
                let stays_open = take.reply.ending == Ending::Whole;
                let mut events = pin!(events(take));
                while let Some(event) = events.next().await {
                    sink.send(event.unwrap_or(json!({"type": "keepalive"})).to_string().into()).await?;
                }
                return Outcome::Ok(stays_open);
            };
            take.end(End::Answered);
            // The real service refuses a credential at the handshake. After either, Pi asks again over HTTP.
            if *status != 401 {
                let mut error = wire::error(Protocol::CodexSocket, *status, message);
                (error["type"], error["status"]) = (json!("error"), json!(status));
                sink.send(error.to_string().into()).await?;
            }
            Ok(*status != 401)
        };
        if !matches!(select(pin!(reply), messages.next()).await, Either::Left((Ok(true), _))) {
            break;
        }
    }
    Ok(sink.close().await?)
}

async fn hold_back(take: &Take) {
    pause(take.reply.delay).await;
    let start = Instant::now();
    while !take.reply.gate.as_ref().is_none_or(Gate::is_open) && start.elapsed() < 2 * patience() {
        pause(POLL).await;
    }
}

/// The reply's events at its pace. `None` is a keep-alive.
fn events(take: Take) -> impl Stream<Item = Option<Value>> + Send {
    let wire::Events { parts, last } = wire::write(&take.request, &take.turn);
    let wait = |length: Duration| stream::once(pause(length)).filter_map(async |()| None);
    let pace = take.reply.pace;
    let parts = stream::iter(parts).flat_map(move |part| stream::iter(part).map(Some).chain(wait(pace)));
    let ending = take.reply.ending;
    let beats = if ending == Ending::KeepsAlive { (2 * patience()).div_duration_f32(KEEP_ALIVE) as usize } else { 0 };
    let beats = stream::repeat(()).take(beats).flat_map(move |()| stream::iter([None]).chain(wait(KEEP_ALIVE)));
    let silence = wait(if ending == Ending::Hangs { 2 * patience() } else { Duration::ZERO });
    let last = stream::once(async move {
        take.end(End::Answered);
        stream::iter(last).filter(move |_| std::future::ready(ending == Ending::Whole)).map(Some)
    });
    parts.chain(beats).chain(silence).chain(last.flatten())
}

async fn pause(length: Duration) {
    if !length.is_zero() {
        tokio::time::sleep(length).await;
    }
}
