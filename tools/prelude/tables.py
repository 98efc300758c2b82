"""The lists that templates range over. Maths functions come from the interpreter's own tables."""

import re
from pathlib import Path

from .templates import Row

EVAL = Path(__file__).resolve().parents[2] / "include/witness/Eval"


SHORT_MANGLINGS = {
    "Array": "Sa",
    "Bool": "Sb",
    "Dictionary": "SD",
    "Double": "Sd",
    "Float": "Sf",
    "Int": "Si",
    "ObjectIdentifier": "SO",
    "Set": "Sh",
    "String": "SS",
    "UInt": "Su",
}


def mangle(name: str, kind: str = "V") -> str:
    return SHORT_MANGLINGS.get(name, f"s{len(name)}{name}{kind}")


def struct(name: str, **columns: object) -> Row:
    """One of the standard library's."""
    return Row(name, mangled=mangle(name), **columns)


def floats() -> list[Row]:
    def row(name: str, bits: int, exponent: int, significand: int, **columns: str) -> Row:
        return struct(
            name,
            bits=bits,
            builtin=f"FPIEEE{bits}",
            significand=f"UInt{min(bits, 64)}",
            exponentBits=exponent,
            significandBits=significand,
            maxExponent=2 ** (exponent - 1) - 1,
            minExponent=2 - 2 ** (exponent - 1),
            hasBitPattern=bits <= 64,
            inC=name if columns["cType"] else "Float",
            **columns,
        )

    rows = [
        row("Float16", 16, 5, 10, pi="0x1.92p1", cType="", suffix="f"),
        row("Float", 32, 8, 23, pi="0x1.921fb4p1", cType="float", suffix="f"),
        row("Double", 64, 11, 52, pi="0x1.921fb54442d18p1", cType="double", suffix=""),
        row("Float80", 80, 15, 63, pi="0x1.921fb54442d1846ap1", cType="long double", suffix="l"),
    ]
    for index, each in enumerate(rows):
        each.columns.update(narrower=rows[:index], wider=rows[index + 1 :])
    return rows


def integers() -> list[Row]:
    return [
        struct(
            f"{'' if is_signed else 'U'}Int{width}",
            bits=width or 64,
            builtin=f"Int{width or 64}",
            half=2 ** (int(width or 64) - 1),
            isSigned=is_signed,
            protocol="SignedInteger" if is_signed else "UnsignedInteger",
            sign="s" if is_signed else "u",
            extend="sext" if is_signed else "zext",
        )
        for is_signed in (True, False)
        for width in (8, 16, 32, 64, "")
    ]


def primitives() -> dict[str, list[str]]:
    """The derivatives by each operand, in Swift, of the rows of Primitives.def that Swift has."""
    text = re.sub(r"//.*", "", (EVAL / "Primitives.def").read_text(encoding="utf-8"))
    formulas = {}
    for row in re.findall(r"^PRIMITIVE\((.*(?:\n .*)*)\)$", text, re.MULTILINE):
        row = re.sub(r"call\((\w+), ", lambda call: f"{call[1].lower()}(", row)
        columns, depth = [""], 0
        for character in row:
            depth += (character == "(") - (character == ")")
            if character == "," and depth == 0:
                columns.append("")
            else:
                columns[-1] += character
        if columns[2].strip() != '""':
            formulas[columns[0]] = [column.strip() for column in columns[4:]]
    return formulas


def math_functions() -> list[Row]:
    text = (EVAL / "MathFunctions.def").read_text(encoding="utf-8")
    return [
        Row(name, id=identifier, isUnary=arity == "1", furtherOperands=range(1, int(arity)))
        for identifier, name, arity in re.findall(r"^MATH\((\w+), (\w+), (\d)\)", text, re.M)
    ]


def arity(count: int) -> Row:
    """The parts of a declaration that takes a function of so many arguments."""
    types, names = "ABC"[:count], "abc"[:count]
    return Row(
        count,
        suffix=f"_arity{count}" * (count > 1),
        generics=", ".join(f"{each}: Differentiable" for each in types),
        parameters="at " + ", _ ".join(f"{each}: {each.upper()}" for each in names),
        arguments=", ".join(names),
        types=", ".join(types),
        tangents=", ".join(f"{each}.TangentVector" for each in types),
    )


