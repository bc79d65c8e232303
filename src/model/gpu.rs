//! Defines GPU targets, and the table of chips that maps products and PCI ids to them.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize};

use super::List;
use crate::error::{Error, Result};

/// The runtime finishes this target's code for whichever chip it finds.
pub const SPIRV: &str = "amdgcnspirv";

/// A chip is one row of `data/gpus.tsv`.
#[derive(Clone, Copy, Debug)]
pub struct Chip {
    pub name: &'static str,
    pub integrated: bool,
    /// This is the generic target whose code this chip runs.
    pub generic: &'static str,
    features: &'static str,
    pci_ids: &'static str,
    products: &'static str,
    /// For a target that serves one revision of a chip, this is the chip, whose name its packages and the driver use.
    variant_of: &'static str,
}

pub fn chips() -> impl Iterator<Item = Chip> {
    include_str!("../../data/gpus.tsv")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| {
            let mut columns = line.split('\t');
            let [name, kind, generic, features, pci_ids, products, variant_of] =
                [(); 7].map(|()| columns.next().unwrap_or_default());
            Chip {
                name,
                integrated: kind == "integrated",
                generic,
                features,
                pci_ids,
                products,
                variant_of,
            }
        })
}

impl Chip {
    pub fn named(name: &str) -> Option<Self> {
        chips().find(|chip| chip.name == name)
    }

    #[cfg_attr(not(windows), allow(dead_code))]
    pub fn with_pci_id(id: u16) -> Option<Self> {
        chips().find(|chip| {
            chip.pci_ids
                .split(',')
                .any(|known| u16::from_str_radix(known, 16) == Ok(id))
        })
    }

    pub fn products(self) -> impl Iterator<Item = &'static str> {
        self.products
            .split(',')
            .filter(|product| !product.is_empty())
    }

    fn of_product(typed: &str) -> Option<Self> {
        static BY_KEY: LazyLock<HashMap<String, Chip>> = LazyLock::new(|| {
            let mut by_key = HashMap::new();
            for chip in chips() {
                for key in chip.products().map(product_key) {
                    let short = ["rx", "aipro", "pro"].map(|line| key.strip_prefix(line));
                    for key in short.into_iter().flatten().chain([&*key]) {
                        by_key.entry(key.to_owned()).or_insert(chip);
                    }
                }
            }
            by_key
        });
        BY_KEY.get(&product_key(typed)).copied()
    }
}

/// Returns a product's name less brand words, spaces and letter case.
pub fn product_key(name: &str) -> String {
    let key: String = name
        .to_lowercase()
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .collect();
    ["amd", "radeon", "instinct"]
        .iter()
        .fold(key, |key, brand| key.replace(brand, ""))
}

/// A target is a processor and its features, as clang's `--offload-arch` takes them: `gfx90a:xnack+`.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct GpuTarget(String);

text_type!(
    GpuTarget,
    "a GPU target such as `gfx90a`, or a product name"
);

impl GpuTarget {
    pub fn processor(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }

    /// Returns the name under which AMD packages this target's kernels: `gfx1250` for `gfx1250-strict`.
    pub fn chip(&self) -> &str {
        match Chip::named(self.processor()) {
            Some(own) if !own.variant_of.is_empty() => own.variant_of,
            _ => self.processor(),
        }
    }

    fn feature_names(&self) -> Vec<&str> {
        self.0
            .split(':')
            .skip(1)
            .map(|feature| feature.trim_end_matches(['+', '-']))
            .collect()
    }

    /// Tells whether code built for this target runs on `processor`.
    pub fn runs_on(&self, processor: &str) -> bool {
        self.processor() == processor
            || Chip::named(processor).is_some_and(|chip| chip.generic == self.processor())
            || self.chip() == processor
    }
}

impl FromStr for GpuTarget {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let lower = typed.trim().to_lowercase();
        let mut parts = lower.split(':');
        let first = parts.next().unwrap_or_default();
        // A name that the table lacks may be a newer chip; the ROCm release has the last word on it.
        let spelt_as_target = first.strip_prefix("gfx").is_some_and(|rest| {
            rest.starts_with(|c: char| c.is_ascii_digit())
                && rest.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        });
        let processor = if spelt_as_target || first == SPIRV {
            first
        } else {
            Chip::of_product(first)
                .ok_or_else(|| unknown_target(typed.trim()))?
                .name
        };
        let mut features: Vec<&str> = parts.collect();
        features.sort_unstable();
        let has = Chip::named(processor).map_or("sramecc,xnack", |chip| chip.features);
        for feature in &features {
            let name = feature.strip_suffix(['+', '-']).unwrap_or_default();
            let once = features
                .iter()
                .filter(|other| other.starts_with(name))
                .count()
                == 1;
            if name.is_empty() || !once || !has.split(',').any(|known| known == name) {
                return Err(Error::new(format!(
                    "`{processor}` cannot take the feature `{feature}`"
                ))
                .hint(match has {
                    "" => format!("`{processor}` has no features to switch; write its name alone"),
                    _ => format!(
                        "it takes each of {} once, followed by `+` or `-`",
                        has.replace(',', " and ")
                    ),
                }));
            }
        }
        features.insert(0, processor);
        Ok(Self(features.join(":")))
    }
}

