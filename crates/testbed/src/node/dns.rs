//! A stand-in for the cluster's DNS. It knows the IPv4 addresses of Services, and denies that any other name exists.

use std::net::{Ipv4Addr, UdpSocket};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};

use crate::rest::{items, text};
use crate::{Background, Rest};

pub(super) const DOMAIN: &str = "cluster.local";

pub(super) fn serve(address: &str, rest: Rest) -> Result<Background> {
    let socket = UdpSocket::bind((address, 53))?;
    // The thread must wake now and then, to see whether it is to end.
    socket.set_read_timeout(Some(Duration::from_millis(200)))?;
    Ok(Background::every(Duration::ZERO, move || {
        let mut query = [0; 1500];
        let (length, asker) = socket.recv_from(&mut query)?;
        socket.send_to(&answer(&rest, &query[..length])?, asker)?;
        Ok(())
    }))
}

fn answer(rest: &Rest, query: &[u8]) -> Result<Vec<u8>> {
    let query = Packet::parse(query)?;
    let question = query.questions.first().context("no question")?;
    let mut reply = Packet::new_reply(query.id());
    reply.set_flags(PacketFlag::AUTHORITATIVE_ANSWER | PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
    reply.questions.push(question.clone());
    let addresses = addresses_of(rest, &question.qname.to_string().to_lowercase())?;
    if addresses.is_empty() {
        *reply.rcode_mut() = RCODE::NameError;
    } else if question.qtype == QTYPE::TYPE(TYPE::A) {
        let record =
            |address: Ipv4Addr| ResourceRecord::new(question.qname.clone(), CLASS::IN, 5, RData::A(address.into()));
        reply.answers.extend(addresses.into_iter().map(record));
    }
    Ok(reply.build_bytes_vec()?)
}

/// A headless Service has the addresses of its ready pods. Each of those with a host name also has a name below it.
fn addresses_of(rest: &Rest, name: &str) -> Result<Vec<Ipv4Addr>> {
    let labels = Vec::from_iter(name.strip_suffix(&format!(".svc.{DOMAIN}")).unwrap_or_default().split('.'));
    let (host, service, namespace) = match labels[..] {
        [service, namespace] => (None, service, namespace),
        [host, service, namespace] => (Some(host), service, namespace),
        _ => return Ok(Vec::new()),
    };
    let id = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": service, "namespace": namespace}});
    let Some(found) = rest.get(&id)? else { return Ok(Vec::new()) };
    if let (None, Ok(address)) = (host, text(&found["spec"]["clusterIP"]).parse()) {
        return Ok(vec![address]);
    }
    let mut slices = rest.list("discovery.k8s.io/v1", "EndpointSlice", namespace)?;
    slices.retain(|slice| slice["metadata"]["labels"]["kubernetes.io/service-name"] == service);
    let endpoints = slices.iter().flat_map(|slice| items(&slice["endpoints"]));
    let ready =
        endpoints.filter(|one| one["conditions"]["ready"] != false && host.is_none_or(|host| one["hostname"] == host));
    Ok(ready.filter_map(|endpoint| text(&endpoint["addresses"][0]).parse().ok()).collect())
}
