"""What the manual says that Branchflow does, in memory. Nothing here imports the product."""
