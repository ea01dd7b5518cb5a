"""examples/qwen against `transformers`, on small random models, and with tokenizers that are trained here."""

import json
import os
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from support.metal import metal_target
from support.programs import CPU, GPU, HEDDLE, REPOSITORY, VULKAN, Program, execute

EXAMPLE = REPOSITORY / "examples" / "qwen"
COMMON = {
    "vocab_size": 333,
    "hidden_size": 72,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
}
LINEAR = {
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
    "linear_key_head_dim": 24,
    "linear_value_head_dim": 40,
}
HYBRID = LINEAR | {
    "num_hidden_layers": 3,
    "head_dim": 48,
    "layer_types": ["linear_attention", "full_attention", "linear_attention"],
}
SPARSE = HYBRID | {
    "num_experts": 6,
    "num_experts_per_tok": 2,
    "moe_intermediate_size": 40,
    "shared_expert_intermediate_size": 50,
}
DENSE = {"num_hidden_layers": 2, "intermediate_size": 100}
SLOWED = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
MODELS = {
    "qwen3_5_moe_text": SPARSE,
    "qwen3_5_text": DENSE | HYBRID,
    "llama": DENSE | {"tie_word_embeddings": True, "rope_parameters": SLOWED | {"rope_theta": 500.0}},
    "qwen2": DENSE,
    "qwen3": DENSE | {"head_dim": 64},
}
PROMPT = " ".join(str(n * 37 % 333) for n in range(70))


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    """Built by CMake for every device, once for all workers."""
    shared = tmp_path_factory.getbasetemp()
    folder = (shared.parent if os.environ.get("PYTEST_XDIST_WORKER") else shared) / "qwen"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "qwen").exists():
            compiler = Path(execute([*HEDDLE, "toolkit"]).stdout.strip(), "bin", "nvcc")
            settings = [
                f"-DCMAKE_CUDA_COMPILER={compiler}",
                "-DCMAKE_CXX_FLAGS=-Werror",
                "-DCMAKE_CXX_FLAGS_RELEASE=-O0",
            ]
            execute(["cmake", "-S", EXAMPLE, "-B", folder, *settings])
            execute(["cmake", "--build", folder, "-j2"], env={"HEDDLE_TARGETS": "cpu,vulkan,metal"})
    return Program(folder / "qwen", CPU)


def random_model(type):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(type, **COMMON | MODELS[type])).eval()
    for parameter in model.requires_grad_(False).parameters():
        noise = torch.randn_like(parameter) * (parameter.shape[-1] ** -0.5 if parameter.ndim > 1 else 0.3)
        parameter.copy_((parameter + noise).bfloat16())
    return model


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a small model")
    random_model("qwen3_5_moe_text").bfloat16().save_pretrained(folder)
    return folder


def decoded(program, folder, scratch, *options, prompt=PROMPT):
    """Eight tokens, and the logits of each."""
    words = program.run(folder, prompt, "--ids", "--tokens", 8, "--logits", scratch / "logits", *options).stdout.split()
    return [*map(int, words)], np.fromfile(scratch / "logits", np.float32).reshape(8, -1)


def assert_agrees(model, tokens, logits, prompt=PROMPT, tolerance=5e-3):
    import torch

    expected = model(torch.tensor([[*map(int, prompt.split()), *tokens[:-1]]])).logits[0, -8:].detach().numpy()
    np.testing.assert_allclose(logits, expected, rtol=0, atol=tolerance * expected.std())
    assert tokens == logits.argmax(1).tolist()


