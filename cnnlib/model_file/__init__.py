"""Model files: a network's layers and weights in one safetensors file (docs/model-format.md)."""

from cnnlib.model_file.atomic import check_writable
from cnnlib.model_file.errors import ModelFileError
from cnnlib.model_file.models import read_model, write_model

__all__ = ["ModelFileError", "check_writable", "read_model", "write_model"]
