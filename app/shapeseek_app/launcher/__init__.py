"""Runs any of the services, and the page, in one process."""
