"""The Jupyter Server extension, which holds the project for its kernels and for JupyterLab."""
