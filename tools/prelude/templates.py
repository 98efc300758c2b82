"""Expands templates. A directive has a line to itself.

%each NAME in LIST ... %end     once for each row of a table, or of a column such as `A.b`
%if A.b ... [%else ...] %end    by whether the column is true, or not empty
${A}  ${A.b}                    a row's name, or one of its columns
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Scope = Mapping[str, Any]


class Row:
    def __init__(self, name: object, **columns: Any) -> None:
        self.name, self.columns = str(name), columns

    def __str__(self) -> str:
        return self.name


def look_up(path: str, scope: Scope) -> Any:
    name, _, column = path.partition(".")
    return scope[name].columns[column] if column else scope[name]


def take_block(lines: Iterator[str]) -> tuple[list[str], list[str]]:
    """The lines up to the matching `%end`: those before its `%else`, and those after."""
    branches: tuple[list[str], list[str]] = ([], [])
    branch, depth = branches[0], 0
    for line in lines:
        word = line.split()[:1]
        if depth == 0 and word == ["%end"]:
            return branches
        if depth == 0 and word == ["%else"]:
            branch = branches[1]
            continue
        depth += (word in (["%each"], ["%if"])) - (word == ["%end"])
        branch.append(line)
    raise ValueError("a directive has no %end")


def expand(template: Sequence[str], scope: Scope) -> Iterator[str]:
    lines = iter(template)
    for line in lines:
        match line.split():
            case ["%each", name, "in", rows]:
                body, _ = take_block(lines)
                for row in look_up(rows, scope):
                    yield from expand(body, {**scope, name: row})
            case ["%if", condition]:
                then, otherwise = take_block(lines)
                yield from expand(then if look_up(condition, scope) else otherwise, scope)
            case _:
                yield re.sub(r"\$\{([\w.]+)\}", lambda hole: str(look_up(hole[1], scope)), line)
