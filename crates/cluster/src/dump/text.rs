//! Turns the bytes of a file into JSON or YAML. It decodes them, and blanks the lines that a terminal or `cluster-info
//! dump` put around the content. They are blanked and not dropped, so that the line numbers in error messages stay
//! right.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use analysis::logs::{Source, TAIL_BYTES};
use encoding_rs_io::DecodeReaderBytesBuilder;
use objects::text::between;

use super::collector::Collector;
use super::damage::Damage;
use super::layout::Role;
use super::{json, yaml};

/// JSON is read as a stream; YAML is held in memory.
const MAX_JSON_BYTES: u64 = 8 << 30;
const MAX_YAML_BYTES: u64 = 1 << 30;
/// A file this small is read at once, so that it can be tried as YAML when it only looks like JSON.
const SMALL_FILE_BYTES: u64 = 8 << 20;
const MAX_PIECE_BYTES: u64 = 64 << 10;

pub(super) fn read(collector: &mut Collector, path: &str, content: &mut dyn Read, role: &Role) -> Result<(), Damage> {
    let mut lines = Lines::new(BufReader::with_capacity(1 << 16, decode(content)?));
    let mut head = Vec::new();
    let is_small = (&mut lines).take(SMALL_FILE_BYTES).read_to_end(&mut head)? < SMALL_FILE_BYTES as usize;
    let mentions = |word: &[u8]| head.windows(word.len()).any(|window| window == word);
    if *role != Role::Named && !mentions(b"apiVersion") {
        return Ok(());
    }
    if lines.is_table && !mentions(b"apiVersion") {
        return Err(Damage::Table);
    }
    let as_yaml = |bytes: &[u8]| yaml::documents(&String::from_utf8_lossy(bytes));
    let documents = match (head.trim_ascii_start().first(), is_small) {
        (None, true) if lines.count == 0 => return Err(Damage::Empty),
        (Some(b'{' | b'['), true) => {
            let strict = json::documents(serde_json::Deserializer::from_slice(&head));
            let is_whole = |documents: &Vec<Result<_, _>>| documents.iter().all(Result::is_ok);
            if is_whole(&strict) { strict } else { Some(as_yaml(&head)).filter(is_whole).unwrap_or(strict) }
        }
        (Some(b'{' | b'['), false) => {
            let mut rest = (&mut lines).take(MAX_JSON_BYTES);
            let documents = json::documents(serde_json::Deserializer::from_reader(BufReader::new(
                Cursor::new(head).chain(&mut rest),
            )));
            if rest.limit() == 0 {
                return Err(Damage::JsonTooLarge);
            }
            documents
        }
        _ => {
            if (&mut lines).take(MAX_YAML_BYTES).read_to_end(&mut head)? as u64 == MAX_YAML_BYTES {
                return Err(Damage::YamlTooLarge);
            }
            as_yaml(&head)
        }
    };
    collector.file(path, documents);
    for (source, tail) in lines.logs {
        collector.log(path, &source, &tail);
    }
    Ok(())
}

/// Decodes a file to UTF-8, from UTF-8 or UTF-16, with or without a byte order mark. PowerShell's `>` writes UTF-16.
pub(super) fn decode<'a>(content: &'a mut dyn Read) -> io::Result<impl Read + 'a> {
    let mut start = Vec::new();
    content.take(4).read_to_end(&mut start)?;
    let missing_mark: &[u8] = match start.as_slice() {
        [1..=127, 0, 1..=127, 0] => &[0xff, 0xfe],
        [0, 1..=127, 0, 1..=127] => &[0xfe, 0xff],
        _ => &[],
    };
    Ok(DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(missing_mark.chain(Cursor::new(start)).chain(content)))
}

/// A reader that passes the lines of JSON or YAML through, and turns all other lines into empty ones.
struct Lines<R> {
    inner: R,
    piece: Cursor<Vec<u8>>,
    count: usize,
    at_line_start: bool,
    is_blanking: bool,
    has_content: bool,
    is_table: bool,
    is_in_log: bool,
    logs: Vec<(Source, Vec<u8>)>,
}

impl<R: BufRead> Lines<R> {
    fn new(inner: R) -> Self {
        Lines {
            inner,
            piece: Cursor::default(),
            count: 0,
            at_line_start: true,
            is_blanking: false,
            has_content: false,
            is_table: false,
            is_in_log: false,
            logs: Vec::new(),
        }
    }

