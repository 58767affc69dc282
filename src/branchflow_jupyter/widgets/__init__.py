"""Shows results in a notebook: a live widget where there is one, with plain HTML and text beside it."""
