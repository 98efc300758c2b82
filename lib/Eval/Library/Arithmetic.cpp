// Zeros, sums, moves and comparisons by type.

#include "Arithmetic.h"
#include "witness/IR/TypePrinter.h"

#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace witness;
using Kind = Datum::Kind;

class Arithmetic::Descent {
public:
  explicit Descent(Arithmetic &owner) : owner(owner) {
    if (++owner.depth > limits::valueDepth)
      owner.machine.fail(
          absl::ResourceExhaustedError("a value is nested too deeply"));
  }
  ~Descent() { --owner.depth; }
  bool mustStop() const { return !owner.machine.spend(1); }

private:
  Arithmetic &owner;
};

Datum Arithmetic::unsupported(StringRef operation, const TypeInfo &type) {
  return machine.refuse("'" + operation + "' has no body for '" +
                        (type.type ? spell(machine.context, type.type) : "?") +
                        "'");
}

/// Adds the metatype that a static requirement takes.
std::optional<Datum> Arithmetic::callWitness(const TypeInfo &type,
                                             NameId requirement,
                                             ArrayRef<Datum> values) {
  Callee *callee = machine.loader.findWitnessMethod(type, requirement);
  if (!callee)
    return std::nullopt;
  // Requirements pass everything by address, but for a Bool that they give.
  Data arguments;
  bool isMove = requirement == machine.known.move;
  bool isTest =
      llvm::is_contained({machine.known.isEqual, machine.known.isLess,
                          machine.known.isAtMost, machine.known.isAtLeast},
                         requirement);
  if (!isMove && !isTest)
    arguments.push_back(machine.newCell());
  for (Datum value : values)
    arguments.push_back(machine.newCell(value));
  if (!isMove)
    arguments.push_back(Datum::at(Kind::Metatype, type.type.index));
  Datum direct = machine.apply(Datum::of(callee), arguments);
  return isTest ? direct : machine.load(arguments[isMove]);
}

Datum Arithmetic::memberOf(const TypeInfo &type, Datum value, size_t index) {
  if (type.is(TypeClass::Class))
    return machine.load(machine.cellAddress(value, index));
  return type.is(TypeClass::Struct) && type.members.size() == 1
             ? value
             : machine.elementOf(value, index);
}

Datum Arithmetic::mapMembers(
    const TypeInfo &type,
    function_ref<Datum(size_t, const TypeInfo &)> compute) {
  Data parts;
  if (type.is(TypeClass::Vector))
    for (size_t lane = 0; lane < llvm::PowerOf2Ceil(type.lanes); ++lane)
      parts.push_back(compute(lane, *type.element));
  for (auto [index, member] : llvm::enumerate(type.members))
    parts.push_back(compute(index, *member.type));
  return type.is(TypeClass::Struct) && parts.size() == 1
             ? parts[0]
             : machine.aggregate(parts);
}

/// An empty array is the zero of every length.
Datum Arithmetic::mapPairs(Datum a, Datum b,
                           function_ref<Datum(Datum, Datum)> compute) {
  ArrayRef<Datum> left = machine.elementsOfArray(a),
                  right = machine.elementsOfArray(b);
  if (right.empty())
    return a;
  if (left.size() != right.size())
    return machine.trap("the counts of two arrays differ");
  Data results;
  for (auto [x, y] : llvm::zip(left, right))
    results.push_back(compute(x, y));
  return machine.newArray(results);
}

Datum Arithmetic::zero(const TypeInfo &type) {
  if (type.isNumber())
    return Datum::of(Scalar{type.scalar});
  Descent descent(*this);
  if (descent.mustStop())
    return {};
  if (std::optional<Datum> result = callWitness(type, machine.known.zero, {}))
    return *result;
  if (type.is(TypeClass::ArrayTangent))
    return machine.newArray({});
  if (type.is(TypeClass::Optional))
    return machine.optional(zero(*type.element));
  if (type.is(TypeClass::Vector) || type.is(TypeClass::Tuple))
    return mapMembers(type,
                      [&](size_t, const TypeInfo &part) { return zero(part); });
  return unsupported("zero", type);
}

