fn main() -> std::process::ExitCode {
    condor_locality::cli::main()
}
