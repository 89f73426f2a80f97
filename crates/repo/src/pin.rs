//! A catalog's image in Git, with the dates that name its build for readers.

use std::sync::LazyLock;

use model::image::Image;
use model::kinds::CATALOG_SOURCE;
use model::text::{enumerate, mentions};
use model::tree::{Manifest, Tree};
use model::{Kind, ObjectRef};
use regex::Regex;

use crate::Draft;
use crate::field::{Field, Line};

pub const IMAGE: &str = "/spec/image";
pub(crate) const BANNER: Kind<'static> = Kind::new("console.openshift.io", "ConsoleNotification");
/// How far above the image a comment can still be about it.
const COMMENT_REACH: usize = 6;
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// The catalog of this name, in the one root that it is meant for.
pub fn find<'t>(trees: &'t [Tree], name: &str, is_named: bool) -> Result<(&'t Tree, &'t Manifest), String> {
    let catalogs = |tree: &'t Tree| tree.places().map(|(_, one)| one).filter(|one| one.kind() == CATALOG_SOURCE);
    let is_it = |one: &&Manifest| one.name() == name || one.id.path() == name;
    let found: Vec<_> = trees.iter().filter_map(|tree| Some((tree, catalogs(tree).filter(is_it).last()?))).collect();
    match found.as_slice() {
        [] => {
            let hint = model::text::did_you_mean(name, trees.iter().flat_map(catalogs).map(Manifest::name));
            let fault = trees.iter().flat_map(|tree| &tree.faults).next();
            let fault = fault.map(|fault| format!("; a part could not be rendered: {}", fault.summary));
            Err(format!(
                "no CatalogSource {name} was found{}",
                Some(hint).filter(|hint| !hint.is_empty()).or(fault).unwrap_or_default()
            ))
        }
        [(tree, _), ..]
            if catalogs(tree).filter(is_it).any(|one| found.first().is_some_and(|(_, own)| own.id != one.id)) =>
        {
            Err(format!("{} has several catalogs called {name}; give NAMESPACE/NAME", tree.root))
        }
        [one] => Ok(*one),
        [first, ..] if is_named => Ok(*first),
        several => Err(format!(
            "catalog {name} is in {}; choose with --root",
            enumerate(several.iter().map(|(tree, _)| &tree.root))
        )),
    }
}

fn date_in(text: &str) -> Option<&str> {
    static DATE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\b20\d\d-\d\d-\d\d\b|\b[JFMASOND][a-z]{2,8} \d\d?, 20\d\d\b").ok());
    DATE.as_ref()?.find(text).map(|found| found.as_str())
}

/// `date` in the form of `old`.
fn like(old: &str, date: &str) -> String {
    let spelt = || {
        let (word, _) = old.split_once(' ')?;
        let [year, month, day] =
            date.split('-').map(|part| part.parse::<usize>().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let month = MONTHS.get(month.checked_sub(1)?)?;
        Some(format!("{} {day}, {year}", if word.len() > 3 { month } else { month.get(..3)? }))
    };
    spelt().unwrap_or(date.into())
}

impl Draft {
    /// Returns what a person should know. `roots` may all change; the first is the one that must.
    pub fn pin(
        &mut self,
        roots: &[String],
        catalog: &ObjectRef,
        new: &Image,
        date: Option<&str>,
    ) -> Result<Vec<String>, String> {
        let root = roots.first().ok_or("no root is named")?;
        let (field, tree) = (Field { root, object: catalog, pointer: IMAGE }, self.tree(root)?);
        let old = field.value(&tree);
        if old == new.to_string() {
            return Ok(Vec::new());
        }
        let line = self.replace(field, (old, &new.to_string()), roots)?;
        let (Some(date), old) = (date, Image::parse(old)?) else { return Ok(Vec::new()) };
        let former = self.date_comment(&line, date)?;
        let mut notes = Vec::new();
        for banner in tree.places().map(|(_, one)| one).filter(|one| one.kind() == BANNER) {
            let (text, field) = (banner.str("spec.text"), Field { root, object: &banner.id, pointer: "/spec/text" });
            let is_about_it = |shown: &&str| {
                former.as_deref() == Some(*shown)
                    || mentions(text, &["build", "nightly", "pinned", "catalog", &catalog.name])
                    || old.tag.as_ref().is_some_and(|tag| text.contains(tag))
            };
            let Some(shown) = date_in(text).filter(is_about_it) else { continue };
            let tags = old.tag.clone().zip(new.tag.clone()).filter(|(old, _)| model::text::names(text, old));
            for (old, new) in
                [(shown.to_owned(), like(shown, date))].into_iter().chain(tags).filter(|(old, new)| old != new)
            {
                let refusal = self.replace(field, (&old, &new), roots).err();
                notes.extend(refusal.map(|why| format!("{} still says {old}: {why}.", banner.title())));
            }
        }
        Ok(notes)
    }

    /// Returns the date that the comment had.
    fn date_comment(&mut self, (file, index): &Line, date: &str) -> Result<Option<String>, String> {
        let text = self.read(file)?;
        let mut lines: Vec<String> = text.split_inclusive('\n').map(String::from).collect();
        let near = lines.iter_mut().take(index + 1).rev().take(COMMENT_REACH + 1);
        let dated = near.take_while(|line| !line.starts_with("---")).find_map(|line| {
            let (code, comment) = line.split_once('#')?;
            let old = date_in(comment)?.to_owned();
            *line = format!("{code}#{}", comment.replacen(&old, &like(&old, date), 1));
            Some(old)
        });
        self.write(file, &lines.concat()).map(|()| dated)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_date_keeps_its_form() {
        let redated = |text| super::date_in(text).map(|old| super::like(old, "2026-09-05"));
        assert_eq!(redated("built Jan 15, 2026 (x)").unwrap(), "Sep 5, 2026");
        assert_eq!(redated("March 1, 2025").unwrap(), "September 5, 2026");
        assert_eq!(redated("on 2025-01-02.").unwrap(), "2026-09-05");
        assert_eq!(redated("version 2025.01.02"), None);
    }
}
