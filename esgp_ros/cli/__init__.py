"""The `esgp` command, one module for each subcommand."""
