//! The loops and little servers that stand-ins are made of.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::Bed;
use crate::changes::Changes;

/// A controller makes a pass this often even if nothing in the cluster has changed, because a script may have ended,
/// a registry may have a new image, or its last pass may have failed.
const RESYNC: Duration = Duration::from_secs(1);

/// A thread that runs until this is dropped.
pub struct Background {
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
    /// Where the thread waits for connections, if it is a server.
    listening_on: Option<SocketAddr>,
}

impl Bed {
    /// Runs a stand-in controller. It makes a pass when any object has changed, with at least `pause` between passes.
    pub fn on_change(
        &self,
        pause: Duration,
        mut pass: impl FnMut() -> Result<()> + Send + 'static,
    ) -> Result<Background> {
        let mut changes = Changes::watch(&self.etcd)?;
        let mut next_resync = Instant::now();
        Ok(Background::every(pause, move || {
            if !changes.take() && Instant::now() < next_resync {
                return Ok(());
            }
            let outcome = pass();
            next_resync = Instant::now() + RESYNC;
            outcome
        }))
    }
}

impl Background {
    /// Makes one pass after another. As in any controller, a pass that fails is simply followed by the next.
    pub fn every(pause: Duration, mut pass: impl FnMut() -> Result<()> + Send + 'static) -> Self {
        let is_over = Arc::new(AtomicBool::new(false));
        let seen = is_over.clone();
        let thread = std::thread::spawn(move || {
            while !seen.load(Ordering::SeqCst) {
                _ = pass();
                std::thread::sleep(pause);
            }
        });
        Background { is_over, thread: Some(thread), listening_on: None }
    }

    /// Listens on a free port of loopback, which it returns, and hands each connection to a thread of its own.
    pub(crate) fn serve(handle: impl Fn(TcpStream) -> Result<()> + Send + Sync + 'static) -> Result<(Self, u16)> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let (address, handle) = (listener.local_addr()?, Arc::new(handle));
        let accept = move || {
            let ((stream, _), handle) = (listener.accept()?, handle.clone());
            stream.set_nodelay(true)?;
            std::thread::spawn(move || handle(stream));
            Ok(())
        };
        let mut server = Background::every(Duration::ZERO, accept);
        server.listening_on = Some(address);
        Ok((server, address.port()))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::SeqCst);
        // A server sleeps until someone connects, so one last connection wakes it.
        _ = self.listening_on.map(TcpStream::connect);
        _ = self.thread.take().map(JoinHandle::join);
    }
}

pub(crate) fn read_request(stream: impl Read) -> Result<http::Request<Vec<u8>>> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next().context("no request")?;
    let mut words = first.split(' ');
    let mut request =
        http::Request::builder().method(words.next().unwrap_or_default()).uri(words.next().unwrap_or_default());
    let mut length = 0;
    for line in lines {
        match line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value)) {
            Some((name, value)) if name == "content-length" => length = value.parse()?,
            Some((name, value)) if name != "host" => request = request.header(name, value),
            _ => {}
        }
    }
    let mut body = vec![0; length];
    reader.read_exact(&mut body)?;
    Ok(request.body(body)?)
}

pub(crate) fn respond(mut stream: impl Write, status: u16, body: &str) -> Result<()> {
    let head =
        format!("HTTP/1.1 {status} -\r\nConnection: close\r\nRetry-After: 0\r\nContent-Length: {}\r\n\r\n", body.len());
    stream.write_all((head + body).as_bytes())?;
    Ok(stream.flush()?)
}
