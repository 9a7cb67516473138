"""Make a failing test smaller. Nothing here knows how a failure is seen: the caller says which tests fail."""

from transforms.shrink.search import mirrors, shrink, sublists, with_plainer_types
from transforms.shrink.size import Size, count_statements, size
from transforms.shrink.text.c import shrink_text
from transforms.shrink.text.ir import shrink_ir

__all__ = [
    "Size",
    "count_statements",
    "mirrors",
    "shrink",
    "shrink_ir",
    "shrink_text",
    "size",
    "sublists",
    "with_plainer_types",
]
