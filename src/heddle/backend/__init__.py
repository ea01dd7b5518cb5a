"""One output language each."""
