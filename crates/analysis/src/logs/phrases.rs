//! The phrases that products know in a log, such as an RBAC refusal. They are the only text of a log that is stored.

use std::collections::BTreeSet;

use regex::Regex;

use crate::Product;

const MAX_PHRASES: usize = 64;

/// The phrases of all products as one pattern. It is `None` if there are none, or if one is not valid.
pub(crate) fn pattern(products: &[&'static Product]) -> Option<Regex> {
    let phrases: Vec<&str> = products.iter().flat_map(|product| product.log_phrases).copied().collect();
    Regex::new(&phrases.join("|")).ok().filter(|_| !phrases.is_empty())
}

pub(crate) fn find(phrases: &Regex, log: &str) -> BTreeSet<String> {
    // Structured loggers escape the quotes.
    let log = log.replace("\\\"", "\"");
    phrases.find_iter(&log).map(|phrase| phrase.as_str().to_owned()).take(MAX_PHRASES).collect()
}
