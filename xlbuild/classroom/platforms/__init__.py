"""The files that learning platforms give out and take back. docs/platforms.md has the layouts."""
