fn main() -> std::process::ExitCode {
    kitpin::main()
}
