//! Finds this machine's AMD GPUs, with no ROCm installed.

use crate::error::{Error, Result};
use crate::model::gpu::Chip;
use crate::model::{GpuList, GpuTarget};

#[derive(Clone, Debug)]
pub struct Gpu {
    pub target: GpuTarget,
    pub integrated: bool,
    /// This is the render node's number under `/dev/dri`, on Linux.
    pub render_node: Option<u32>,
}

#[derive(Debug, Default)]
pub struct Detection {
    pub gpus: Vec<Gpu>,
    /// These say why a GPU may have been missed.
    pub gaps: Vec<String>,
}

impl Detection {
    /// Lists the GPUs worth building for: the discrete ones, or else the integrated ones.
    pub fn targets(&self) -> Result<GpuList> {
        let only_integrated = self.gpus.iter().all(|gpu| gpu.integrated);
        let chosen = self
            .gpus
            .iter()
            .filter(|gpu| gpu.integrated == only_integrated);
        let targets = GpuList::new(chosen.map(|gpu| gpu.target.clone()))?;
        if targets.is_empty() {
            let error = Error::new("found no AMD GPU on this machine").causes(&self.gaps);
            return Err(
                error.hint("name the GPUs that will run your programs, as in `--gpu gfx90a,gfx1100` or `--gpu mi300x`")
            );
        }
        Ok(targets)
    }

    fn add(&mut self, name: &str, render_node: Option<u32>) {
        let integrated = Chip::named(name).is_some_and(|chip| chip.integrated);
        self.gpus.extend(name.parse().ok().map(|target| Gpu {
            target,
            integrated,
            render_node,
        }));
    }
}

#[cfg(not(windows))]
pub fn detect() -> Detection {
    let mut found = Detection::default();
    let nodes = super::files::children(&super::system_path("sys/class/kfd/kfd/topology/nodes"))
        .unwrap_or_else(|error| {
            found.gaps.push(error.details().message.clone());
            Vec::new()
        });
    if nodes.is_empty() && super::system_path("dev/dxg").exists() {
        found
            .gaps
            .push("this is WSL, which does not show the GPU's kind to Linux".into());
    }
    for node in nodes {
        // A cluster's scheduler hides the GPUs of other jobs this way.
        let Ok(properties) = std::fs::read_to_string(node.join("properties")) else {
            found.gaps.push(format!(
                "cannot read `{}`",
                node.join("properties").display()
            ));
            continue;
        };
        let property = |name: &str| -> Option<u32> {
            properties.lines().find_map(|line| {
                line.strip_prefix(name)?
                    .strip_prefix(' ')?
                    .trim()
                    .parse()
                    .ok()
            })
        };
        // Zero is a CPU. 90010 is gfx90a.
        if let Some(number) = property("gfx_target_version").filter(|number| *number != 0) {
            let name = format!(
                "gfx{}{:x}{:x}",
                number / 10000,
                number / 100 % 100,
                number % 100
            );
            found.add(&name, property("drm_render_minor"));
        }
    }
    found
}

#[cfg(windows)]
pub fn detect() -> Detection {
    const DISPLAY_ADAPTERS: &str =
        r"SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318}";
    let mut found = Detection::default();
    let Ok(class) = windows_registry::LOCAL_MACHINE.open(DISPLAY_ADAPTERS) else {
        return found;
    };
    for adapter in class.keys().into_iter().flatten() {
        let id = class
            .open(&adapter)
            .and_then(|key| key.get_string("MatchingDeviceId"))
            .unwrap_or_default()
            .to_lowercase();
        let device = id
            .split_once("ven_1002&dev_")
            .and_then(|(_, rest)| u16::from_str_radix(rest.get(..4)?, 16).ok());
        match device.map(|device| (device, Chip::with_pci_id(device))) {
            Some((_, Some(chip))) => found.add(chip.name, None),
            Some((device, None)) => found.gaps.push(format!(
                "kitpin does not know the AMD adapter with PCI id {device:04x}"
            )),
            None => {}
        }
    }
    found
}
