import pytest
from support.sources import write

from heddle.frontend.cuda.habits import habit_edits
from heddle.frontend.cuda.tokens import Tokens, apply_edits


def respell(source):
    return apply_edits(source, habit_edits(Tokens(source)))


@pytest.mark.parametrize(
    ("source", "respelt"),
    [
        ('asm("mov.u32 %0, %laneid;" : "=r"(x));', 'asm("mov.u32 %0, %%laneid;" : "=r"(x));'),
        (
            'asm volatile("%p;" /* : */ "%%tid %clock" ::);',
            'asm volatile("%%p;" /* : */ "%%tid %%clock" ::);',
        ),
        ('asm("st [%1], %0;" :: "r"(f(a)) "l"(b) : "memory");', 'asm("st [%1], %0;" :: "r"(f(a)) ,"l"(b) : "memory");'),
        ("k<<<{1, 2}, /* , */ {f({3}, {4})}>>>({5});", "k<<<dim3{1, 2}, /* , */ dim3{f({3}, {4})}>>>({5});"),
        ("k<1> << <n<2>::v, {1} >> \n > (a);", "k<1> <<<n<2>::v, dim3{1} >>>\n (a);"),
        ("#include <a>\nmain() { main(); }", "#include <a>\nint main() { main(); }"),
        ("template <int> T* __noinline__ f();", "template <int> __noinline__ T* f();"),
    ],
)
def test_habits_are_respelt(source, respelt):
    assert respell(source.encode()).decode() == respelt


@pytest.mark.parametrize(
    "source",
    [
        'asm("mov.u32 r, %laneid;"); printf("%lu" ? a : b);',
        'asm("movb %b0, %h[out]; %%al" : [out] "=r"(x) : "r"(y %size));',
        '// asm("%laneid" :);\nconst char* text = R"(" k<<<{1}, {2}>>>)";',
        "k<<<dim3{1}, 1'000>>>(a, {2});",
        "friend O& operator<< <T>(O&, A<B<C<T>> >(&)[2]);",
        "int\nmain() {}",
    ],
)
def test_other_code_is_left_alone(source):
    assert respell(source.encode()).decode() == source


def test_a_header_is_respelt_and_errors_keep_their_place(heddle, tmp_path):
    write(tmp_path / "lane.h", '#define LANE(x) asm("mov.u32 %0, %laneid;" : "=r"(x))')
    write(tmp_path / "main.cu", '#include "lane.h"\n__global__ void k(int* x) { LANE(*x); }\nint y = WRONG;')
    heddle("cc", "-c", "main.cu", "-DWRONG=1")
    errors = heddle("cc", "-c", "main.cu", check=False).stderr
    assert errors.startswith("main.cu:3:9: error: ") and errors.count("error:") == 1
