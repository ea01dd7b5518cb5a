"""examples/qwen against llama.cpp on the CPU, and against its own nvcc build on a card."""

from __future__ import annotations

import json
import os
import re
import statistics
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks import BenchmarkError, compilers
from benchmarks.race import describe_host, print_row

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "qwen"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENS, ROUNDS, CONTEXT = 128, 5, 256
_GGUF_LAYER = {
    "attn_norm": "input_layernorm",
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_output": "self_attn.o_proj",
    "ffn_norm": "post_attention_layernorm",
    "ffn_gate": "mlp.gate_proj",
    "ffn_up": "mlp.up_proj",
    "ffn_down": "mlp.down_proj",
}


def build(device: str, nvcc: str | None, folder: Path) -> None:
    compilers.run([sys.executable, EXAMPLE / "text" / "unicode_tables.py", folder / "unicode_tables.inc"])
    on_card = device == "cuda"
    own = compilers.heddle("-arch=sm_90", HEDDLE_CPU="native", HEDDLE_TARGETS=device)
    for compiler in [own, compilers.nvcc(nvcc, "-arch=sm_90")] if on_card else [own]:
        sources, flags = (
            [*EXAMPLE.glob("*.cpp"), *EXAMPLE.glob("*.cu")],
            ["-O3", "-std=c++17", "-I", EXAMPLE, "-I", folder],
        )
        output = folder / f"qwen-{compiler.name}"
        compilers.run([*compiler.command, *flags, *sources, "-o", output], **compiler.variables)


def race(device: str, llama_bench: str, binaries: Path, scratch: Path) -> None:
    if device == "cuda":
        _against_nvcc(binaries)
    else:
        _against_llama_cpp(llama_bench, binaries / "qwen-Heddle", scratch)


def _against_nvcc(binaries: Path) -> None:
    print("Qwen3.5's 35B-A3B shape, with generated weights of 4 bits\n")
    print_row("Prompt", "nvcc (tokens/s)", "Heddle (tokens/s)", "Of nvcc")
    print_row("--:", "--:", "--:", "--:")
    for length in (1, 1024):
        arguments = [EXAMPLE / "shapes" / "35b-a3b", "1 " * length, "--generated", "--bits", "4"]
        rounds = [
            [_rate([binaries / f"qwen-{name}", *arguments], "cuda") for name in ("nvcc", "Heddle")] for _ in range(3)
        ]
        peer, own = map(statistics.median, zip(*rounds, strict=True))
        print_row(str(length), f"{peer:.0f}", f"{own:.0f}", f"{own / peer:.2f}")


def _against_llama_cpp(llama_bench: str, program: Path, scratch: Path) -> None:
    from huggingface_hub import snapshot_download

    model = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    threads = str(len(os.sched_getaffinity(0)))
    print(f"Host: {describe_host()}\n")
    print_row(
        "Weights", "llama.cpp (tokens/s)", "Heddle (tokens/s)", "Of llama.cpp", "Weights and cache (MiB)", "Peak (MiB)"
    )
    print_row("---", *["--:"] * 5)
    for bits, type in ((16, "BF16"), (4, "Q4_0")):
        _write_gguf(model, file := scratch / "model.gguf", type)
        command = [program, model, "--bits", str(bits), "--context", str(CONTEXT)]
        theirs = [llama_bench, "-m", file, "-t", threads, "-p", "0", "-n", str(TOKENS), "-r", "1", "-o", "json"]
        rounds = [
            (json.loads(compilers.run(theirs))[0]["avg_ts"], _rate([*command, "--ids", "1"], "cpu"))
            for _ in range(ROUNDS)
        ]
        peer, own = map(max, zip(*rounds, strict=True))
        print_row(type, f"{peer:.0f}", f"{own:.0f}", f"{own / peer:.2f}", *_memory_of_a_chat(command))


def _rate(command: Sequence[str | Path], device: str) -> float:
    words, variables = [*command, "--tokens", str(TOKENS + 1), "--stats"], os.environ | {"HEDDLE_DEVICE": device}
    report = subprocess.run(words, env=variables, capture_output=True, text=True).stderr
    if not (found := re.search(r"([\d.]+) tokens a second", report)):
        raise BenchmarkError(f"{command[0]} failed:\n{report}")
    return float(found[1])


def _memory_of_a_chat(command: Sequence[str | Path]) -> tuple[str, str]:
    """The peak is read while the program waits for a second question."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "--stats"], env=os.environ | {"HEDDLE_DEVICE": "cpu"}, text=True, **pipes) as chat:
        print("What is the capital of France?", file=chat.stdin, flush=True)
        weights, cache = re.findall(r"([\d.]+) MiB", next(line for line in chat.stderr if "MiB" in line))
        peak = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{chat.pid}/status").read_text())[0])
    return f"{float(weights):.0f} + {float(cache):.0f}", f"{peak / 1024:.0f}"


def _write_gguf(model: Path, path: Path, type: str) -> None:
    """Every matrix gets that type, as in the example. It has no vocabulary, which timing does not need."""
    import gguf
    from safetensors.torch import load_file

    config, tensors = json.loads((model / "config.json").read_text()), load_file(model / "model.safetensors")
    writer, head_size = gguf.GGUFWriter(path, "llama"), config["hidden_size"] // config["num_attention_heads"]
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    names = {"token_embd": "embed_tokens", "output_norm": "norm"}
    for layer in range(config["num_hidden_layers"]):
        names |= {f"blk.{layer}.{own}": f"layers.{layer}.{theirs}" for own, theirs in _GGUF_LAYER.items()}
    for own, theirs in names.items():
        values = tensors[f"model.{theirs}.weight"].float().numpy()
        if own.endswith(("attn_q", "attn_k")):  # llama.cpp rotates neighbours, and not a head's two halves.
            values = values.reshape(-1, 2, head_size // 2, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        stored = gguf.GGMLQuantizationType[type if values.ndim == 2 else "F32"]
        writer.add_tensor(f"{own}.weight", gguf.quants.quantize(values, stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
