"""From many files and folders to tables, annotated copies and crops."""
