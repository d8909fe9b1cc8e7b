"""One search over notes, topics, the archive and history."""

from scrubjay_memory.search.embedder import DEFAULT_MODEL, Embedder
from scrubjay_memory.search.finder import Search
from scrubjay_memory.search.hits import Hit

__all__ = ["DEFAULT_MODEL", "Embedder", "Hit", "Search"]
