//! An install directory and an install-config.yaml, in any encoding that they get saved in.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use leftovers::directory::{self, Traces};
use leftovers::quota::Wanted;

const MAX_BYTES: u64 = 256 << 20;

fn read(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let decoding = |file| DecodeReaderBytesBuilder::new().strip_bom(true).build(file).take(MAX_BYTES);
    match File::open(path).and_then(|file| decoding(file).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 == MAX_BYTES => {
            Err(format!("cannot read {}: it is larger than 256 MiB", path.display()))
        }
        Ok(_) => Ok(String::from_utf8_lossy(&bytes).into()),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    }
}

pub(crate) fn traces(folder: &Path) -> Result<Traces, String> {
    folder.read_dir().map_err(|error| format!("cannot read the folder {}: {error}", folder.display()))?;
    let files = directory::FILES.iter().map(|name| folder.join(name)).filter(|path| path.exists());
    let mut texts = files.map(|path| read(&path)).collect::<Result<Vec<_>, _>>()?;
    let written = folder.join(".clusterapi_output").read_dir().into_iter().flatten().flatten();
    texts.push(written.map(|entry| format!("{}\n", entry.file_name().display())).collect());
    directory::read(&texts).map_err(|why| format!("cannot use {}: {why}", folder.display()))
}

pub(crate) fn install_config(path: &Path) -> Result<Wanted, String> {
    Wanted::parse(&read(path)?).map_err(|why| format!("cannot use {}: {why}", path.display()))
}
