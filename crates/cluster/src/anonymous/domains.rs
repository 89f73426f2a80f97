//! Domain names. Each label gets its own stand-in, so that a name below a domain stays below it.

use std::collections::{BTreeMap, BTreeSet};

use analysis::Snapshot;
use objects::Object;
use objects::kinds::{NAMESPACE, qualify};
use objects::text::{has_word, pattern};
use products::kubernetes::SERVICE;
use regex::{Captures, Regex};

use super::public::Public;

/// A dotted word that ends so is a domain wherever it stands, and so is one that ends in a country's two letters.
const TOP_LEVELS: &str = "app arpa biz cloud com corp dev edu example gov home int internal intra intranet invalid \
                          lab lan local localdomain mil net online org private site tech test xyz";
/// These endings are those of files and fields, even before a colon and a number.
const FILES: &str = "c cc conf cpp cs db gz go h id ip java js json kt ko md mjs os php pl py rb rs sh so \
                     ts txt xz yaml yml";
const COUNTRIES: &str = "cc id md pl py rs sh so";
/// A dotted word that starts so is the path of a field, or a class of Java.
const FIELDS: &str = "java javax metadata spec status";
/// The keys whose values are a host, or start with one.
const HOST_KEYS: &str = "address externalName host hostname server";

/// An underscore ends a word, since Flux joins a name and an API group with it.
fn dotted_words() -> &'static Regex {
    pattern!(r"(?-u)[A-Za-z0-9][A-Za-z0-9-]*(?:\.[A-Za-z0-9-]+)+")
}

pub(super) struct Domains {
    public: Public,
    namespaces: BTreeSet<String>,
    services: BTreeSet<String>,
    /// The names of kinds and resources with their groups, whose first label has to stay.
    resources: BTreeSet<String>,
    /// The last two labels of each private name.
    private: BTreeSet<String>,
    domain_numbers: BTreeMap<String, usize>,
    label_numbers: BTreeMap<String, usize>,
}

fn is_top_level(label: &str) -> bool {
    label.len() == 2 || has_word(TOP_LEVELS, label)
}

fn number(numbers: &mut BTreeMap<String, usize>, name: &str) -> usize {
    let next = numbers.len() + 1;
    *numbers.entry(name.into()).or_insert(next)
}

impl Domains {
    pub(super) fn new(snapshot: &Snapshot) -> Self {
        let namespace =
            |object: &Object| if object.kind() == NAMESPACE { object.name() } else { object.namespace() }.to_owned();
        let mut resources = BTreeSet::new();
        for resource in snapshot.resources() {
            resources.extend([resource.qualified_name(), qualify(&resource.kind.to_lowercase(), &resource.group)]);
        }
        resources.extend(snapshot.facts.listed.keys().map(|kind| kind.as_kind().to_string().to_lowercase()));
        resources.extend(snapshot.all(objects::kinds::CRD).map(|crd| crd.name().to_owned()));
        Domains {
            public: Public::new(snapshot.registry),
            namespaces: snapshot.objects().map(namespace).collect(),
            services: snapshot.all(SERVICE).map(|service| service.name().to_owned()).collect(),
            resources,
            private: BTreeSet::new(),
            domain_numbers: BTreeMap::new(),
            label_numbers: BTreeMap::new(),
        }
    }

    /// The domain of a machine is private whatever it ends in.
    pub(super) fn learn_machine(&mut self, name: &str) {
        self.add(&name.to_lowercase());
    }

    fn add(&mut self, name: &str) {
        if let [.., domain, top] = name.split('.').collect::<Vec<_>>().as_slice() {
            self.private.insert(format!("{domain}.{top}"));
        }
    }

