"""A branch as plain files. A folder is a mapping of relative path to text, and nothing here touches a disk."""
