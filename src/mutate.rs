//! For tests: feeds a parser damaged copies of good inputs. `FUZZ_SECONDS` makes each such test go on for that long.

use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

const QUICK_CASES: u64 = 500;
const LONGEST: usize = 1 << 16;

/// `check` must return for every input. The cases are the same on every run.
pub fn inputs(seeds: &[&[u8]], check: impl Fn(&[u8])) {
    let seconds = std::env::var("FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let (start, mut slowest, mut case) = (Instant::now(), Duration::ZERO, 0);
    while case < QUICK_CASES || start.elapsed().as_secs() < seconds {
        let mut random = fastrand::Rng::with_seed(case);
        let mut bytes = seeds[random.usize(..seeds.len())].to_vec();
        for _ in 0..1 << random.usize(..4) {
            damage(&mut bytes, seeds, &mut random);
        }
        let began = Instant::now();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| check(&bytes)));
        assert!(outcome.is_ok(), "case {case}: {}", bytes.escape_ascii());
        (slowest, case) = (slowest.max(began.elapsed()), case + 1);
    }
    println!("{case} inputs, the slowest in {slowest:?}");
}

/// The same, for a parser of text.
pub fn texts(seeds: &[&str], check: impl Fn(&str)) {
    let seeds = Vec::from_iter(seeds.iter().map(|seed| seed.as_bytes()));
    inputs(&seeds, |bytes| check(&String::from_utf8_lossy(bytes)));
}

fn damage(bytes: &mut Vec<u8>, seeds: &[&[u8]], random: &mut fastrand::Rng) {
    let start = random.usize(..=bytes.len());
    let end = (start + random.usize(..9)).min(bytes.len());
    let extremes = [
        0,
        1,
        0xff,
        0xffff,
        1 << 31,
        u64::from(u32::MAX),
        1 << 63,
        u64::MAX - 7,
        u64::MAX,
    ];
    let number = extremes[random.usize(..extremes.len())];
    let other = seeds[random.usize(..seeds.len())];
    let part = &other[random.usize(..other.len())..];
    let new = match random.usize(..8) {
        0 => return bytes.truncate(start),
        1 => Vec::new(),
        2 => Vec::from_iter((start..end).map(|_| random.u8(..))),
        3 => number.to_le_bytes()[..end - start].to_vec(),
        4 => number.to_string().into_bytes(),
        5 => part[..random.usize(..=part.len())].to_vec(),
        6 => bytes[start..end].repeat(random.usize(..300)),
        _ => random
            .choice(Vec::from_iter(
                " \n\r\t,.:;-+~@=/\\'\"#<>()[]{}|*é\u{feff}".chars(),
            ))
            .unwrap()
            .to_string()
            .into_bytes(),
    };
    bytes.splice(start..end, new);
    bytes.truncate(LONGEST);
}
