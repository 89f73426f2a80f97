//! A quick, seeded part of what `cargo xtask fuzz` does at length.
#![cfg(test)]

use fastrand::Rng;
use refloat_fuzz::READERS;

const CASES: usize = 1000;
const PIECES: [&str; 16] = [
    "\n",
    "\"",
    "'",
    "{",
    "}}",
    "[",
    "$(",
    "\\",
    "é",
    "\u{feff}",
    "\0",
    "\r",
    "&a ",
    "*a ",
    "-",
    "99999999999999999999",
];

fn mutate(bytes: &mut Vec<u8>, seeds: &[Vec<u8>], dice: &mut Rng) {
    let stretch = |bytes: &[u8], dice: &mut Rng| {
        let start = dice.usize(..=bytes.len());
        start..bytes.len().min(start + dice.usize(..24))
    };
    let (place, other) = (stretch(bytes, dice), dice.choice(seeds).unwrap());
    let new = match dice.u8(..6) {
        0 => return bytes.truncate(place.start),
        1 => Vec::new(),
        2 => vec![dice.u8(..)],
        3 => bytes[place.clone()].repeat(dice.usize(2..200)),
        4 => other[stretch(other, dice)].to_vec(),
        _ => dice.choice(PIECES).unwrap().into(),
    };
    bytes.splice(place, new);
}

#[test]
fn every_reader_accepts_its_seeds_and_outlasts_their_mutations() {
    for (name, read) in READERS {
        let mut files: Vec<_> =
            std::fs::read_dir(format!("seeds/{name}")).unwrap().map(|file| file.unwrap().path()).collect();
        files.sort();
        let seeds: Vec<_> = files.iter().map(|file| std::fs::read(file).unwrap()).collect();
        assert!(seeds.iter().all(|seed| read(seed)), "{name} refuses a seed");
        let mut dice = Rng::with_seed(1);
        let is_accepted = |_: &usize| {
            let mut bytes = dice.choice(&seeds).unwrap().clone();
            (0..dice.u8(1..4)).for_each(|_| mutate(&mut bytes, &seeds, &mut dice));
            std::panic::catch_unwind(|| read(&bytes)).unwrap_or_else(|_| panic!("{name}: {}", bytes.escape_ascii()))
        };
        let accepted = (0..CASES).filter(is_accepted).count();
        assert!(0 < accepted && accepted < CASES, "{name} accepts {accepted} of {CASES}, so the mutations test little");
    }
}
