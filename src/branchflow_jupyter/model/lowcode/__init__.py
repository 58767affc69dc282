"""Low-code: a short list of steps, written as YAML, that compiles to SQL."""
