//! Plays every scenario, and compares its transcript with the one that is checked in beside it.
//!
//! After a change of wording, `INSTA_UPDATE=always cargo test --test scenarios` writes the transcripts anew. What a
//! script demands in its own lines must hold either way.

#![cfg(test)]

use std::path::{Path, PathBuf};
use std::process::Command;

const SCENARIOS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios");

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn play_all(workflow: &str) {
    let folder = Path::new(SCENARIOS).join(workflow);
    let mut scripts = entries(&folder);
    scripts.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    assert!(!scripts.is_empty());
    for script in scripts {
        let played = Command::new(env!("CARGO_BIN_EXE_simulate")).arg(&script).output().unwrap();
        let [transcript, failure] = [&played.stdout, &played.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(played.status.success(), "{} fails:\n{transcript}\n{failure}", script.display());
        let name = script.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!({snapshot_path => &folder, prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, transcript);
        });
    }
}

macro_rules! workflows {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            play_all(stringify!($name));
        })*

        #[test]
        fn every_folder_is_played() {
            let mut folders = entries(Path::new(SCENARIOS));
            folders.retain(|path| path.is_dir());
            assert_eq!(folders, [$(Path::new(SCENARIOS).join(stringify!($name))),*]);
        }
    };
}

workflows!(down fix flux pause service sync up upgrade);