@pytest.mark.parametrize("type", MODELS)
def test_logits_match(qwen, tmp_path, type):
    (model := random_model(type)).save_pretrained(tmp_path, max_shard_size="200KB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    assert_agrees(model, *decoded(qwen, tmp_path, tmp_path))


def test_the_published_layout_with_fused_experts_inside_a_model_that_sees(qwen, tmp_path):
    from safetensors.torch import save_file

    model = random_model("qwen3_5_moe_text")
    tensors = {
        name.replace("model.", "model.language_model."): each.bfloat16() for name, each in model.state_dict().items()
    }
    assert any(name.endswith("experts.gate_up_proj") for name in tensors)
    save_file(tensors, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(
        json.dumps({"model_type": "qwen3_5_moe", "text_config": model.config.to_dict()})
    )
    assert_agrees(model, *decoded(qwen, tmp_path, tmp_path))


def test_a_config_that_was_edited_by_hand_is_read_as_transformers_reads_it(qwen, tmp_path):
    from transformers import AutoModelForCausalLM

    random_model("qwen2").save_pretrained(tmp_path)
    edited("config.json", tie_word_embeddings=True, rope_scaling={"rope_type": "linear", "factor": 4.0})(tmp_path)
    assert_agrees(AutoModelForCausalLM.from_pretrained(tmp_path), *decoded(qwen, tmp_path, tmp_path))


def test_four_bits_are_exact_on_weights_that_have_no_more(qwen, tmp_path):
    import torch

    model = random_model("qwen3")
    for parameter in (each for each in model.parameters() if each.ndim == 2):
        parameter.copy_(torch.randint_like(parameter, -7, 8))[:, ::32] = -8
        parameter *= (torch.randint_like(parameter[:, :1], 2) - 0.5) / 16
    model.half().save_pretrained(tmp_path)
    assert_agrees(model.float(), *decoded(qwen, tmp_path, tmp_path, "--bits", 4))


@pytest.mark.parametrize("bits", [16, 4])
@pytest.mark.parametrize("target", [lambda: VULKAN, metal_target], ids=["vulkan", "metal"])
def test_other_devices_give_the_same_tokens(qwen, saved, tmp_path, target, bits):
    options = saved, tmp_path, "--bits", bits
    (tokens, logits), (expected, right) = (
        decoded(each, *options, prompt=PROMPT[:100]) for each in (qwen.on(target()), qwen)
    )
    assert tokens == expected
    np.testing.assert_allclose(logits, right, atol=5e-3)


@pytest.mark.gpu
@pytest.mark.parametrize("bits", [16, 4])
def test_a_card_gives_the_cpus_tokens(cuda, tmp_path, bits):
    execute([sys.executable, EXAMPLE / "text" / "unicode_tables.py", tmp_path / "unicode_tables.inc"])
    sources, flags = sorted([*EXAMPLE.glob("*.cpp"), *EXAMPLE.glob("*.cu")]), ["-O1", "-I", EXAMPLE, "-I", tmp_path]
    program = cuda.build(sources, GPU, flags=flags, env={"HEDDLE_TARGETS": "cpu,cuda"})
    shape = json.loads((EXAMPLE / "shapes" / "35b-a3b" / "config.json").read_text())
    (tmp_path / "config.json").write_text(
        json.dumps(shape.get("text_config", shape) | COMMON | SPARSE | {"hidden_size": 512})
    )
    options = tmp_path, tmp_path, "--generated", "--bits", bits
    (tokens, logits), (expected, right) = (decoded(each, *options) for each in (program, program.on(CPU)))
    assert tokens == expected
    np.testing.assert_allclose(logits, right, atol=5e-3)


def test_a_second_prompt_is_answered_as_if_it_were_the_first(qwen, saved):
    prompts = ["1 2 3 4", "1 2 9", "1 2 9"]
    together = qwen.run(saved, "--ids", "--tokens", 4, stdin="\r\n".join(prompts)).stdout
    assert together == "".join(qwen.run(saved, prompt, "--ids", "--tokens", 4).stdout for prompt in prompts)


def test_sampling_follows_the_softmax(qwen, saved, tmp_path):
    options = "--ids", "--tokens", 250, "--temperature", 0.7, "--logits", tmp_path / "logits"
    tokens = [*map(int, qwen.run(saved, "1", *options).stdout.split())]
    weights = np.exp(np.fromfile(tmp_path / "logits", np.float32).reshape(250, -1) / 0.7)
    chances = weights / weights.sum(1, keepdims=True)
    surprise, entropy = -np.log(chances[range(250), tokens]).mean(), -(chances * np.log(chances)).sum(1).mean()
    assert abs(surprise - entropy) < 0.3
    assert qwen.run(saved, "1", *options, "--seed", 1).stdout.split() != [*map(str, tokens)]


def test_generated_weights_say_so(qwen, saved, tmp_path):
    shutil.copy(saved / "config.json", tmp_path)
    result = qwen.run(tmp_path, "1", "--generated", "--tokens", 20, "--bits", 4)
    assert len(set(result.stdout.split())) > 5 and "the weights are generated" in result.stderr


WORDS = "Hello wörld wo\u0308rld I'LL it's 12345 ٣½ 你好 한 \u1112\u1161\u11ab 🙂 ?! नमस्ते q\u0307\u0323".split()
WORDS += [" ", "   ", "\n", "\r\n\n", "\t", "\u212b", "\u00a0", "<|end|>", "<|en", "aaaaaaa", "\u00ad\x7f"]
TEMPLATE = """{%- macro line(role, text='…') -%}
  <{{ role }}>{{ text | trim }}{{ eos_token ~ "\\n" }}
{%- endmacro %}
{# The last question. #}
{% set found = namespace(at=-1) %}
{% for message in messages[::-1] if message.role != 'system' %}
    {% if found.at < 0 and message['role'] in ('user', 'tool') %}
        {% set found.at = messages|length - loop.index %}
    {% endif %}
{% endfor %}
{% if tools and tools is iterable %}{{ tools | tojson(indent=2) }}{% elif not messages %}{{ raise_exception('empty') }}
{% else %}
  {%+ for m in messages %}{{ line(m.role, text=m.content.split('</think>')[-1].lstrip('\\n')) }}
  {{ '*' if loop.index0 == found.at }}
  {{- loop.previtem.role[:2] if loop.previtem is defined else {'a': 7 // 2 % 2}.get('a') }}{% endfor %}
{% endif %}
{% if add_generation_prompt and enable_thinking is false and 'x' not in 'abc' %}<think></think>{% endif %}
"""


def trained_tokenizer(style, folder):
    from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast

    words = r"(?i:'s|'ll)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}{1,3}"
    words += r"| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    first = pre_tokenizers.Split(Regex(words), "isolated") if style == "split" else pre_tokenizers.Digits(True)
    tokenizer, chance = Tokenizer(models.BPE()), random.Random(0)
    tokenizer.normalizer, tokenizer.decoder = normalizers.NFC() if style == "split" else None, decoders.ByteLevel()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [first, pre_tokenizers.ByteLevel(False, use_regex=style != "split")]
    )
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=333, special_tokens=["<|end|>"], initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(["".join(chance.choices(WORDS, k=3000))], trainer)
    whole = PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|end|>", chat_template=TEMPLATE)
    whole.save_pretrained(folder)
    return whole


@pytest.mark.parametrize("style", ["split", "digits"])
def test_text_gets_the_same_tokens(qwen, tmp_path, style):
    tokenizer, text = trained_tokenizer(style, tmp_path), "".join(random.Random(1).choices(WORDS, k=3000))
    assert [*map(int, qwen.run(tmp_path, text, "--raw", "--dry-run").stdout.split())] == tokenizer.encode(text)


def test_a_chat_follows_its_template_and_streams_text(qwen, saved, tmp_path):
    import torch

    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    tokenizer, question = trained_tokenizer("split", tmp_path), "a</think>\n {{ 1 }} wörld "
    messages = [{"role": "system", "content": "Hello"}, {"role": "user", "content": question}]
    prompt = tokenizer.encode(
        tokenizer.apply_chat_template(messages, add_generation_prompt=True, enable_thinking=False, tokenize=False)
    )
    assert [*map(int, qwen.run(tmp_path, question, "--system", "Hello", "--dry-run").stdout.split())] == prompt
    reply = random_model("qwen3_5_moe_text").generate(torch.tensor([prompt]), max_new_tokens=12, do_sample=False)
    found = qwen.run(tmp_path, question, "--system", "Hello", "--tokens", 12).stdout
    assert found.rstrip("\n\ufffd") == tokenizer.decode(reply[0, len(prompt) :]).rstrip("\ufffd")


def test_a_chat_goes_on_after_a_message_that_does_not_fit(qwen, saved, tmp_path):
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    trained_tokenizer("digits", tmp_path)
    result = qwen.run(tmp_path, "--tokens", 3, stdin=f"Hello\n{'x ' * 300}\nit's\n", check=False)
    assert result.stdout == qwen.run(tmp_path, "--tokens", 3, stdin="Hello\nit's\n").stdout
    assert result.returncode == 1 and "past the context of 256" in result.stderr


def with_nan(folder):
    data = (folder / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    (folder / "model.safetensors").write_bytes(data[:start].ljust(len(data), b"\xff"))


def edited(name, **changes):
    return lambda folder: (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | changes))


def cut(name, size):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:size])


