fn main() -> std::process::ExitCode {
    gridray::internals::cli::main()
}
