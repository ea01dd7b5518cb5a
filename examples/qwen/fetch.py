"""Prints the folder of a model, after downloading it if it is the name of one on Hugging Face."""

import os
import sys

from huggingface_hub import snapshot_download

model = sys.argv[1]
try:
    print(
        model
        if os.path.isdir(model)
        else snapshot_download(model, allow_patterns=["*.json", "*.jinja", "model*.safetensors"])
    )
except (OSError, ValueError) as error:
    sys.exit(f"error: cannot fetch {model}: {str(error).strip().splitlines()[0]}")
