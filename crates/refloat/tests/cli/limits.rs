//! Input past each stated limit, under a cap on memory and processor time; and input that points out of its folder.

use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use crate::checking::repository;
use crate::run::{Outcome, capped, finish};

fn run(folder: &TempDir, arguments: &[&str]) -> Outcome {
    finish(capped(arguments).current_dir(folder).env("PATH", std::env::var_os("PATH").unwrap()), b"")
}

#[track_caller]
fn assert_says(outcome: &Outcome, cause: &str) {
    let said: String = format!("{}{}", outcome.stdout, outcome.stderr).chars().take(4000).collect();
    assert!(outcome.code <= 2 && said.contains(cause), "expected {cause:?}: {said}");
}

fn laughs() -> String {
    let levels = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9)));
    format!("a0: &a0 x\n{}", levels.collect::<String>())
}

fn set(generator: &str, name: &str) -> String {
    format!(
        "{{$APPSET, metadata: {{name: s}}, spec: {{goTemplate: true, generators: [{generator}], \
         template: {{metadata: {{name: '{name}'}}, spec: {{$HERE, source: {{$REPO, path: leaf}}}}}}}}}}"
    )
}

#[test]
fn a_repository_past_a_limit_is_told_which() {
    let manifest = |rest: String| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\n{rest}");
    let list = |count: usize| format!("{{list: {{elements: [{}]}}}}", "{a: b},".repeat(count));
    let matrix = |one: &str, other: &str| format!("{{matrix: {{generators: [{one}, {other}]}}}}");
    let doubling =
        |step: &str| set(&list(1), &format!(r#"{{{{$a := "a"}}}}{{{{range 99}}}}{{{{$a = {step}}}}}{{{{end}}}}"#));
    let script = format!("oc get pods; {}", "true; ".repeat(200_000));
    let job = format!(
        "{{$JOB, metadata: {{name: a}}, spec: {{template: {{spec: {{$ONCE, containers: [{{name: a, image: a, command: [sh, -c, '{script}']}}]}}}}}}}}"
    );
    for (text, cause) in [
        (manifest("#".repeat(32 << 20)), "larger than 32 MiB"),
        (manifest(laughs()), "aliases"),
        (manifest(format!("data: {}", "[".repeat(100_000))), "recursion limit"),
        (set(&matrix(&matrix(&list(99), &list(99)), &matrix(&list(99), &list(99))), "a"), "more than 10000 apps"),
        (set(&matrix(&list(9000), &list(9000)), "a"), "more than 10000 apps"),
        (doubling(r#"printf "%s%s" $a $a"#), "more than 1 MiB"),
        (doubling(r#"replace "a" $a (print $a "a")"#), "more than 1 MiB"),
        (doubling("list $a $a"), "more than 1 MiB"),
        (job, "could not be judged"),
    ] {
        let folder = repository([("app/a.yaml", text.as_str()), ("leaf/a.yaml", &manifest(String::new()))]);
        assert_says(&run(&folder, &["check", "--root", "app"]), cause);
    }
    let flood = format!(
        "{{{{ range until 70 }}}}# {{{{ repeat {} \"a\" }}}}\n{{{{ end }}}}\n{}",
        1 << 20,
        manifest(String::new())
    );
    let chart = repository([("Chart.yaml", "apiVersion: v2\nname: a\nversion: 1.0.0"), ("templates/a.yaml", &flood)]);
    assert_says(&run(&chart, &["check"]), "64 MiB of output");

    let app =
        |n: usize| format!("{{$APP, metadata: {{name: a{n}}}, spec: {{$HERE, source: {{$REPO, path: a{}}}}}}}", n + 1);
    let chain: Vec<_> = (0..40).map(|n| (format!("a{n}/app.yaml"), app(n))).collect();
    let deep = repository(chain.iter().map(|(path, text)| (path.as_str(), text.as_str())));
    assert_says(&run(&deep, &["check", "--root", "a0"]), "deep");
}

#[test]
fn settings_and_tables_past_a_limit_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (settings, table) = (["status", "--demo", "--config", "file"], ["anomalies", "--from", "file", "-v"]);
    for (arguments, text, cause) in [
        (settings, laughs(), "cannot use file"),
        (settings, "[".repeat(100_000), "cannot use file"),
        (table, "1767225600,1\n".repeat(6 << 20), "64 MiB"),
    ] {
        fs::write(folder.path().join("file"), text).unwrap();
        run(&folder, &arguments).assert_refused(cause);
    }
    run(&folder, &["status", "--demo", "--config", "/dev/zero"]).assert_refused("cannot use /dev/zero");
}

const OUTSIDER: &str =
    "{apiVersion: v1, kind: Node, metadata: {name: outsider}, spec: {unschedulable: true}, status: {}}";

/// Every file with its content.
fn contents(folder: &TempDir) -> Vec<(std::path::PathBuf, Option<Vec<u8>>)> {
    let all = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    all.map(|entry| (entry.path().into(), fs::read(entry.path()).ok())).collect()
}

#[test]
fn a_dump_reads_and_writes_nothing_outside_itself() {
    let insider = OUTSIDER.replace("outsider", "insider");
    let folder = repository([("outside/node.yaml", OUTSIDER), ("dump/node.yaml", &insider)]);
    let outside = folder.path().join("outside");
    symlink(&outside, folder.path().join("dump/folder")).unwrap();
    symlink(outside.join("node.yaml"), folder.path().join("dump/file.yaml")).unwrap();
    let mut archive = tar::Builder::new(fs::File::create(folder.path().join("dump/all.tar")).unwrap());
    archive.follow_symlinks(false);
    archive.append_path_with_name(folder.path().join("dump/file.yaml"), "link.yaml").unwrap();
    for name in ["../outside/node.yaml", "../../new.yaml", "link.yaml"] {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(insider.len() as u64);
        header.set_cksum();
        archive.append(&header, insider.as_bytes()).unwrap();
    }
    archive.finish().unwrap();

    let before = contents(&folder);
    for dump in ["dump", "dump/all.tar"] {
        assert_eq!(
            run(&folder, &["diagnose", "-o", "json", "--from", dump]).headlines(),
            ["warning node-cordoned Node insider"]
        );
    }
    assert_eq!(contents(&folder), before);
}

#[test]
fn a_repository_reads_and_writes_nothing_outside_itself() {
    // `--fix` would quote this wave.
    let outsider = "{$CORE ConfigMap, metadata: {name: outsider, annotations: {$WAVE 1}}}";
    let app = |name: &str, source: &str| {
        format!("{{$APP, metadata: {{name: {name}}}, spec: {{$HERE, source: {{$REPO, {source}}}}}}}\n")
    };
    let apps = [
        app("above", "path: ../outside"),
        app("linked", "path: linked"),
        app("plain", "path: plain, directory: {recurse: true}"),
        app("built", "path: built"),
        app("values", "path: chart, helm: {valueFiles: [../../outside/values.yaml]}"),
        app("chart", "path: chart"),
        set("{git: {$REPO, files: [{path: '**/values.yaml'}, {path: '../outside/values.yaml'}]}}", "{{.name}}"),
    ];
    let folder = repository([
        ("outside/a.yaml", outsider),
        ("outside/values.yaml", "name: outsider"),
        ("repo/root/apps.yaml", &apps.concat()),
        ("repo/plain/own.yaml", &outsider.replace("outsider", "insider")),
        ("repo/built/kustomization.yaml", "resources: [../../outside/a.yaml, link.yaml]"),
        ("repo/chart/Chart.yaml", "apiVersion: v2\nname: a\nversion: 1.0.0"),
        ("repo/chart/templates/a.yaml", "{$CORE ConfigMap, metadata: {name: '{{ .Values.name | default \"a\" }}_'}}"),
    ]);
    let (outside, repo) = (folder.path().join("outside"), folder.path().join("repo"));
    for link in ["plain/link.yaml", "built/link.yaml", "chart/templates/link.yaml"] {
        symlink(outside.join("a.yaml"), repo.join(link)).unwrap();
    }
    symlink(outside.join("values.yaml"), repo.join("chart/values.yaml")).unwrap();
    for link in ["linked", "plain/folder", "elsewhere"] {
        symlink(&outside, repo.join(link)).unwrap();
    }

    let outside_files = || Vec::from_iter(contents(&folder).into_iter().filter(|(path, _)| !path.starts_with(&repo)));
    let (before, tied) = (outside_files(), "--map=https://git.example/org/stack.git=repo");
    let checked = run(&folder, &["check", "repo", tied, "--root=root", "-v", "-o=json"]);
    assert!(checked.stdout.contains("insider") && !checked.stdout.contains("outsider"), "{}", checked.stdout);
    run(&folder, &["check", "repo", tied, "--root=root", "--fix"]);
    assert!(fs::read_to_string(repo.join("plain/own.yaml")).unwrap().contains(r#""1""#));
    for name in ["../../new", "../elsewhere/new"] {
        assert_eq!(run(&folder, &["overlay", "new", name, "--repo=repo", "--from=built"]).code, 2);
    }
    assert_eq!(outside_files(), before);
}
