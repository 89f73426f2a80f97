//! IP and MAC addresses. Their stand-ins are from ranges that are reserved for tests and documentation.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use objects::text::pattern;
use regex::Captures;

/// 198.18.0.0/15
const FIRST_V4: u32 = 0xc612_0000;
/// 2001:db8::/32
const FIRST_V6: u128 = 0x2001_0db8 << 96;

#[derive(Default)]
pub(super) struct Addresses {
    /// Those of the snapshot, none of which may serve as a stand-in.
    real: BTreeSet<IpAddr>,
    stand_ins: BTreeMap<IpAddr, IpAddr>,
    macs: BTreeMap<String, usize>,
    count: u32,
}

/// Rewrites each address that says something about a site. Loopback and the like mean the same everywhere, and rules
/// depend on them.
fn each_ip(text: &str, mut rewrite: impl FnMut(IpAddr) -> IpAddr) -> String {
    let mut one = |found: &str| match found.parse::<IpAddr>() {
        Ok(IpAddr::V4(address)) if address.is_link_local() => found.to_owned(),
        Ok(address) if !address.is_loopback() && !address.is_unspecified() => rewrite(address).to_string(),
        _ => found.to_owned(),
    };
    // Letters are matched along, so that a version such as v1.2.3.4 is no address.
    let v4 = pattern!(r"(?-u)(%[0-9A-Fa-f]{2}|\b)(\w*[0-9](?:\.[0-9]{1,3}){3})\b");
    let text = v4.replace_all(text, |found: &Captures<'_>| match found[2].rsplit_once('_') {
        Some((before, address)) => format!("{}{before}_{}", &found[1], one(address)),
        None => format!("{}{}", &found[1], one(&found[2])),
    });
    // The DNS name of a pod starts with its address.
    let dashed = pattern!(r"(?-u)(^|[ /@=,(\x22'])([0-9]{1,3}(?:-[0-9]{1,3}){3})\.");
    let text = dashed.replace_all(&text, |found: &Captures<'_>| {
        format!("{}{}.", &found[1], one(&found[2].replace('-', ".")).replace('.', "-"))
    });
    let v6 = pattern!(r"(?-u)\w*(?::\w*){2,}");
    let in_v6 = |found: &Captures<'_>| {
        // A colon may follow an address, and a word and a colon may precede it.
        let whole = found[0].strip_suffix(':').filter(|rest| !rest.ends_with(':')).unwrap_or(&found[0]);
        let is_address = |text: &&str| text.parse::<Ipv6Addr>().is_ok() && text.contains(|c: char| c.is_ascii_digit());
        let address = [whole].into_iter().chain(whole.split_once(':').map(|(_, rest)| rest)).find(is_address);
        address.map_or(found[0].to_owned(), |address| found[0].replacen(address, &one(address), 1))
    };
    v6.replace_all(&text, in_v6).into_owned()
}

impl Addresses {
    pub(super) fn learn(&mut self, text: &str) {
        each_ip(text, |address| {
            self.real.insert(address);
            address
        });
    }

    pub(super) fn replace(&mut self, text: &str) -> String {
        let text = each_ip(text, |address| self.stand_in(address));
        let mac = |found: &Captures<'_>| {
            let next = self.macs.len() + 1;
            let number = *self.macs.entry(found[0].to_lowercase()).or_insert(next);
            format!("02:00:00:{:02x}:{:02x}:{:02x}", number >> 16, (number >> 8) & 0xff, number & 0xff)
        };
        pattern!(r"(?-u)\b[0-9A-Fa-f]{2}(?::[0-9A-Fa-f]{2}){5}\b").replace_all(&text, mac).into_owned()
    }

    fn stand_in(&mut self, address: IpAddr) -> IpAddr {
        loop {
            if let Some(known) = self.stand_ins.get(&address) {
                return *known;
            }
            self.count = self.count.wrapping_add(1);
            let next = match address {
                IpAddr::V4(_) => Ipv4Addr::from(FIRST_V4.wrapping_add(self.count)).into(),
                IpAddr::V6(_) => Ipv6Addr::from(FIRST_V6 + u128::from(self.count)).into(),
            };
            if !self.real.contains(&next) {
                self.stand_ins.insert(address, next);
            }
        }
    }
}
