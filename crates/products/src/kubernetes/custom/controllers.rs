//! The workloads that run a custom resource's operator.

use analysis::Context;
use analysis::conventions::spec::status_writer;
use analysis::packs::Described;
use objects::text::{glob, has_word, mentions};
use objects::{Object, ObjectRef};

use crate::kubernetes::kinds::{DEPLOYMENT, POD, STATEFUL_SET};

/// The names that a program gets by default, and those of tools, which say nothing about an operator.
const COMMON_WRITERS: &str = "Go-http-client OpenAPI-Generator app controller controller-manager fabric8-kubernetes-client \
                              kopf kube-controller-manager kubectl main manager okhttp operator unknown";
const COMMON_WORDS: &str = "apps cloud cluster config core database databases example gateway github google infrastructure \
                            k8s kubernetes monitoring network networking openshift operator operators platform policy \
                            redhat security service services serving storage test x-k8s";
const ROLES: [&str; 4] = ["operator", "controller", "manager", "provider"];

struct Found(Vec<ObjectRef>);

/// The workloads that a pack names, or else those named like whoever writes the status, or like the API group.
pub(crate) fn controllers_of<'a>(cx: &Context<'a>, object: &'a Object) -> Vec<&'a Object> {
    let named = named_by_packs(cx, object);
    if !named.is_empty() {
        return named;
    }
    let writer = status_writer(object).filter(|name| !has_word(COMMON_WRITERS, name) && !name.starts_with("kubectl"));
    let by_writer =
        writer.map(|writer| find(cx, format!("writer {writer}"), || move |workload: &Object| runs(workload, writer)));
    if let Some(found) = by_writer.filter(|found| !found.is_empty()) {
        return found;
    }
    let group = object.kind().group;
    let words = group.rsplit('.').skip(1).filter(|word| word.len() >= 4 && !has_word(COMMON_WORDS, word));
    // The word nearest to the end names the maker, and those before it one of the maker's products.
    let by_words = words.map(|word| {
        let is_named = move |workload: &Object| workload.name().contains(word) && mentions(workload.name(), &ROLES);
        find(cx, format!("word {word}"), || is_named)
    });
    by_words.filter(|found| !found.is_empty()).min_by_key(Vec::len).unwrap_or_default()
}

pub(crate) fn named_by_packs<'a>(cx: &Context<'a>, object: &'a Object) -> Vec<&'a Object> {
    let matching = |pattern: &'a str| {
        find(cx, format!("pattern {pattern}"), || {
            let matches = glob(pattern, false);
            move |workload: &Object| matches(workload.name())
        })
    };
    Described::of(object).controllers().flat_map(matching).collect()
}

/// What is wrong with the object's operator. With `only_if_all`, nothing counts while any of its workloads is fine,
/// since the one that is down may be a lesser part or another copy.
pub(super) fn failing<'a>(cx: &Context<'a>, object: &'a Object, only_if_all: bool) -> Vec<&'a Object> {
    let troubles: Vec<Option<&'a Object>> =
        controllers_of(cx, object).into_iter().map(|one| trouble_of(cx, one)).collect();
    if only_if_all && troubles.contains(&None) { Vec::new() } else { troubles.into_iter().flatten().collect() }
}

/// The workload if it has no ready replica, or its only pod if that keeps restarting.
fn trouble_of<'a>(cx: &Context<'a>, workload: &'a Object) -> Option<&'a Object> {
    match workload.count("status.readyReplicas") {
        0 => cx.is_failing(workload).then_some(workload),
        1 => {
            let below = cx.dependents(workload).iter().flat_map(|part| cx.dependents(part).iter().chain([part]));
            below.copied().find(|pod| pod.kind() == POD && pod.when("Ready").is_some() && cx.is_failing(pod))
        }
        _ => None,
    }
}

fn runs(workload: &Object, program: &str) -> bool {
    let is_image = |container: &objects::Value| {
        let name = container.str("image").rsplit('/').next().and_then(|last| last.split([':', '@']).next());
        name == Some(program) || container.str("name") == program
    };
    workload.name().ends_with(program) || workload.list("spec.template.spec.containers").iter().any(is_image)
}

/// The workloads that pass a test. They are searched once for each key.
fn find<'a, T: Fn(&Object) -> bool>(cx: &Context<'a>, key: String, make_test: impl FnOnce() -> T) -> Vec<&'a Object> {
    let found = cx.remember(key, || {
        let passes = make_test();
        let workloads = cx.all(DEPLOYMENT).chain(cx.all(STATEFUL_SET));
        Found(workloads.filter(|workload| passes(workload)).map(|workload| workload.id().clone()).collect())
    });
    found.0.iter().filter_map(|id| cx.object(id)).collect()
}
