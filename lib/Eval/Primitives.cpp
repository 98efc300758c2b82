// Turns the formulas of Primitives.def into the operations of an algebra.

#include "witness/Eval/Primitives.h"

#include <numbers>
#include <variant>

using namespace witness;
using namespace std::numbers;
using Term = Algebra::Term;

#define ARITY(first, second, third, count, ...) count
static constexpr PrimitiveInfo primitives[] = {
#define PRIMITIVE(Id, name, swiftName, value, ...)                             \
  {name, swiftName, ARITY(__VA_ARGS__, 3, 2, 1, 0)},
#include "witness/Eval/Primitives.def"
};

const PrimitiveInfo &witness::infoOf(Primitive primitive) {
  return primitives[size_t(primitive)];
}

std::optional<Primitive> witness::findPrimitive(StringRef name) {
  for (auto [index, info] : llvm::enumerate(primitives))
    if (info.name == name)
      return Primitive(index);
  return std::nullopt;
}

std::optional<Primitive> witness::findSwiftPrimitive(StringRef swiftName,
                                                     size_t arity) {
  for (auto [index, info] : llvm::enumerate(primitives))
    if (info.swiftName == swiftName && info.arity == arity)
      return Primitive(index);
  return std::nullopt;
}

namespace {
/// Formulas are trees first, and then emitted: C++ leaves the order of operands
/// open, and an engine that records must see the same order everywhere.
class Formulas {
public:
  struct Formula {
    Formulas *owner;
    uint32_t index;
  };

  Formulas(ArrayRef<Term> operands, Term value, Term factor)
      : x(add(operands.front())), y(add(operands[operands.size() > 1])),
        z(add(operands.back())), r(add(value)), v(add(factor)) {}

  Formula valueOf(Primitive primitive);
  Formula derivativeOf(Primitive primitive, size_t index);
  Term emit(Formula formula, Algebra &algebra) const;

  template <typename Operation, typename... Operands>
  Formula add(Operation operation, Operands... operands) {
    nodes.push_back({operation, {operands...}});
    return {this, uint32_t(nodes.size() - 1)};
  }

private:
  using enum MathFunction;

  Formula number(double value) { return add(value); }
  Formula isLess(Formula a, Formula b) { return add(Builtin::FCmpOLT, a, b); }
  Formula isAtMost(Formula a, Formula b) { return add(Builtin::FCmpOLE, a, b); }
  template <typename... Operands>
  Formula call(MathFunction function, Operands... operands) {
    return add(function, operands...);
  }

  struct Node {
    std::variant<Term, double, Builtin, MathFunction> operation;
    std::array<Formula, 3> operands;
  };
  SmallVector<Node, 24> nodes;
  Formula x, y, z, r, v;
};
using Formula = Formulas::Formula;

Formula operator-(Formula a) { return a.owner->add(Builtin::FNeg, a); }
Formula operator+(Formula a, Formula b) {
  return a.owner->add(Builtin::FAdd, a, b);
}
Formula operator-(Formula a, Formula b) {
  return a.owner->add(Builtin::FSub, a, b);
}
Formula operator*(Formula a, Formula b) {
  return a.owner->add(Builtin::FMul, a, b);
}
Formula operator/(Formula a, Formula b) {
  return a.owner->add(Builtin::FDiv, a, b);
}
} // namespace

Formula Formulas::valueOf(Primitive primitive) {
  switch (primitive) {
#define PRIMITIVE(Id, name, swiftName, value, ...)                             \
  case Primitive::Id:                                                          \
    return value;
#include "witness/Eval/Primitives.def"
  }
  llvm_unreachable("every primitive is in the table");
}

Formula Formulas::derivativeOf(Primitive primitive, size_t index) {
  switch (primitive) {
#define PRIMITIVE(Id, name, swiftName, value, ...)                             \
  case Primitive::Id:                                                          \
    return std::array{__VA_ARGS__}[index];
#include "witness/Eval/Primitives.def"
  }
  llvm_unreachable("every primitive is in the table");
}

Term Formulas::emit(Formula formula, Algebra &algebra) const {
  const Node &node = nodes[formula.index];
  if (const Term *term = std::get_if<Term>(&node.operation))
    return *term;
  if (const double *value = std::get_if<double>(&node.operation))
    return algebra.constant(*value);
  SmallVector<Term, 3> operands;
  for (Formula operand : node.operands)
    if (operand.owner)
      operands.push_back(emit(operand, algebra));
  if (const Builtin *builtin = std::get_if<Builtin>(&node.operation))
    return algebra.apply(*builtin, operands);
  return algebra.call(std::get<MathFunction>(node.operation), operands);
}

Term Algebra::valueOf(Primitive primitive, ArrayRef<Term> operands) {
  Formulas formulas(operands, 0, 0);
  return formulas.emit(formulas.valueOf(primitive), *this);
}

Term Algebra::derivativeOf(Primitive primitive, ArrayRef<Term> operands,
                           Term value, size_t index, Term factor) {
  Formulas formulas(operands, value, factor);
  return formulas.emit(formulas.derivativeOf(primitive, index), *this);
}

SmallVector<Scalar, 3> ScalarAlgebra::lookUp(ArrayRef<Term> operands) const {
  SmallVector<Scalar, 3> values;
  for (Term operand : operands)
    values.push_back(terms[operand]);
  return values;
}

Term ScalarAlgebra::constant(double value) {
  terms.push_back(Scalar::real(type, value, precision));
  return terms.size() - 1;
}

Term ScalarAlgebra::apply(Builtin builtin, ArrayRef<Term> operands) {
  Scalar result =
      evaluate(TypedBuiltin::on(builtin, type), lookUp(operands), precision)
          .value_or(BuiltinResult())
          .value;
  return constant(result.type.isFloat ? result.asReal() : double(result.bits));
}

Term ScalarAlgebra::call(MathFunction function, ArrayRef<Term> operands) {
  return constant(evaluate(function, lookUp(operands), precision).asReal());
}
