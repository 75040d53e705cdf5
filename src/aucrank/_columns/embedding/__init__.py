"""Sentence embeddings of free text, from an ONNX model. Its libraries are imported only where one is used."""

from aucrank._columns.embedding.embedded_text import EmbeddedText, embedded_columns, with_embeddings, with_model_found

__all__ = ["EmbeddedText", "embedded_columns", "with_embeddings", "with_model_found"]
