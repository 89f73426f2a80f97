//! Amounts as Kubernetes writes them, such as `250m` or `2Gi`.

pub fn parse(text: &str) -> Option<f64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let suffix = text.strip_prefix(number)?;
    let prefix = if suffix == "Ki" { "k" } else { suffix.trim_end_matches('i') };
    let power = ["m", "", "k", "M", "G", "T", "P", "E"].iter().position(|known| *known == prefix)?;
    let base: f64 = if suffix.ends_with('i') { 1024.0 } else { 1000.0 };
    Some(number.parse::<f64>().ok()? * base.powi(i32::try_from(power).ok()? - 1))
}

/// Writes an amount of a resource in the unit that people use for it.
pub fn describe(resource: &str, amount: f64) -> String {
    const MEBIBYTE: f64 = 1024.0 * 1024.0;
    let rounded = |number: f64| (number * 10.0).round() / 10.0;
    let is_bytes = resource == "memory" || resource.ends_with("storage") || resource.starts_with("hugepages-");
    match () {
        () if is_bytes && amount >= 1024.0 * MEBIBYTE => format!("{}Gi", rounded(amount / 1024.0 / MEBIBYTE)),
        () if is_bytes => format!("{}Mi", rounded(amount / MEBIBYTE)),
        () if (amount - amount.round()).abs() > 0.0005 => format!("{}m", (amount * 1000.0).round()),
        () => amount.round().to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_and_written() {
        let cases = [
            ("cpu", "250m", "250m"),
            ("cpu", "1.5", "1500m"),
            ("cpu", "4000m", "4"),
            ("memory", "524288Ki", "512Mi"),
            ("memory", "2G", "1.9Gi"),
            ("memory", "1e9", "953.7Mi"),
            ("example.com/gpu", "2", "2"),
        ];
        for (resource, given, shown) in cases {
            assert_eq!(describe(resource, parse(given).unwrap()), shown);
        }
        assert_eq!((parse(""), parse("1Xi")), (None, None));
    }
}
