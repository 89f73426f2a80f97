//! The coverage-guided fuzzer, for the reader that `REFLOAT_READER` names. Run it with `cargo xtask fuzz`.
#![no_main]

use std::sync::LazyLock;

use refloat_fuzz::{READERS, Reader};

static READER: LazyLock<Option<Reader>> = LazyLock::new(|| {
    let wanted = std::env::var("REFLOAT_READER").ok()?;
    READERS.into_iter().find_map(|(name, read)| (name == wanted).then_some(read))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert!(READER.map(|read| read(bytes)).is_some(), "REFLOAT_READER names no reader");
});
