//! Works out a build's key among machines. A store's key may go by path and version, since a store is on one machine.

use crate::build::inputs::BuildInputs;
use crate::build::pass::Pass;
use crate::build::seal::Machine;
use crate::model::Digest;
use crate::model::host_flags::is_native_flag;

/// Returns the key, or else the input that no key could tell from another machine's.
pub fn shared_key(inputs: &BuildInputs) -> Result<Digest, String> {
    let abi = &inputs.abi;
    if inputs.live.is_some() {
        return Err("it or one of its dependencies is built from a folder of this machine".into());
    }
    if inputs.sees_machine {
        return Err("it or one of its dependencies has `system = true`".into());
    }
    if !inputs.runs_build_system {
        return Ok(inputs.key());
    }
    let mut flags = abi.flags.iter().flat_map(|flags| flags.iter());
    if let Some(flag) = flags.find(|flag| is_native_flag(flag)) {
        return Err(format!("the kit's `flags` have `{flag}`"));
    }
    if let Some(prefix) = inputs.seen().find(|prefix| !prefix.pinned) {
        return Err(format!("`{}` comes from this machine", prefix.name));
    }
    if let Some(role) = inputs.machine_tools.keys().next() {
        return Err(format!("`{}` comes from this machine", role.tool()));
    }
    if abi
        .windows
        .as_ref()
        .is_some_and(|windows| windows.machine_sysroot.is_some())
    {
        return Err("Microsoft's libraries come from this machine".into());
    }
    let mut of_machine = Vec::new();
    let tools = abi
        .build_machine_compiler
        .as_ref()
        .map(|_| Pass::BuildMachineTools);
    for pass in tools.into_iter().chain([Pass::Main]) {
        let machine = Machine::for_pass(inputs, pass).map_err(|error| error.on_one_line())?;
        of_machine.push(machine.digest()?);
    }
    Ok(Digest::of(&(inputs.key(), of_machine)))
}
