use crate::files::write_output;
use anyhow::Result;
use clap_complete::Shell;

#[derive(clap::Args)]
pub struct Options {
    /// The shell that is to read the script
    shell: Shell,
}

pub fn run(options: &Options, mut command: clap::Command) -> Result<()> {
    // The generator panics if a write fails, so it writes to a buffer and not to standard output.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut command, "relweave", &mut script);
    write_output(None, |output| Ok(output.write_all(&script)?))
}
