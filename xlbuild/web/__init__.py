"""The page in the browser: a second face on the commands, beside the command line."""
