import shlex

import pytest
from support.programs import REPOSITORY

from heddle.compiler.options import DeviceOptions
from heddle.errors import HeddleError
from heddle.toolkit import command_line
from heddle.toolkit.flags import FLAGS, HONOURED, REFUSED, WITHOUT_EFFECT
from heddle.toolkit.invocation import Phase


def parse(text: str):
    return command_line.parse(shlex.split(text), DeviceOptions())


@pytest.mark.parametrize("text", ["-Iinc", "-I inc", "-I=inc", "--include-path inc", "--include-path=inc"])
def test_every_form_of_a_flag_means_the_same(text):
    assert parse(text).include_folders == ["inc"]


def test_no_two_flags_share_a_name():
    assert len({flag.short for flag in FLAGS}) == len({flag.long for flag in FLAGS}) == len(FLAGS)


def test_a_whole_name_wins_over_a_letter_with_a_value():
    invocation = parse("-lineinfo -lm -link -o out")
    assert (invocation.device.line_info, invocation.libraries, invocation.output) == (True, ["m"], "out")


@pytest.mark.parametrize(
    ("text", "macros"),
    [
        ("-DA=1,B -UA", ["-DA=1", "-DB", "-UA"]),
        (r"'-DA=1\,2'", ["-DA=1,2"]),
        ("""'-DTEXT="a, b"'""", ['-DTEXT="a, b"']),
        ("'-DADD(a,b)=a+b'", ["-DADD(a,b)=a+b"]),
        ("-Xcompiler -DA,-Wall -Xcompiler '-D B'", ["-DA", "-DB"]),
        ("-Xcompiler -Wp,-DB -forward-unknown-opts -Wp,-UA,-DA=2", ["-DB", "-UA", "-DA=2"]),
    ],
)
def test_macros(text, macros):
    assert parse(text).macros == macros


def test_host_flags_are_split_at_commas_and_spaces():
    invocation = parse("-O3 -Xcompiler '-fPIC -Wall,-pthread' -Xcompiler=-Wl,-rpath,lib -Xlinker -z,now")
    assert invocation.host_flags == ["-O3", "-fPIC", "-Wall", "-pthread", "-Wl,-rpath,lib"]
    assert invocation.linker_flags == ["-z", "now"]


@pytest.mark.parametrize(
    ("text", "architecture"),
    [
        ("", 80),
        ("-arch=sm_13", 50),
        ("-arch compute_75 -code sm_75,sm_80", 75),
        ("-arch=sm_90a", 90),
        ("-arch=sm_120", 90),
        ("-gencode arch=compute_86,code=sm_86 -gencode=arch=compute_60,code=compute_60", 86),
        ("--generate-code=arch=compute_70,code=[compute_70,sm_72]", 70),
        (r"-gencode arch=compute_61,code=\"sm_61,compute_61\"", 61),
    ],
)
def test_the_highest_architecture_counts(text, architecture):
    assert parse(text).device.architecture == architecture


def test_fast_math_implies_its_parts_and_later_flags_override_them():
    assert parse("--use_fast_math -prec-div=true --fmad false").device == DeviceOptions(
        fast_math_functions=True, flush_denormals=True, precise_sqrt=False, contract=False
    )


def test_tuning_flags_change_nothing():
    assert parse("-m64 --m64 -Xcicc -O3 -Xptxas -v,-O3 -maxrregcount=32 -t4 -rdc=false --restrict '' a.cu") == parse(
        "a.cu"
    )


def test_unknown_flags_can_be_forwarded():
    assert parse("-march=native -forward-unknown-to-host-compiler").host_flags == ["-march=native"]


@pytest.mark.parametrize(
    ("text", "phase"),
    [
        ("", Phase.LINK),
        ("-dc", Phase.COMPILE),
        ("-ptx -c", Phase.PTX),
        ("-c -M", Phase.DEPENDENCIES),
        ("-c -MD", Phase.COMPILE),
    ],
)
def test_the_earliest_phase_counts(text, phase):
    assert parse(text).phase == phase


def test_a_stream_for_each_thread_is_a_macro():
    assert parse("--default-stream per-thread").macros == ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"]


@pytest.mark.parametrize("text", ["@outer", "-optf outer", "--options-file=outer"])
def test_a_response_file_stands_for_its_words(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "outer").write_bytes(b'\xef\xbb\xbf-I"my folder" \\\r\n@inner\r\n-o')
    (tmp_path / "inner").write_text("'-DA=$(b)' a.cu")
    assert parse(f"{text} out") == parse("'-Imy folder' '-DA=$(b)' a.cu -o out")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"@flags", "includes itself"),
        (b"@absent", "cannot read the options file 'absent'"),
        (b'"', "unbalanced"),
        (b"-\0c\0", "not text"),
        (b"@/dev/zero", "larger than 4 MiB"),
        pytest.param(b"-c " * 100_000, "may have 100,000 words", id="many words"),
        pytest.param(b"'" + b"long " * 600_000, "longer than 100,000 characters", id="a long word"),
    ],
)
def test_a_bad_response_file_is_named(tmp_path, monkeypatch, content, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "flags").write_bytes(content)
    with pytest.raises(HeddleError, match=message):
        parse("@flags")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("--use-fast-math", "did you mean '--use_fast_math'"),
        ("-march=native", "write -Xcompiler -march=native"),
        ("a.cu -o", "-o needs a value"),
        ("-c=1", "-c takes no value"),
        ("-arch=sm_77", "-arch: unknown GPU architecture 'sm_77'"),
        ("-gencode sm_80", "expected arch=compute_NN,code=sm_NN"),
        ("-fmad=no", "-fmad: unknown value 'no'; choose from true, false"),
        ("-Xptxas --fmad=false", "give -fmad to the compiler itself"),
        ("-Xcicc -O3,-ftz=1", "give -ftz to the compiler itself"),
        ("-Xcudafe --unsigned_chars", "give -Xcompiler -funsigned-char"),
        ("-forward-unknown-opts -r", "a relocatable link is not supported"),
        ('-Xcompiler "\'"', "unbalanced quotes"),
        ("-m32", "32-bit code is not supported"),
        ("--cuda", "translating CUDA to C.. is not supported"),
        ("--default-stream mine", "unknown value 'mine'"),
    ],
)
def test_a_bad_flag_is_named(text, message):
    with pytest.raises(HeddleError, match=message):
        parse(text)


def test_the_manual_lists_every_flag():
    manual = (REPOSITORY / "docs" / "commands.md").read_text()
    flags = (*HONOURED, *WITHOUT_EFFECT, *REFUSED)
    assert [flag.short for flag in flags if f"`-{flag.short}" not in manual] == []


def test_options_files_nest_only_so_deep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(40):
        (tmp_path / str(number)).write_text(f"@{number + 1}")
    with pytest.raises(HeddleError, match="'32' is nested more than 32 deep"):
        parse("@0")
