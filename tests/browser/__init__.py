"""Journeys through a real JupyterLab in Chromium."""