    pub(super) fn learn(&mut self, key: &str, text: &str) {
        for word in dotted_words().find_iter(text) {
            let (before, after) =
                (text.get(..word.start()).unwrap_or_default(), text.get(word.end()..).unwrap_or_default());
            let has_port = pattern!(r"(?-u)^:[0-9]{2,5}(?:$|[ /,;:\x22')\]])").is_match(after) && key != "image";
            let is_sure = ["://", "@", "lookup "].iter().any(|lead| before.ends_with(lead))
                || (before.is_empty() && (has_word(HOST_KEYS, key) || (key == "image" && after.contains('/'))));
            let name = word.as_str().to_lowercase();
            // Some countries' domains end like files, and where only a host can stand they are no files.
            let is_country = is_sure && name.rsplit('.').next().is_some_and(|last| has_word(COUNTRIES, last));
            if self.is_private(&name, is_sure || has_port)
                || (is_country && !self.is_in_cluster(&name) && !self.public.has(&name))
            {
                self.add(&name);
            }
        }
    }

    fn is_in_cluster(&self, name: &str) -> bool {
        let labels: Vec<&str> = name.split('.').collect();
        let [first, .., last] = labels.as_slice() else { return false };
        *last == "svc"
            || name.ends_with("cluster.local")
            || (labels.len() <= 3 && self.namespaces.contains(*last) && (labels.len() == 2 || !is_top_level(last)))
            || (labels.len() == 2 && self.services.contains(*first) && !is_top_level(last))
    }

    /// `is_host` says that the name stands where only a host can.
    fn is_private(&self, name: &str, is_host: bool) -> bool {
        let labels: Vec<&str> = name.split('.').collect();
        let [first, .., last] = labels.as_slice() else { return false };
        let is_word = last.bytes().all(|byte| byte.is_ascii_alphabetic()) && !has_word(FILES, last);
        let is_domain = if is_host {
            is_word || (last.starts_with(char::is_alphabetic) && labels.len() > 2 && !has_word(FILES, last))
        } else {
            is_word && is_top_level(last) && !has_word(FIELDS, first)
        };
        is_domain && !self.is_in_cluster(name) && !self.public.has(name)
    }

    /// `holds_machine` picks the labels in which a machine's name will be replaced. Those stay, so that a name such as
    /// `etcd-NODE` still ends in the name of its node.
    pub(super) fn replace(&mut self, text: &str, holds_machine: impl Fn(&str) -> bool) -> String {
        let one = |found: &Captures<'_>| self.stand_in(&found[0], &holds_machine).unwrap_or_else(|| found[0].into());
        dotted_words().replace_all(text, one).into_owned()
    }

    fn stand_in(&mut self, name: &str, holds_machine: &impl Fn(&str) -> bool) -> Option<String> {
        let lower = name.to_lowercase();
        let (labels, written): (Vec<&str>, Vec<&str>) = (lower.split('.').collect(), name.split('.').collect());
        // More may follow a domain, as in the names of Events and in `shop.example.com-tls`.
        let (at, top) = labels.windows(2).enumerate().rev().find_map(|(at, pair)| {
            let (domain, whole) = (*pair.first()?, *pair.last()?);
            let tops = [whole, whole.split('-').next()?];
            Some((at, tops.into_iter().find(|top| self.private.contains(&format!("{domain}.{top}")))?))
        })?;
        let domain = format!("{}.{top}", labels.get(at)?);
        let up_to_domain = qualify(&labels.get(..=at)?.join("."), top);
        if self.public.has(&up_to_domain) && !holds_machine(&up_to_domain) {
            return None;
        }
        let in_cluster = labels.iter().position(|label| *label == "svc");
        let mut new = Vec::new();
        for (index, (&label, &as_written)) in labels.iter().zip(&written).enumerate() {
            let stays = index > at + 1
                || holds_machine(label)
                || in_cluster.is_some_and(|svc| index <= svc && index < at)
                || (index == 0 && at > 0 && self.resources.contains(&up_to_domain));
            new.push(match index {
                _ if index == at + 1 => format!("example{}", as_written.get(top.len()..).unwrap_or_default()),
                _ if stays => as_written.into(),
                _ if index == at => format!("domain{}", number(&mut self.domain_numbers, &domain)),
                _ => format!("name{}", number(&mut self.label_numbers, label)),
            });
        }
        Some(new.join("."))
    }
}
