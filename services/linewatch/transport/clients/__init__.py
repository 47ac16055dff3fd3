"""What the commands and other services use to reach a running line."""
