"""Where the core runs."""
