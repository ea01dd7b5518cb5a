"""A cache of keys and values in blocks, after Kwon et al., "PagedAttention" (SOSP 2023)."""
