//! Watches the API server's storage, through the JSON gateway of etcd.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{Receiver, TryRecvError, channel};

use anyhow::{Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

/// Tells which objects have been written. One watch on etcd does that for every kind, even for those that are defined
/// later, and it costs nothing while the cluster is at rest.
pub(crate) struct Changes {
    connection: TcpStream,
    keys: Receiver<String>,
}

impl Changes {
    pub(crate) fn watch(etcd_url: &str) -> Result<Self> {
        // The range holds every key that starts with `/registry/`, since `0` is the character after `/`.
        let [key, range_end] = ["/registry/", "/registry0"].map(|key| BASE64_STANDARD.encode(key));
        let body = json!({"create_request": {"key": key, "range_end": range_end}}).to_string();
        let mut connection = TcpStream::connect(etcd_url.trim_start_matches("http://"))?;
        // In HTTP/1.0 the answer is not cut into chunks, so each line of its body is one message.
        write!(connection, "POST /v3/watch HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len())?;
        let mut lines = BufReader::new(connection.try_clone()?).lines().map_while(Result::ok);
        let first = lines.find(|line| line.starts_with('{')).unwrap_or_default();
        ensure!(first.contains(r#""created":true"#), "etcd refuses a watch: {first}");
        let (sender, keys) = channel();
        std::thread::spawn(move || lines.flat_map(|line| keys_in(&line)).try_for_each(|key| sender.send(key)));
        Ok(Changes { connection, keys })
    }

    /// The keys that were written since the last call, or `None` if the watch has broken.
    pub(crate) fn take_keys(&mut self) -> Option<Vec<String>> {
        let mut keys = Vec::new();
        loop {
            match self.keys.try_recv() {
                Ok(key) => keys.push(key),
                Err(TryRecvError::Empty) => return Some(keys),
                Err(TryRecvError::Disconnected) => return None,
            }
        }
    }

    /// Whether anything was written since the last call. A watch that has broken always says yes.
    pub(crate) fn take(&mut self) -> bool {
        self.take_keys().is_none_or(|keys| !keys.is_empty())
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        // This ends the thread that reads it.
        _ = self.connection.shutdown(Shutdown::Both);
    }
}

fn keys_in(message: &str) -> Vec<String> {
    let message: Value = serde_json::from_str(message).unwrap_or_default();
    let events = message["result"]["events"].as_array().into_iter().flatten();
    let keys = events.filter_map(|event| BASE64_STANDARD.decode(event["kv"]["key"].as_str()?).ok());
    keys.map(|key| String::from_utf8_lossy(&key).into()).collect()
}
