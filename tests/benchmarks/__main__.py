"""Runs the named benchmarks, or all of them. The exit status is 1 if a target is missed."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

names = sorted(p.stem for p in Path(__file__).parent.glob("*.py") if "\ndef run(" in p.read_text())
parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(names)}")
chosen = parser.parse_args().names or names
if unknown := set(chosen) - set(names):
    parser.error(f"no benchmark named {', '.join(unknown)}")

missed = 0
for name in chosen:
    module = import_module(f"benchmarks.{name}")
    print(f"\n{name}: {module.__doc__.splitlines()[0]}")
    for figure in module.run():
        print(f"  {figure}", flush=True)
        missed += figure.missed
sys.exit(bool(missed))
