"""The pipeline from device code to an object, the cache, and building the runtime."""
