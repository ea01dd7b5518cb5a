"""The sampler in software gives what a card's texture unit does."""

SOURCE = "textures.cu"


def test_textures(build, target, case):
    assert build(SOURCE, target).run(case).stdout == "passed\n"
