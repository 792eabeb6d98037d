"""What releases wrote, and how it is compared with what is written now."""

import json
import subprocess
from pathlib import Path

import offpath
from offpath.cli import main

RELEASED = Path(__file__).with_name("released")
FIRST = RELEASED / "format-1"
MODELS = sorted(RELEASED.glob("*/*.offpath"))


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


def objects(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def assert_kept(then, now):
    """Later releases may add columns and fields."""
    assert len(then) > 0
    for old, new in zip(then, now, strict=True):
        assert old.items() <= new.items()


def saved_again(path, folder):
    """In the present format. A verdict on a rule moves no threshold."""
    again, verdicts = folder / "again.offpath", folder / "verdicts.csv"
    verdicts.write_text("verdict,p_value\nwrong,0\n")
    if offpath.load(path).false_alarm_rate:
        assert main(["feedback", str(path), str(verdicts), "-o", str(again)]) == 0
    else:
        offpath.load(path).save(again)
    return again


def first_native_plugin(folder):
    """Built as it was then, against that release's header."""
    plugins, library = FIRST / "plugins", folder / "speeding.so"
    source = plugins / "speeding.c"
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-I{plugins}", source, "-o", library, "-lm"], check=True
    )
    return library
