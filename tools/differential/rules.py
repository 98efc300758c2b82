"""The form of the rules that programs are generated from.

A rule is Swift text with holes:

    #Real                 Float or Double, the same in all of a function
    #a to #z              a fresh name, the same in all of the rule; #i, #j and #k name integers
    #real, #int, #bool    an expression of that type
    #count                an Int from 0 to 3
    #literal              a real constant
    #var                  a real variable that may be assigned
    #block                one or two statements

`#real<#a, #p.x>` may also use the values in the brackets, and likewise for the other holes.
`#closed<#a>` is a real that uses no other real, since Swift does not differentiate captures.
"""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["real", "int", "bool", "statement"]


@dataclass(frozen=True)
class Rule:
    kind: Kind
    text: str
    # Top-level declarations. They may have holes, and share the rule's fresh names.
    needs: tuple[str, ...] = ()


def rules(kind: Kind, *texts: str, needs: tuple[str, ...] = ()) -> list[Rule]:
    return [Rule(kind, text, needs) for text in texts]
