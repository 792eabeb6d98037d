"""Writing a new plugin package that already works, for its author to change."""

import re
import shutil
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from offpath.errors import InputError
from offpath.plugins.registry import HOOKS, Registry, words

HEADER = "include/offpath/plugin.h"


def write_package(name: str, kind: str, folder: Path) -> list[str]:
    """`kind` is a role, or "native_detector". Returns the names of the files written."""
    if not re.fullmatch(r"[a-z][a-z0-9]*([_-][a-z0-9]+)*", name) or len(name) > 60:
        raise InputError(
            f'"{name}" cannot name a plugin. Use a letter and then up to 59 letters, digits and '
            'underscores, in lower case, as in "tail_gating".'
        )
    role, identifier = kind.removeprefix("native_"), name.replace("-", "_")
    for entry in Registry().entries(role):
        if entry.cls.name == name:
            raise InputError(f'{entry.package} already has a {words(role)} named "{name}".')
    if folder.exists():
        raise InputError(f"{folder} already exists. Choose another name, or give --folder.")

    module, native = f"offpath_{identifier}", kind != role
    templates = {
        "README.md": "README.md",
        "pyproject.toml": "pyproject.toml",
        f"src/{module}/__init__.py": "hook.py",
        f"src/{module}/{role}.py": f"{kind}.py",
        f"tests/test_{identifier}.py": "test.py",
    }
    if native:
        templates |= {"CMakeLists.txt": "CMakeLists.txt", f"src/{identifier}.c": "detector.c"}
    environment = Environment(
        loader=PackageLoader(__name__),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    environment.globals.update(
        name=name,
        identifier=identifier,
        module=module,
        cls=f"{identifier.removesuffix(f'_{role}')}_{role}".title().replace("_", ""),
        role=role,
        role_in_words=words(role),
        hook=HOOKS[role],
        native=native,
    )
    texts = {path: environment.get_template(f"{t}.jinja").render() for path, t in templates.items()}
    if native:
        texts[HEADER] = _header()
    folder.mkdir(parents=True)
    try:
        for path, text in texts.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
    except BaseException:
        shutil.rmtree(folder)
        raise
    return sorted(texts)


def _header() -> str:
    """The package gets a copy, so that it builds, and cross-compiles, with no offpath present."""
    installed, in_source_tree = (
        files("offpath") / HEADER,
        Path(__file__).parents[3] / "cpp" / HEADER,
    )
    return (installed if installed.is_file() else in_source_tree).read_text(encoding="utf-8")
