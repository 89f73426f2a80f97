//! The build of refloat that a benchmark measures.

/// The program that `REFLOAT_BENCH_PROGRAM` names, which lets two builds be compared. By default it is this checkout's.
pub(crate) fn path() -> String {
    std::env::var("REFLOAT_BENCH_PROGRAM").unwrap_or_else(|_| env!("CARGO_BIN_EXE_refloat").into())
}
