//! `explain`: the pages of the rules of `diagnose` and `check`.

use api::report::RulePage;
use objects::text::{between, did_you_mean};

use crate::error::{CommandError, Error};

pub fn rules() -> Vec<RulePage> {
    let mut pages = analysis::rules::pages(products::registry());
    for own in products::kubernetes::rollout::rule_pages() {
        match pages.iter_mut().find(|page| page.id == own.id) {
            Some(page) => page.in_repository = Some(own.detects),
            None => pages.push(own),
        }
    }
    let of_packs = products::registry().packs().map(|packs| packs.pages()).unwrap_or_default();
    pages.retain(|page| of_packs.iter().all(|own| own.id != page.id));
    pages.extend(of_packs);
    pages
}

pub fn explain(rule: &str) -> Result<RulePage, Error> {
    let pages = rules();
    // The id may have been copied from a report, as in `error[hook-forbidden]:`.
    let id = between(rule, "[", "]").unwrap_or(rule);
    match pages.iter().find(|page| page.id == id) {
        Some(page) => Ok(*page),
        None => {
            Err(CommandError::NoRule { id: id.into(), hint: did_you_mean(id, pages.iter().map(|page| page.id)) }.into())
        }
    }
}
