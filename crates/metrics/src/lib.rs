//! Series from a CSV file or Prometheus, their anomalies, and when they will reach a limit.

mod detector;
mod forecast;
mod prometheus;
mod table;
mod times;

pub use detector::anomalies;
pub use forecast::forecast;
pub use prometheus::Prometheus;
pub use table::read_csv;
