"""The library version, which the build and every model file read."""

__version__ = "0.1.0"
VERSION = __version__
