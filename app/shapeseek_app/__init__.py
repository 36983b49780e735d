"""What people run: the command line, the web page and the launcher."""
