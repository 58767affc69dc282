"""The folder of data files, and the Iceberg metadata that makes tables of them."""