def template(text):
    return lambda folder: (folder / "chat_template.jinja").write_text(text)


@pytest.mark.parametrize(
    ("spoil", "arguments", "message"),
    [
        (cut("model.safetensors", -1), [], "model.safetensors: the file is truncated: it has"),
        (cut("model.safetensors", 100), [], "model.safetensors: the file is truncated"),
        (lambda folder: (folder / "model.safetensors").unlink(), [], "model.safetensors: No such file"),
        (with_nan, [], "the logits are not numbers"),
        (cut("tokenizer.json", 500), [], "tokenizer.json: this is not JSON"),
        (edited("config.json", model_type="gpt2"), [], "the architecture gpt2 is unknown"),
        (edited("config.json", hidden_size=64), [], "has the shape [333, 72], and config.json implies [333, 64]"),
        (edited("config.json", num_experts_per_tok=7), [], "num_experts_per_tok is 7, and must be from 1 to 6"),
        (edited("config.json", rope_parameters={"rope_type": "yarn"}), [], "the rope_type yarn is not supported"),
        (edited("tokenizer.json", pre_tokenizer={"type": "Metaspace"}), [], "Metaspace pre-tokenizer is not supported"),
        (template("{{ messages | tojson }}"), [], "the filter or method `tojson` is not supported"),
        (template("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}"), [], "it nests too deeply"),
        (template("{{ " + "(" * 100000), [], "a tag is not closed"),
        (template("{{ " + "(" * 100000 + " }}"), [], "it nests too deeply"),
        (template("{% if true %}"), [], "`the end` is misplaced"),
        (None, ["--context", 5], "tokens, which is past the context of 5"),
        (None, ["--context", 257], "context is at most 256 tokens"),
        (None, ["--ids"], "a prompt is token numbers"),
        (None, ["--bits", 8], "--bits takes 16 or 4"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_bad_input_is_named(qwen, saved, tmp_path, spoil, arguments, message):
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    trained_tokenizer("digits", tmp_path)
    if spoil:
        spoil(tmp_path)
    result = qwen.run(tmp_path, "Hello", *arguments, check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1) and message in result.stderr


def test_smollm2_chats_and_its_logits_match(qwen, tmp_path):
    import torch
    from huggingface_hub import snapshot_download
    from transformers import AutoModelForCausalLM

    folder = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "model.safetensors"])
    question = "What is the capital of France?"
    for bits in (16, 4):
        assert "Paris" in qwen.run(folder, question, "--bits", bits, "--tokens", 20).stdout
    prompt = qwen.run(folder, question, "--dry-run").stdout
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    assert_agrees(model, *decoded(qwen, folder, tmp_path, prompt=prompt), prompt, tolerance=1e-2)
