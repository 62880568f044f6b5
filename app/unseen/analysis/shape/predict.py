"""Moved to unseen.prediction."""

from unseen.prediction import predict_tree

__all__ = ["predict_tree"]
