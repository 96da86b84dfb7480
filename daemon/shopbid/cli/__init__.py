"""A file for each command. They import heavy libraries inside their bodies, so that help is quick."""
