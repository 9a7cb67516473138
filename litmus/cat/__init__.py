"""Memory models in herd's cat notation."""

from litmus.cat.loader import built_in_models, load_model
from litmus.cat.terms import C_TAGS, Model

__all__ = ["C_TAGS", "Model", "built_in_models", "load_model"]
