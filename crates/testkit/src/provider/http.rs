//! One request and its reply on a connection. A server library would hide when Pi hangs up, which tests ask about.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Gate, Reply, Request};
use crate::{PATIENCE, json_text};

pub fn read(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |wanted: &str| {
        let mut fields = head.iter().filter_map(|line| line.split_once(": "));
        fields.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map_or("", |(_, value)| value)
    };
    let mut body = vec![0; header("content-length").parse().map_err(io::Error::other)?];
    reader.read_exact(&mut body)?;
    let provider = head[0].split('/').nth(1).unwrap_or_default();
    Ok(Request::new(provider, header("authorization").to_owned(), json_text::parse(&body)?))
}

/// Fails if Pi hangs up first.
pub fn answer(mut stream: &TcpStream, request: &Request, reply: &Reply) -> io::Result<()> {
    stream.set_nodelay(true)?;
    pause(stream, reply.delay)?;
    hold(stream, || reply.gate.as_ref().is_none_or(Gate::is_open))?;
    if let Some((status, message)) = &reply.error {
        return send_json(stream, *status, &json!({"error": {"message": message}}));
    }
    if request.is_classification() {
        return send_json(stream, 200, &reply.classification(request));
    }
    stream.write_all(head(200, "text/event-stream").as_bytes())?;
    for chunk in reply.chunks() {
        stream.write_all(format!("data: {chunk}\n\n").as_bytes())?;
        pause(stream, reply.pace)?;
    }
    hold(stream, || !reply.stalls)?;
    if reply.breaks_off {
        return Ok(());
    }
    stream.write_all(format!("data: {}\n\ndata: [DONE]\n\n", reply.last_chunk(request)).as_bytes())
}

fn head(status: u16, content_type: &str) -> String {
    format!("HTTP/1.1 {status} Scripted\r\nContent-Type: {content_type}\r\nConnection: close\r\n\r\n")
}

fn send_json(mut stream: &TcpStream, status: u16, body: &Value) -> io::Result<()> {
    stream.write_all(format!("{}{body}", head(status, "application/json")).as_bytes())
}

fn pause(stream: &TcpStream, length: Duration) -> io::Result<()> {
    let start = Instant::now();
    hold(stream, || start.elapsed() >= length)
}

fn hold(stream: &TcpStream, is_over: impl Fn() -> bool) -> io::Result<()> {
    let start = Instant::now();
    stream.set_read_timeout(Some(Duration::from_millis(5)))?;
    while !is_over() {
        let waits = |error: io::Error| {
            matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
        };
        if !stream.peek(&mut [0]).is_err_and(waits) {
            return Err(ErrorKind::ConnectionAborted.into());
        }
        if start.elapsed() > 2 * PATIENCE {
            return Err(ErrorKind::TimedOut.into());
        }
    }
    Ok(())
}