pub fn unknown_target(typed: &str) -> Error {
    let error = Error::new(format!("unknown GPU target `{}`", typed.escape_debug())).about(typed);
    if matches!(typed.to_lowercase().as_str(), "auto" | "native") {
        return error
            .hint("`kitpin install --gpu auto` writes this machine's GPUs into `kitpin.toml`");
    }
    let key = product_key(typed);
    let products = chips().flat_map(Chip::products);
    let nearest = products
        .map(|product| (strsim::levenshtein(&key, &product_key(product)), product))
        .min();
    match nearest {
        Some((..=1, product)) => error.hint(format!("did you mean `{product}`?")),
        _ => error.suggest(typed, "known targets", chips().map(|chip| chip.name)),
    }
}

/// The oldest chips come first: `gfx90a` sorts before `gfx1100`.
impl Ord for GpuTarget {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        (self.processor().len(), &self.0).cmp(&(other.processor().len(), &other.0))
    }
}

impl PartialOrd for GpuTarget {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for GpuTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Holds a kit's GPU targets, sorted and without repeats.
#[derive(Clone, Debug, Default, Eq, PartialEq, Serialize)]
#[serde(transparent)]
pub struct GpuList(Vec<GpuTarget>);

impl GpuList {
    pub fn new(targets: impl IntoIterator<Item = GpuTarget>) -> Result<Self> {
        let targets = targets.into_iter().collect::<List<_>>().sorted().0;
        let clash = |pair: &&[GpuTarget]| {
            pair[0].processor() == pair[1].processor()
                && pair[0].feature_names() != pair[1].feature_names()
        };
        if let Some([one, other]) = targets.windows(2).find(clash) {
            return Err(Error::new(format!(
                "clang cannot build `{one}` and `{other}` into one file"
            ))
            .hint("name a feature in all of a processor's entries, or in none"));
        }
        Ok(Self(targets))
    }
}

impl std::ops::Deref for GpuList {
    type Target = [GpuTarget];

    fn deref(&self) -> &[GpuTarget] {
        &self.0
    }
}

/// Commas, semicolons and spaces all separate; a product's name may have spaces of its own.
impl FromStr for GpuList {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut targets = Vec::new();
        for part in text.split([',', ';']) {
            let words: Vec<&str> = part.split_whitespace().collect();
            let mut rest = &words[..];
            while let Some(first) = rest.first() {
                let longest = (2..=rest.len().min(7))
                    .rev()
                    .map(|n| (n, rest[..n].join(" ")))
                    .filter(|(_, name)| name.split(':').next().and_then(Chip::of_product).is_some())
                    .find_map(|(n, name)| Some((n, name.parse().ok()?)));
                let (used, target) = match longest {
                    Some(found) => found,
                    None if first.to_lowercase().starts_with("gfx") => (1, first.parse()?),
                    None => (
                        1,
                        first.parse().map_err(|_| unknown_target(&rest.join(" ")))?,
                    ),
                };
                targets.push(target);
                rest = &rest[used..];
            }
        }
        Self::new(targets)
    }
}

impl<'de> Deserialize<'de> for GpuList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entry(GpuList);

        impl<'de> Deserialize<'de> for Entry {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer
                    .deserialize_any(super::text::Text::new("a GPU target"))
                    .map(Self)
            }
        }

        let entries = List::<Entry>::deserialize(deserializer)?;
        Self::new(entries.0.into_iter().flat_map(|entry| entry.0.0))
            .map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::join;

    #[test]
    fn lists_read_as_people_type_them() {
        for (typed, meant) in [
            ("GFX1100; gfx90a gfx90a", "gfx90a, gfx1100"),
            (
                "mi300x RX 7900 XTX,AMD Radeon RX 9070 XT",
                "gfx942, gfx1100, gfx1201",
            ),
            ("AMDGCNSPIRV gfx90a", "gfx90a, amdgcnspirv"),
            ("7900xtx w6800", "gfx1030, gfx1100"),
            ("gfx90a:xnack+:SRAMECC-", "gfx90a:sramecc-:xnack+"),
            ("mi250:xnack- gfx11-generic", "gfx90a:xnack-, gfx11-generic"),
        ] {
            assert_eq!(join(typed.parse::<GpuList>().unwrap().iter()), meant);
        }
    }

    #[test]
    fn features_that_clang_refuses_are_refused() {
        for typed in [
            "gfx1100:xnack+",
            "gfx90a:xnack",
            "gfx90a:xnack+:xnack-",
            "gfx90a,gfx90a:xnack+",
        ] {
            assert!(typed.parse::<GpuList>().is_err(), "{typed}");
        }
    }

    #[test]
    fn pci_ids_name_their_chips() {
        for (ids, name) in [
            (&[0x7489, 0x7499][..], "gfx1102"),
            (&[0x7460, 0x7461], "gfx1101"),
            (&[0x1506], "gfx1036"),
            (&[0x74a8], "gfx942"),
            (&[0x75a0, 0x75a3], "gfx950"),
        ] {
            for id in ids {
                assert_eq!(Chip::with_pci_id(*id).map(|chip| chip.name), Some(name));
            }
        }
    }

    #[test]
    fn every_product_names_its_own_chip() {
        for chip in chips() {
            for product in chip.products() {
                assert_eq!(
                    join(product.parse::<GpuList>().unwrap().iter()),
                    chip.name,
                    "{product}"
                );
            }
        }
    }

    #[test]
    fn fuzz_gpu_lists() {
        let seeds = [
            "gfx90a:xnack+:sramecc-;gfx1100",
            "MI300X, Radeon RX 7900 XTX",
            "gfx11-generic amdgcnspirv",
        ];
        crate::mutate::texts(&seeds, |text| {
            if let Ok(list) = text.parse::<GpuList>() {
                assert_eq!(join(list.iter()).parse::<GpuList>().unwrap(), list);
            }
        });
    }
}
