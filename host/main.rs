fn main() -> std::process::ExitCode {
    gridray::cli::main()
}
