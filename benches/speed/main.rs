//! kitpin beside its peers, in the same run. `benches/run` prepares what this needs.

#[cfg(target_os = "linux")]
mod apt;
#[cfg(target_os = "linux")]
mod archives;
#[cfg(target_os = "linux")]
mod builds;
#[cfg(target_os = "linux")]
mod conan_server;
#[cfg(target_os = "linux")]
mod develop;
#[cfg(target_os = "linux")]
mod installed;
#[cfg(target_os = "linux")]
mod libraries;
#[cfg(target_os = "linux")]
mod packages;
#[cfg(target_os = "linux")]
mod rig;
#[cfg(target_os = "linux")]
mod rocm;
#[cfg(target_os = "linux")]
mod rows;

fn main() {
    // `cargo test --all-targets` starts this too, without `--bench`.
    #[cfg(target_os = "linux")]
    if std::env::args().any(|argument| argument == "--bench") {
        rows::run(
            &std::env::args()
                .skip(1)
                .filter(|argument| !argument.starts_with('-'))
                .collect::<Vec<_>>(),
        );
    }
}