    fn is_content(&mut self, line: &[u8]) -> bool {
        // This is the fast path: nearly every line of a large dump is indented.
        if self.has_content && !self.is_in_log && line.starts_with(b" ") {
            return true;
        }
        let line = String::from_utf8_lossy(line.get(..512).unwrap_or(line));
        if let Some((container, pod)) =
            between(&line, "==== START logs for container ", " ====").and_then(|names| names.split_once(" of pod "))
        {
            let (namespace, pod) = pod.split_once('/').unwrap_or(("", pod));
            self.logs.push((Source::new(namespace, pod, container, false), Vec::new()));
            self.is_in_log = true;
            return false;
        }
        if self.is_in_log {
            // A log that ends without a newline has the marker on its last line.
            self.is_in_log = !line.contains("==== END logs for container ");
            return false;
        }
        self.is_table |= line.starts_with("NAME  ") || line.starts_with("NAMESPACE  ");
        self.has_content |= starts_content(&line);
        self.has_content && !is_noise(&line)
    }

    fn advance(&mut self) -> io::Result<()> {
        let mut piece = std::mem::take(&mut self.piece).into_inner();
        piece.clear();
        (&mut self.inner).take(MAX_PIECE_BYTES).read_until(b'\n', &mut piece)?;
        if self.at_line_start && !piece.is_empty() {
            // Files joined with `cat` keep each one's byte order mark.
            if piece.starts_with("\u{feff}".as_bytes()) {
                piece.drain(..3);
            }
            self.count += 1;
            self.is_blanking = !self.is_content(&piece);
        }
        self.at_line_start = piece.ends_with(b"\n");
        if self.is_blanking && !piece.is_empty() {
            if let Some((_, tail)) = self.logs.last_mut().filter(|_| self.is_in_log) {
                tail.extend(&piece);
                if tail.len() > 2 * TAIL_BYTES {
                    tail.drain(..TAIL_BYTES);
                }
            }
            piece.clear();
            piece.push(if self.at_line_start { b'\n' } else { b' ' });
        }
        self.piece = Cursor::new(piece);
        Ok(())
    }
}

impl<R: BufRead> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            if self.piece.fill_buf()?.is_empty() {
                self.advance()?;
            }
            match self.piece.read(&mut buffer[filled..])? {
                0 => break,
                count => filled += count,
            }
        }
        Ok(filled)
    }
}

/// Whether JSON or YAML can start with this line.
fn starts_content(line: &str) -> bool {
    let text = line.trim();
    let is_key = |key: &str| {
        key.starts_with(|c: char| c.is_ascii_lowercase()) && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let key = text
        .split_once(':')
        .filter(|(_, value)| value.is_empty() || value.starts_with([' ', '\t']))
        .map(|(key, _)| key.trim_matches(['"', '\'']));
    let opens_array = text
        .strip_prefix('[')
        .is_some_and(|rest| rest.trim_start().chars().next().is_none_or(|next| "{[]".contains(next)));
    !is_noise(line)
        && (text.starts_with('{')
            || opens_array
            || text == "-"
            || text.starts_with("- ")
            || text == "---"
            || key.is_some_and(is_key))
}

/// Whether the line is a shell prompt, a client's warning, or a Markdown fence from a chat message.
fn is_noise(line: &str) -> bool {
    const STARTS: [&str; 14] = [
        "$ ",
        "% ",
        "> ",
        "❯",
        "➜",
        "PS ",
        "```",
        "Warning: ",
        "warning: ",
        "WARNING: ",
        "error: ",
        "Error from server",
        "No resources found",
        "Cluster info dumped",
    ];
    let first = line.split(' ').next().unwrap_or_default();
    let is_klog = first.len() == 5
        && first.starts_with(['I', 'W', 'E'])
        && first.bytes().skip(1).all(|byte| byte.is_ascii_digit());
    let is_prompt = !line.starts_with([' ', '{', '"', '-']) && !line.starts_with("[{") && {
        let before_command = line.split(['$', '#']).next().unwrap_or_default();
        before_command.len() < line.len() && (first.contains('@') || (first.contains("sh-") && !first.ends_with(':')))
    };
    STARTS.iter().any(|start| line.starts_with(start)) || line.trim_end() == "$" || is_klog || is_prompt
}
