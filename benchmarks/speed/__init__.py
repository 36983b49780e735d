"""Times every feature through every interface, beside what a user would assemble instead."""
