"""Alerts: noticing what is news, and sending it."""
