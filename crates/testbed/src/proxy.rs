//! A proxy in front of the API server, which makes the faults that a test asks for.

use std::io::Write;
use std::net::TcpStream;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use http_body_util::BodyExt;
use serde_json::json;

use crate::background::{Background, read_request, respond};
use crate::{Bed, Rest};

pub enum Fault {
    None,
    /// The request never reaches the server.
    Status(u16),
    /// The server acts, then this runs, and the connection ends with no answer.
    LostReply(Box<dyn FnOnce() + Send>),
    /// The answer ends in the middle of its body.
    CutOff,
    /// The connection ends before the request reaches the server.
    Reset,
    /// The request never reaches the server, and the connection stays open until the client gives up.
    Stall,
    Delay(std::time::Duration),
}

pub struct Proxy {
    pub url: String,
    kubeconfig: PathBuf,
    _server: Background,
}

impl Proxy {
    pub fn kubeconfig(&self) -> String {
        self.kubeconfig.display().to_string()
    }
}

impl Bed {
    /// Starts a proxy. `choose` picks each request's fault from its method and URI, for one request at a time.
    pub fn proxy(&self, choose: impl FnMut(&str, &str) -> Fault + Send + 'static) -> Result<Proxy> {
        let (upstream, choose) = (Rest::from_kubeconfig(&self.kubeconfig())?, Mutex::new(choose));
        let (server, port) = Background::serve(move |stream| {
            let request = read_request(&stream)?;
            let fault = choose.lock().unwrap_or_else(PoisonError::into_inner)(
                request.method().as_str(),
                &request.uri().to_string(),
            );
            if let Fault::Delay(time) = fault {
                std::thread::sleep(time);
            }
            match fault {
                Fault::Reset => Ok(()),
                Fault::Stall => Ok(std::io::copy(&mut &stream, &mut std::io::sink()).map(drop)?),
                _ => upstream.runtime.block_on(forward(&upstream, request, fault, stream)),
            }
        })?;
        let kubeconfig = self.folder().join(format!("proxy-{port}"));
        let url = format!("http://127.0.0.1:{port}");
        let config = json!({"current-context": "proxy", "contexts": [{"name": "proxy", "context": {"cluster": "proxy"}}],
            "clusters": [{"name": "proxy", "cluster": {"server": url}}]});
        std::fs::write(&kubeconfig, config.to_string())?;
        Ok(Proxy { url, kubeconfig, _server: server })
    }
}

async fn forward(upstream: &Rest, request: http::Request<Vec<u8>>, fault: Fault, mut stream: TcpStream) -> Result<()> {
    if let Fault::Status(code) = fault {
        return respond(
            stream,
            code,
            &json!({"kind": "Status", "code": code, "message": format!("the proxy says {code}")}).to_string(),
        );
    }
    let (head, mut body) = upstream.client.send(request.map(Into::into)).await?.into_parts();
    if let Fault::LostReply(then) = fault {
        then();
        return Ok(());
    }
    let encoding = head.headers.get(http::header::CONTENT_ENCODING).and_then(|name| name.to_str().ok());
    let encoding = encoding.map(|name| format!("Content-Encoding: {name}\r\n")).unwrap_or_default();
    let status = head.status.as_u16();
    write!(stream, "HTTP/1.1 {status} -\r\n{encoding}Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n")?;
    if matches!(fault, Fault::CutOff) {
        return Ok(stream.write_all(b"10\r\n{\"type\":")?);
    }
    while let Some(frame) = body.frame().await {
        if let Some(data) = frame?.data_ref().filter(|data| !data.is_empty()) {
            stream.write_all(&[format!("{:x}\r\n", data.len()).as_bytes(), data, b"\r\n"].concat())?;
        }
    }
    Ok(stream.write_all(b"0\r\n\r\n")?)
}
