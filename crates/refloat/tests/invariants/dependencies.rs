//! What each crate may depend on.

use std::collections::BTreeSet;
use std::process::Command;

use crate::source::files_of;

const PURE: [&str; 8] = ["analysis", "api", "leftovers", "objects", "output", "plan", "products", "scripts"];
/// All that a pure crate may use directly. None of them needs a file, a socket, a clock or a runtime to do so.
const HARMLESS: &str = "anstream anstyle base64 compact_str globset granit-parser inventory jiff maud petgraph regex \
                        schemars semver serde serde-saphyr serde_json strsim textwrap thiserror tracing tree-sitter \
                        tree-sitter-bash";
const INPUT_AND_OUTPUT: &str = "futures-core hyper kube libc mio rayon reqwest rustix socket2 tempfile tokio walkdir";
const IMPURE: [&str; 11] = [
    "std::fs",
    "std::net",
    "std::process",
    "std::env",
    "std::thread",
    "stdin(",
    "stdout(",
    "Instant",
    "SystemTime",
    "::now()",
    "async ",
];

fn dependencies(package: &str, depth: &str) -> BTreeSet<String> {
    let mut tree = Command::new(env!("CARGO"));
    tree.args(["tree", "--locked", "--offline", "--edges=normal,no-proc-macro", "--prefix=none", "--depth", depth]);
    let output = tree.args(["--package", package]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = String::from_utf8(output.stdout).unwrap();
    lines.lines().skip(1).filter_map(|line| Some(line.split_once(' ')?.0.to_owned())).collect()
}

#[test]
fn the_pure_crates_depend_on_no_input_or_output() {
    let doing_io = |package: &str| {
        let all = dependencies(package, "99");
        Vec::from_iter(INPUT_AND_OUTPUT.split(' ').filter(|name| all.contains(*name)))
    };
    assert!(doing_io("refloat-cluster").contains(&"tokio"));
    for name in PURE {
        let package = format!("refloat-{name}");
        assert_eq!(doing_io(&package), [""; 0], "{name}");
        for used in dependencies(&package, "1") {
            let is_pure = used.strip_prefix("refloat-").is_some_and(|own| PURE.contains(&own));
            assert!(is_pure || HARMLESS.split_whitespace().any(|name| name == used), "{name} uses {used}");
        }
        for file in files_of(name) {
            let code = file.code();
            assert_eq!(IMPURE.iter().find(|word| code.contains(*word)), None, "{}", file.path.display());
        }
    }
}

#[test]
fn the_fronts_reach_the_rest_only_through_engine() {
    for front in ["refloat", "refloat-serve"] {
        let own =
            dependencies(front, "1").into_iter().filter_map(|name| Some(name.strip_prefix("refloat-")?.to_owned()));
        let others: Vec<_> =
            own.filter(|name| !["api", "objects", "output", "serve", "sweep-args"].contains(&name.as_str())).collect();
        assert_eq!(others, ["engine"], "{front}");
    }
}

#[test]
fn the_core_does_not_depend_on_the_products() {
    for name in ["objects", "analysis"] {
        assert!(!dependencies(&format!("refloat-{name}"), "99").contains("refloat-products"), "{name}");
    }
    // The executor runs plans, which do know the products.
    assert!(!dependencies("refloat-executor", "1").contains("refloat-products"));
}
