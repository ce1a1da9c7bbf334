"""The description of a model, and the declarations of its settings."""

from .spec import Spec

__all__ = ["Spec"]