Datum Arithmetic::combine(Primitive operation, const TypeInfo &type, Datum a,
                          Datum b) {
  bool adds = operation == Primitive::Add;
  if (type.is(TypeClass::Real) || type.is(TypeClass::Vector))
    return evaluate(operation, {a, b});
  if (type.is(TypeClass::Integer))
    return adds ? onIntegers(Builtin::SAddWithOverflow,
                             Builtin::UAddWithOverflow, type, a, b)
                : onIntegers(Builtin::SSubWithOverflow,
                             Builtin::USubWithOverflow, type, a, b);
  Descent descent(*this);
  if (descent.mustStop())
    return {};
  if (std::optional<Datum> result = callWitness(
          type, adds ? machine.known.add : machine.known.subtract, {a, b}))
    return *result;
  auto onElements = [&](Datum x, Datum y) {
    return combine(operation, *type.element, x, y);
  };
  if (type.is(TypeClass::ArrayTangent)) {
    if (!machine.elementsOfArray(a).empty())
      return mapPairs(a, b, onElements);
    if (adds)
      return b;
    Data negated;
    for (Datum element : machine.elementsOfArray(b))
      negated.push_back(onElements(zero(*type.element), element));
    return machine.newArray(negated);
  }
  if (type.is(TypeClass::Optional)) {
    std::optional<Datum> x = machine.unwrap(a), y = machine.unwrap(b);
    if (!y || (!x && adds))
      return y ? b : a;
    return machine.optional(onElements(x ? *x : zero(*type.element), *y));
  }
  return unsupported(adds ? "+" : "-", type);
}

Datum Arithmetic::move(const TypeInfo &type, Datum value, Datum tangent) {
  Descent descent(*this);
  if (descent.mustStop())
    return {};
  if (std::optional<Datum> result =
          callWitness(type, machine.known.move, {tangent, value}))
    return *result;
  auto onElements = [&](Datum x, Datum y) { return move(*type.element, x, y); };
  if (type.isArray())
    return mapPairs(value, tangent, onElements);
  if (type.is(TypeClass::Optional)) {
    std::optional<Datum> x = machine.unwrap(value), y = machine.unwrap(tangent);
    return x && y ? machine.optional(onElements(*x, *y)) : value;
  }
  if (type.isRecord())
    return moveMembers(type, value, tangent);
  return add(type, value, tangent);
}

/// What the compiler would synthesize. The optimizer drops the witness tables
/// of internal types.
Datum Arithmetic::moveMembers(const TypeInfo &type, Datum value,
                              Datum tangent) {
  const TypeInfo &space = machine.loader.types.tangentOf(type);
  bool isTuple = type.is(TypeClass::Tuple);
  size_t numMoved = 0;
  Datum moved = mapMembers(type, [&](size_t index, const TypeInfo &part) {
    Datum old = memberOf(type, value, index);
    const TypeInfo &wanted = machine.loader.types.tangentOf(part);
    if (wanted.is(TypeClass::Unknown))
      return old;
    // The tangent of a tuple with one differentiable element is no tuple.
    if (isTuple && &wanted == &space)
      return numMoved = space.members.size(), move(part, old, tangent);
    for (auto [position, member] : llvm::enumerate(space.members))
      if (member.type == &wanted &&
          (isTuple ? position == numMoved
                   : member.name == type.members[index].name)) {
        ++numMoved;
        Datum result = move(part, old, memberOf(space, tangent, position));
        if (type.is(TypeClass::Class))
          machine.store(result, machine.cellAddress(value, index));
        return result;
      }
    return old;
  });
  if (numMoved != space.members.size() || (!isTuple && !space.isRecord()))
    return unsupported("move(by:)", type);
  return type.is(TypeClass::Class) ? value : moved;
}

bool Arithmetic::compare(Builtin builtin, Datum a, Datum b) {
  ScalarType type = machine.scalarOf(a).type;
  if (type.isFloat != infoOf(builtin).takesFloats())
    machine.reject("a number of this type");
  return !machine.hasFailed() &&
         machine
             .scalarOf(machine.compute(TypedBuiltin::on(builtin, type), {a, b}))
             .bits;
}

bool Arithmetic::isEqual(const TypeInfo &type, Datum a, Datum b) {
  if (type.isScalar())
    return compare(type.scalar.isFloat ? Builtin::FCmpOEQ : Builtin::CmpEQ, a,
                   b);
  Descent descent(*this);
  if (descent.mustStop())
    return false;
  if (std::optional<Datum> result =
          callWitness(type, machine.known.isEqual, {a, b}))
    return machine.scalarOf(*result).bits;
  auto onElements = [&](Datum x, Datum y) {
    return isEqual(*type.element, x, y);
  };
  if (type.isArray()) {
    ArrayRef<Datum> x = machine.elementsOfArray(a),
                    y = machine.elementsOfArray(b);
    if (x.size() != y.size())
      return false;
    auto [left, right] = std::ranges::mismatch(x, y, onElements);
    if (left == x.end())
      return true;
    // Arrays that share a buffer are equal even if an element is NaN.
    if (left->kind == right->kind && left->index == right->index &&
        left->bits == right->bits)
      machine.refuse("cannot tell whether two arrays share their storage");
    return false;
  }
  if (type.is(TypeClass::Optional)) {
    std::optional<Datum> x = machine.unwrap(a), y = machine.unwrap(b);
    return x && y ? onElements(*x, *y) : !x && !y;
  }
  if (type.is(TypeClass::Vector))
    return llvm::all_of(llvm::seq<size_t>(type.lanes), [&](size_t lane) {
      return onElements(machine.elementOf(a, lane), machine.elementOf(b, lane));
    });
  unsupported("==", type);
  return false;
}

