//! The `bitray` program.

fn main() -> std::process::ExitCode {
    bitray::cli::main(std::env::args_os().collect()).into()
}
