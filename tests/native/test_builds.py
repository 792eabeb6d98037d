"""Every build gives the lines that Python gives on this machine, to the last bit."""

import os
import subprocess

import pytest

from embedding.deployment import CPP

ARM = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
WITHOUT_AVX = ["qemu-x86_64", "-cpu", "qemu64"]


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, timeout=240, **options)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-4000:]
    return done.stdout


@pytest.mark.parametrize(
    ("build", "launcher", "only"),
    [
        ("release", [], ""),
        ("address", [], ""),
        ("address", ["env", "OFFPATH_ISA=sse2"], "every_preset"),
        ("thread", [], "threads"),
        ("aarch64", ARM, "every_preset"),
        ("aarch64", ARM, "plugin_"),
    ],
    ids=["release", "address", "address-sse2", "thread", "aarch64", "aarch64-plugins"],
)
def test_the_cpp_tests_pass(builds, deployed, build, launcher, only):
    tests = builds / build / "tests/cpp"
    output(*launcher, tests / "offpath_tests", tests / "libspeeding.so", only, cwd=deployed)


@pytest.mark.parametrize("model", ["default", "goal-based", "vector-fields", "smoothed", "native"])
@pytest.mark.parametrize(
    ("build", "launcher"),
    [("release", WITHOUT_AVX), ("aarch64", ARM), ("address", [])],
    ids=["without-avx", "aarch64", "address"],
)
def test_the_runner_gives_the_same_lines_everywhere(builds, deployed, build, launcher, model):
    plugin = builds / build / "tests/cpp/libspeeding.so"
    command = builds / build / "offpath-run", f"{model}.offpath", "rows.csv", "--plugin", plugin
    expected = (deployed / f"{model}.jsonl").read_bytes()
    assert expected.count(b'"event":"end"') > 10
    assert output(*launcher, *command, cwd=deployed) == expected


def symbols(path, *options):
    listing = output("nm", "--defined-only", "--demangle", *options, path).decode()
    return [line.split(" ", 2)[1:] for line in listing.splitlines()]


def test_wide_kernels_share_no_inline_function_with_the_rest(builds):
    """The linker keeps one copy of such a function, and might keep the one that needs AVX."""
    objects = list(builds.glob("release/cpp/CMakeFiles/offpath_avx*.dir/**/*.o"))
    assert objects
    for path in objects:
        assert [n for kind, n in symbols(path) if kind == "W" and "offpath::avx" not in n] == []


def test_the_library_exports_the_c_api_alone_and_is_under_a_megabyte(builds, tmp_path):
    library, header = builds / "release/liboffpath.so", CPP / "include/offpath/offpath.h"
    names = [name for _, name in symbols(library, "--dynamic")]
    assert all(f" {name}(" in header.read_text() for name in names)
    assert len(names) == header.read_text().count("\nOFFPATH_API ")
    output("strip", library, "-o", tmp_path / "stripped")
    assert (tmp_path / "stripped").stat().st_size < 1_000_000


def test_a_c_project_builds_against_a_moved_installation(builds, deployed, tmp_path):
    output("cmake", "--install", builds / "release", "--prefix", tmp_path / "staged")
    prefix, built = (tmp_path / "staged").rename(tmp_path / "moved"), tmp_path / "examples"
    strict = os.environ | {"CFLAGS": "-std=c99 -pedantic -Wall -Wextra -Werror"}
    output(
        "cmake",
        "-S",
        CPP / "examples",
        "-B",
        built,
        "-G",
        "Ninja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        env=strict,
    )
    output("cmake", "--build", built)
    assert output(prefix / "bin/offpath-run", "--version").startswith(b"offpath-run 0.")

    rows = (deployed / "rows.csv").read_bytes()
    for program in "alerts", "alerts_static":
        for model in "default", "native":
            command = built / program, deployed / f"{model}.offpath", built / "libspeeding.so"
            alerts = (deployed / f"{model}.jsonl").read_bytes().count(b'"event":"alert"')
            assert output(*command, input=rows).count(b"ALERT") == alerts > 0
