//! Serves a repository over Git's HTTP protocol on loopback, for a client that takes no `file://` address.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::background::read_request;
use crate::process::program;
use crate::{Background, Repository};

impl Repository {
    /// Returns the server, and the address from which the repository can be cloned.
    pub(crate) fn serve(&self) -> Result<(Background, String)> {
        let folder = self.folder().to_owned();
        let (server, port) = Background::serve(move |mut stream| {
            let request = read_request(&mut stream)?;
            let is_greeting = request.method() == "GET";
            let mut git = Command::new(program("git")?);
            git.env_clear().args(["upload-pack", "--stateless-rpc"]).args(is_greeting.then_some("--advertise-refs"));
            let mut git =
                git.arg(&folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
            git.stdin.take().context("no standard input")?.write_all(request.body())?;
            let (kind, start) =
                if is_greeting { ("advertisement", "001e# service=git-upload-pack\n0000") } else { ("result", "") };
            let body = [start.as_bytes(), &git.wait_with_output()?.stdout].concat();
            let head = format!(
                "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/x-git-upload-pack-{kind}\r\n\
                 Content-Length: {}\r\n\r\n",
                body.len()
            );
            Ok(stream.write_all(&[head.as_bytes(), &body].concat())?)
        })?;
        Ok((server, format!("http://127.0.0.1:{port}/fleet.git")))
    }
}
