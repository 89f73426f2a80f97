//! When certificates expire. Only that time is kept of them.

use analysis::reduction::{Derived, DerivedFor};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use objects::{Kind, Object, Value};

use crate::kubernetes::kinds::{API_SERVICE, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS};

/// The Certificate of cert-manager.
pub(super) const CERTIFICATE: Kind<'static> = Kind::new("cert-manager.io", "Certificate");

/// For each webhook of a configuration, or for an APIService, when the last authority in its `caBundle` expires.
pub(crate) const AUTHORITIES: Derived =
    Derived { name: "authorities", subjects: DerivedFor::OrdinaryKinds, value: authorities };

pub(crate) const ISSUED: Derived = Derived {
    name: "validity",
    subjects: DerivedFor::Kind(CERTIFICATE),
    value: |certificate| {
        let time = |path| certificate.time(path).map(as_value).unwrap_or_default();
        // An object from a stored snapshot has only its renewal time left, and keeps the fact that it has.
        match certificate.has("status.notAfter") {
            true => Value::record([("until", time("status.notAfter")), ("renewal", time("status.renewalTime"))]),
            false => Value::Null,
        }
    },
};

fn as_value(time: Timestamp) -> Value {
    time.to_string().as_str().into()
}

fn authorities(object: &Object) -> Value {
    let last_expiry = |bundle: &str| {
        let pem = STANDARD.decode(bundle).ok().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default();
        expiries(&pem).max().map(as_value).unwrap_or_default()
    };
    match object.kind() {
        API_SERVICE => Value::record([(object.name(), last_expiry(object.str("spec.caBundle")))]),
        MUTATING_WEBHOOKS | VALIDATING_WEBHOOKS => {
            let webhooks = object.list("webhooks").iter();
            Value::record(
                webhooks.map(|webhook| (webhook.str("name"), last_expiry(webhook.str("clientConfig.caBundle")))),
            )
        }
        _ => Value::Null,
    }
}

/// When each certificate of a PEM text expires. What is no certificate is passed over.
pub(crate) fn expiries(pem: &str) -> impl Iterator<Item = Timestamp> {
    pem.split("-----BEGIN CERTIFICATE-----").skip(1).filter_map(|block| {
        let body: String = block.split("-----END").next()?.split_whitespace().collect();
        not_after(&STANDARD.decode(body).ok()?)
    })
}

/// A certificate starts with an optional version, and then its serial number, algorithm, issuer and validity.
fn not_after(der: &[u8]) -> Option<Timestamp> {
    const VERSION: u8 = 0xa0;
    const TWO_DIGIT_YEAR: u8 = 0x17;
    let (_, certificate) = elements(der).next()?;
    let (_, signed) = elements(certificate).next()?;
    let (_, validity) = elements(signed).skip_while(|&(tag, _)| tag == VERSION).nth(3)?;
    let (tag, time) = elements(validity).nth(1)?;
    let time = std::str::from_utf8(time).ok()?;
    let century = match tag {
        TWO_DIGIT_YEAR if time < "50" => "20",
        TWO_DIGIT_YEAR => "19",
        _ => "",
    };
    let civil = DateTime::strptime("%Y%m%d%H%M%SZ", format!("{century}{time}")).ok()?;
    // The last day of the year 9999, which stands for never, lies beyond the last timestamp.
    Some(Offset::UTC.to_timestamp(civil).unwrap_or(Timestamp::MAX))
}

/// The tag and the content of each element of DER, up to the first that is malformed.
fn elements(mut rest: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (&[tag, first], after) = rest.split_first_chunk()?;
        // From 128 on, the first byte of a length gives the number of bytes that hold it.
        let (digits, after) = after.split_at_checked(usize::from(first.saturating_sub(0x80)))?;
        let long = || digits.iter().try_fold(0usize, |sum, &digit| sum.checked_mul(256)?.checked_add(digit.into()));
        let (content, after) = after.split_at_checked(if first < 0x80 { first.into() } else { long()? })?;
        rest = after;
        Some((tag, content))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn element(tag: u8, content: &[u8]) -> Vec<u8> {
        let length = u16::try_from(content.len()).unwrap().to_be_bytes();
        [&[tag][..], &if content.len() < 128 { vec![length[1]] } else { vec![0x82, length[0], length[1]] }, content]
            .concat()
    }

    fn certificate(tag: u8, until: &str) -> Vec<u8> {
        let validity = [element(0x17, b"200101000000Z"), element(tag, until.as_bytes())].concat();
        let fields = [(0xa0, &[2, 1, 2][..]), (2, &[1]), (0x30, &[]), (0x30, &[7; 300]), (0x30, &validity)];
        element(0x30, &element(0x30, &fields.map(|(tag, content)| element(tag, content)).concat()))
    }

    #[test]
    fn both_forms_of_time_are_read_and_a_cut_certificate_is_not() {
        let short = certificate(0x17, "260102030405Z");
        assert_eq!(not_after(&short), "2026-01-02T03:04:05Z".parse().ok());
        assert_eq!(not_after(&certificate(0x18, "20600102030405Z")), "2060-01-02T03:04:05Z".parse().ok());
        assert_eq!(not_after(&certificate(0x18, "99991231235959Z")), Some(Timestamp::MAX));
        assert!((0..short.len()).all(|length| not_after(&short[..length]).is_none()));
        assert_eq!(not_after(&[0x30, 0xff, 1, 2]), None);
    }
}
