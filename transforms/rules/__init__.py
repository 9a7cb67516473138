"""The transforms, one module a family."""
