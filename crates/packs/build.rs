//! Lists the built-in packs, so that adding one takes only its file.

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=packs");
    let mut files = std::fs::read_dir("packs")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|ending| ending == "yaml"));
    files.sort();
    let mut list = String::from("&[");
    for file in files {
        // The cases come last in each file, and only tests need them.
        let text = std::fs::read_to_string(&file)?;
        let pack = text.split("\ncases:").next().unwrap_or_default();
        list += &format!("({:?}, {pack:?}),", file.file_name().unwrap_or_default());
    }
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("built_in.rs"), list + "]")?)
}
