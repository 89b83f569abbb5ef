#!/usr/bin/env python3
"""Turns kernels into C++ data.

embed.py flatten OUTPUT.cl INPUT.cl [DEFINITION...]   one source that needs no other file
embed.py table OUTPUT.cpp NAME.cl... [NAME.spv...] [NAME.ptx...]
                                                      the definition of kernels::modules()
"""

import re
import struct
import sys
from pathlib import Path


def flatten(path: Path, seen: set[Path]) -> str:
    """The file's text with its includes in place, each only once."""
    path = path.resolve()
    if path in seen:
        return ""
    seen.add(path)
    text = path.read_text(encoding="utf-8").replace("#pragma once\n", "")
    return re.sub(
        r'^#include "(.+)"$', lambda m: flatten(path.parent / m[1], seen), text, flags=re.M
    )


def literal(text: str) -> str:
    return f'R"text({text})text"'


def with_register_limit(ptx: str, source: str) -> str:
    """OpenCL C has no way to ask for one, so a source names it as PTX_REGISTERS.

    Such a source has unrolled what it wants to. Clang does not pass on `#pragma unroll 1`, and the
    driver would unroll the other loops too, until they spill.
    """
    limit = re.search(r"^#define PTX_REGISTERS (\d+)$", source, flags=re.M)
    if not limit:
        return ptx
    return re.sub(r"(\.entry [^)]+\))", rf'\1 .maxnreg {limit[1]} .pragma "nounroll";', ptx)


def table(files: list[Path]) -> str:
    binaries = {path.stem: path.read_bytes() for path in files if path.suffix == ".spv"}
    assemblies = {path.stem: path for path in files if path.suffix == ".ptx"}
    arrays = []
    rows = []
    for path in (path for path in files if path.suffix == ".cl"):
        name = path.stem
        spirv = "{}"
        if name in binaries:
            words = ",".join(hex(word) for (word,) in struct.iter_unpack("<I", binaries[name]))
            arrays.append(f"constexpr std::uint32_t {name}_spirv[] = {{{words}}};")
            spirv = f"{name}_spirv"
        source = path.read_text(encoding="utf-8")
        ptx = "nullptr"
        if name in assemblies:
            ptx = literal(with_register_limit(assemblies[name].read_text(encoding="utf-8"), source))
        # With its length, since Clang would count it within a limited number of steps.
        rows.append(f'{{"{name}", {literal(source)}sv, {spirv}, {ptx}}},')
    return "\n".join(
        [
            '#include "kernels/modules.hpp"',
            "namespace zescale::kernels {",
            "using namespace std::string_view_literals;",
            *arrays,
            "constexpr Module table[] = {",
            *rows,
            "};",
            "std::span<const Module> modules() { return table; }",
            "}\n",
        ]
    )


def main(command: str, output: str, *inputs: str) -> None:
    if command == "flatten":
        text = "".join(f"#define {name}\n" for name in inputs[1:]) + flatten(Path(inputs[0]), set())
    else:
        text = table([Path(name) for name in inputs])
    Path(output).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
