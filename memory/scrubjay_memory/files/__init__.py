"""Notes as files: the Markdown folder, and imports."""