bool Arithmetic::isLess(const TypeInfo &type, Datum a, Datum b) {
  if (type.isNumber())
    return compare(type.scalar.isFloat ? Builtin::FCmpOLT
                   : type.isSigned     ? Builtin::CmpSLT
                                       : Builtin::CmpULT,
                   a, b);
  return askWitness(type, machine.known.isLess, a, b);
}

bool Arithmetic::isAtMost(const TypeInfo &type, Datum a, Datum b) {
  if (!type.isNumber())
    return askWitness(type, machine.known.isAtMost, a, b);
  return type.is(TypeClass::Real) ? compare(Builtin::FCmpOLE, a, b)
                                  : !isLess(type, b, a);
}

bool Arithmetic::isAtLeast(const TypeInfo &type, Datum a, Datum b) {
  return type.isNumber() ? isAtMost(type, b, a)
                         : askWitness(type, machine.known.isAtLeast, a, b);
}

bool Arithmetic::askWitness(const TypeInfo &type, NameId requirement, Datum a,
                            Datum b) {
  std::optional<Datum> result = callWitness(type, requirement, {a, b});
  if (!result)
    result = unsupported(baseNameOfMember(machine.context[requirement]), type);
  return machine.scalarOf(*result).bits;
}

Datum Arithmetic::evaluate(Primitive primitive, ArrayRef<Datum> operands,
                           std::optional<size_t> operand, Datum factor) {
  auto isVector = [](Datum value) { return value.is(Kind::Aggregate); };
  auto evaluateLane = [&](size_t lane) {
    auto laneOf = [&](Datum value) {
      return machine.scalarOf(isVector(value) ? machine.elementOf(value, lane)
                                              : value);
    };
    ScalarType type = laneOf(operands[0]).type;
    if (!type.isFloat)
      return machine.reject("a floating-point number");
    ScalarAlgebra algebra(type, machine.options.precision);
    SmallVector<Algebra::Term, 3> terms;
    for (Datum value : operands)
      terms.push_back(algebra.constant(laneOf(value).asReal()));
    Algebra::Term result = algebra.valueOf(primitive, terms);
    if (operand)
      result = algebra.derivativeOf(primitive, terms, result, *operand,
                                    algebra.constant(laneOf(factor).asReal()));
    // At the edge of a domain, a formula can divide zero by zero.
    if (Trace *trace = machine.options.trace;
        trace && operand && std::isnan(algebra[result].asReal()))
      trace->sawInfinity = true;
    return machine.observed(algebra[result]);
  };
  const Datum *vector = llvm::find_if(operands, isVector);
  if (vector == operands.end())
    return evaluateLane(0);
  Data lanes;
  for (size_t lane = 0; lane < vector->index; ++lane)
    lanes.push_back(evaluateLane(lane));
  return machine.aggregate(lanes);
}

Datum Arithmetic::onIntegers(Builtin ifSigned, Builtin ifUnsigned,
                             const TypeInfo &type, Datum a, Datum b) {
  Datum result = machine.compute(
      TypedBuiltin::on(type.isSigned ? ifSigned : ifUnsigned, type.scalar),
      {a, b});
  if (!result.is(Kind::Flagged))
    return result;
  return result.index ? machine.trap("arithmetic overflow")
                      : Datum::of(result.scalar());
}

Datum Arithmetic::convert(Datum value, const TypeInfo &from,
                          const TypeInfo &to) {
  auto cast = [&](Builtin builtin) {
    return machine.compute({builtin, from.scalar, to.scalar}, value);
  };
  if (to.is(TypeClass::Real))
    return cast(!from.scalar.isFloat
                    ? (from.isSigned ? Builtin::SIToFP : Builtin::UIToFP)
                : from.scalar.width > to.scalar.width ? Builtin::FPTrunc
                                                      : Builtin::FPExt);
  if (!fits(value, from, to))
    return machine.trap("the number does not fit an integer");
  if (from.scalar.isFloat)
    return cast(to.isSigned ? Builtin::FPToSI : Builtin::FPToUI);
  return cast(from.isSigned ? Builtin::SExtOrBitCast : Builtin::ZExtOrBitCast);
}

bool Arithmetic::fits(Datum value, const TypeInfo &from, const TypeInfo &to) {
  Scalar number = machine.scalarOf(value);
  unsigned numMagnitudeBits = to.scalar.width - to.isSigned;
  if (from.scalar.isFloat) {
    double limit = std::ldexp(1, int(numMagnitudeBits)),
           whole = std::trunc(number.asReal());
    return whole < limit && whole >= (to.isSigned ? -limit : 0);
  }
  if (from.isSigned && number.asSigned() < 0)
    return to.isSigned && llvm::isIntN(to.scalar.width, number.asSigned());
  return llvm::bit_width(number.bits) <= int(numMagnitudeBits);
}