def prelude_tables() -> dict[str, list[Row]]:
    reals, formulas, functions = floats(), primitives(), math_functions()
    steps = ["ceil", "floor", "round", "trunc"]
    # Swift has one generic overload for each of these, and not one for each type.
    generic = [*steps, "fabs", "fma", "fmod", "remainder", "sqrt"]
    overloaded = [function for function in functions if function.name not in generic]

    def operator(name: str, identifier: str, builtin: str, **columns: object) -> Row:
        vx, vy = formulas[identifier]
        dx, dy = vx.replace("v", "dx"), vy.replace("v", "dy")
        columns = {"divides": False, "method": "", "label": "_", **columns}
        return Row(name, id=identifier, builtin=builtin, vx=vx, vy=vy, dx=dx, dy=dy, **columns)

    operators = [
        operator("+", "Add", "add", method="adding"),
        operator("-", "Subtract", "sub", method="subtracting"),
        operator("*", "Multiply", "mul", method="multiplied", label="by"),
        operator("/", "Divide", "div", divides=True, place=""),
    ]
    remainder = Row("%", builtin="rem", method="", divides=True, place=" in remainder operation")
    lanes = [Row(name, index=index) for index, name in enumerate("xyzw")]
    widths = [
        Row(width, stored=4 if width == 3 else width, namedLanes=lanes[:width] * (width <= 4))
        for width in (2, 3, 4, 8, 16, 32, 64)
    ]
    return {
        "arrays": [
            # A symbol refers back to the words that it has already spelled.
            struct("Array", mangledBuffer="s016_ContiguousArrayB0V"),
            struct("ContiguousArray", mangledBuffer="s01_abD0V"),
        ],
        "strides": [
            Row("StrideTo", label="to", isClosed=False),
            Row("StrideThrough", label="through", isClosed=True),
        ],
        "floats": reals,
        "cFloats": reals[1:],
        "overloadedFloats": [reals[1], reals[3]],
        "laneTypes": [*reals[:3], *integers()],
        "differentiableLanes": reals[1:3],
        "integers": integers(),
        "orders": [
            Row(name, builtin=builtin)
            for name, builtin in (("<", "lt"), ("<=", "le"), (">", "gt"), (">=", "ge"))
        ],
        "floatOperators": operators,
        "additiveOperators": operators[:2],
        "integerOperators": [*operators, remainder],
        "widths": widths,
        "storedWidths": [width for width in widths if width.name != "3"],
        "vectorOperands": [
            Row(
                f"{x}, {y}",
                x=x,
                y=y,
                hasScalar=x != y,
                gatherX=".sum()" * (x == "Scalar"),
                gatherY=".sum()" * (y == "Scalar"),
            )
            for x, y in (("Self", "Self"), ("Self", "Scalar"), ("Scalar", "Self"))
        ],
        "arities": [arity(count) for count in (1, 2, 3)],
        "mathFunctions": functions,
        "overloadedFunctions": overloaded,
        "elementaryFunctions": [
            Row(function, id=identifier, vx=formulas[identifier][0])
            for function in overloaded
            if len(formulas.get(identifier := function.columns["id"], [])) == 1
        ],
        "stepFunctions": [function for function in functions if function.name in steps],
        "remainders": [
            Row("fmod", id="Fmod", rounding="towardZero"),
            Row("remainder", id="Remainder", rounding="toNearestOrEven"),
        ],
        "genericForms": [
            Row("Double", parameters="", where=""),
            Row(
                "T",
                parameters="<T: FloatingPoint & Differentiable>",
                where="where T == T.TangentVector",
            ),
        ],
    }


def hash_table(name: str, parameters: str, *columns: str) -> Row:
    storage = f"_{name}Storage"
    return struct(
        name,
        storage=storage,
        generic=f"{storage}<{', '.join(columns)}>",
        raw=f"__Raw{name}Storage",
        mangledStorage=mangle(storage, "C"),
        mangledNative=mangle(f"_Native{name}"),
        parameters=parameters,
        columns=[Row(column, pointer=f"_{column.lower()}s") for column in columns],
    )


def c_constants() -> list[Row]:
    def row(name: str, type_name: str, value: str) -> Row:
        mangled = f"{len(name)}{name}{mangle(type_name)}"
        return Row(name, type=type_name, value=value, mangled=mangled)

    limits = {
        "EPSILON": "ulpOfOne",
        "MAX": "greatestFiniteMagnitude",
        "MIN": "leastNormalMagnitude",
    }
    return [
        row("M_PI", "Double", ".pi"),
        row("M_PI_2", "Double", ".pi / 2"),
        row("M_PI_4", "Double", ".pi / 4"),
        row("M_SQRT2", "Double", "2.0.squareRoot()"),
        row("M_SQRT1_2", "Double", "0.5.squareRoot()"),
        *(row(f"DBL_{name}", "Double", f".{member}") for name, member in limits.items()),
        *(row(f"FLT_{name}", "Float", f".{member}") for name, member in limits.items()),
    ]


def supplement_tables() -> dict[str, list[Row]]:
    view = "Sa16_DifferentiationAA14DifferentiableRzlE0B4ViewV"
    return {
        "hashTables": [
            hash_table("Dictionary", "xq_", "Key", "Value"),
            hash_table("Set", "x", "Element"),
        ],
        "hashedWords": [each for each in integers() if not each.columns["isSigned"]],
        "hashedTypes": [
            *integers(),
            *floats(),
            *map(struct, ["Bool", "ObjectIdentifier", "String"]),
        ],
        "describedTypes": [
            *map(struct, ["ArraySlice", "ContiguousArray", "Dictionary", "Set"]),
            Row("SIMD", mangled="s4SIMDPsE"),
            Row("Array.DifferentiableView", mangled=view),
        ],
        "cConstants": c_constants(),
    }


def tables() -> dict[str, list[Row]]:
    return prelude_tables() | supplement_tables()
