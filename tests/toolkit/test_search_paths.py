import pytest

from heddle.compiler.options import DeviceOptions
from heddle.toolkit import search_paths
from heddle.toolkit.invocation import Invocation


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"):
        monkeypatch.delenv(variable, raising=False)
    for name in (
        "cuda-12.8/include/cuda_runtime_api.h",
        "cuda-12.8/include/cccl/version.h",
        "cuda-12.8/lib64/libcudart.so",
        "cuda-12.8/samples/common/helper.h",
        "cuda-project/include/own.h",
        "prefix/include/cuda_runtime_api.h",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "alias").symlink_to("cuda-12.8")


def test_a_toolkits_own_folders_are_left_out():
    others = ["cuda-12.8/samples/common", "cuda-project/include"]
    invocation = Invocation(
        DeviceOptions(),
        include_folders=["cuda-12.8/include", "alias/include/cccl", *others],
        library_folders=["alias/lib64", "."],
    )
    assert list(search_paths.preprocessing(invocation).include_folders) == others
    assert search_paths.library_folders(invocation) == ["."]


def test_a_prefix_with_cuda_among_other_things_comes_last():
    paths = search_paths.preprocessing(Invocation(DeviceOptions(), include_folders=["prefix/include"]))
    assert (paths.include_folders, paths.late_include_folders) == ((), ("prefix/include",))


def test_variables_are_vetted_like_flags(monkeypatch):
    monkeypatch.setenv("CPATH", "alias/include:cuda-project/include")
    assert search_paths.preprocessing(Invocation(DeviceOptions())).include_folders == ("cuda-project/include",)
