"""Drops from SIL what the interpreter never reads, and the copies of other modules' code."""

import re
from collections.abc import Callable

# A line that starts in the first column, with the block that it opens.
ITEM = re.compile(r"^\S.*\{\n(?:.*\n)*?\}.*\n|^\S.*\n", re.MULTILINE)
FUNCTION = re.compile(r"sil (?P<linkage>\w+ )?(?P<attributes>(?:\[.*?\] )*)@(?P<symbol>\S+) : ")
REFERENCE = re.compile(r"@([$\w]+)")
UNUSED_LINE = re.compile(
    r"""^(?: [ ]*//                         # comments
           | [ ]+debug_value[ ]
           | \[(?:%\d+|global):             # effects
           | sil_property[ ]
         ).*\n""",
    re.MULTILINE | re.VERBOSE,
)
OPENED_TYPE = re.compile(r'(?<=@opened\(")[-0-9A-F]{36}')


def clean(text: str) -> str:
    text = UNUSED_LINE.sub("", text)
    # These are random.
    numbers: dict[str, int] = {}
    return OPENED_TYPE.sub(
        lambda old: f"00000000-0000-0000-0000-{numbers.setdefault(old[0], len(numbers)):012X}", text
    )


def as_declaration(function: re.Match[str]) -> str:
    signature = function.string[function.end() :].split("\n")[0].removesuffix(" {")
    return f"sil @{function['symbol']} : {signature}\n"


def trim(text: str, is_copy: Callable[[str], bool]) -> str:
    """`is_copy` tells by its symbol whether a shared function is another module's."""
    items: list[str] = []
    optional: dict[str, str] = {}
    kept: set[str] = set()
    for item in ITEM.findall(clean(text)):
        if item.startswith(("sil_witness_table public_external", "sil_default_witness_table")):
            continue
        if function := FUNCTION.match(item):
            symbol, linkage = function["symbol"], (function["linkage"] or "").strip()
            if linkage.endswith("_external") or linkage == "shared" and is_copy(symbol):
                item = as_declaration(function)
            if linkage or "\nbb0" not in item:
                optional[symbol] = item
                items.append(item)
                continue
        items.append(item)
        kept.add(item)

    pending = list(kept)
    while pending:
        for symbol in REFERENCE.findall(pending.pop()):
            if symbol in optional:
                pending.append(optional.pop(symbol))
                kept.add(pending[-1])
    return "".join(item for item in items if item in kept)
