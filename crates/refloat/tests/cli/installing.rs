//! What the archive holds besides the programs: the plugins' names, completions and manual pages.

use std::process::Command;

use crate::run::{PROGRAM, finish, refloat};

#[test]
fn it_runs_as_a_plugin_of_kubectl_and_of_oc() {
    let expected = refloat(&["diagnose", "--demo"]).stdout;
    for client in ["kubectl", "oc"] {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(PROGRAM, folder.path().join(format!("{client}-refloat"))).unwrap();
        let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
        let plugin = |arguments: &[&str]| {
            let mut command = Command::new(client);
            finish(
                command.env_clear().env("PATH", &path).env("HOME", folder.path()).arg("refloat").args(arguments),
                b"",
            )
        };
        let outcome = plugin(&["diagnose", "--demo"]);
        assert_eq!((outcome.code, &outcome.stdout), (1, &expected), "{client}: {}", outcome.stderr);
        assert!(plugin(&["fix", "--help"]).stdout.contains(&format!("Usage: {client} refloat fix")));
    }
}

#[test]
fn bash_completes_commands_and_flags_of_both_programs() {
    let script = refloat(&["completion", "bash"]).stdout;
    for (typed, expected) in
        [("refloat diag", "diagnose"), ("refloat fix --dr", "--dry-run"), ("refloat sweep --min", "--min-age")]
    {
        let ask = r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _refloat refloat "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}""#;
        let input = format!("{script}\nCOMP_WORDS=({typed}); {ask}; echo \"${{COMPREPLY[*]}}\"");
        assert_eq!(finish(&mut Command::new("bash"), input.as_bytes()).stdout.trim(), expected);
    }
}

#[test]
fn each_command_has_a_manual_page() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(refloat(&["manual", folder.path().to_str().unwrap()]).code, 0);
    for (page, says) in [("refloat", "diagnose"), ("refloat-overlay-new", "banner"), ("refloat-sweep", r"min\-age")] {
        assert!(std::fs::read_to_string(folder.path().join(format!("{page}.1"))).unwrap().contains(says), "{page}");
    }
}
