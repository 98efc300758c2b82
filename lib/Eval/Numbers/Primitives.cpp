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
    if (!swiftName.empty() && info.swiftName == swiftName &&
        info.arity == arity)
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

  /// What `x`, `y`, `z`, `r` and `v` stand for.
  using Inputs = std::array<Term, 5>;

  Formulas();

  /// Formula 0 of a primitive is its value, and the others are its derivatives.
  Term emit(Primitive primitive, size_t formula, const Inputs &inputs,
            Algebra &algebra) const {
    return emit(byPrimitive[size_t(primitive)][formula], inputs, algebra);
  }

  template <typename Operation, typename... Operands>
  Formula add(Operation operation, Operands... operands) {
    nodes.push_back({operation, {operands...}});
    return {this, uint32_t(nodes.size() - 1)};
  }

private:
  using enum MathFunction;

  Term emit(Formula formula, const Inputs &inputs, Algebra &algebra) const;

  Formula input(size_t position) { return add(position); }
  Formula number(double value) { return add(value); }
  Formula isLess(Formula a, Formula b) { return add(Builtin::FCmpOLT, a, b); }
  Formula isAtMost(Formula a, Formula b) { return add(Builtin::FCmpOLE, a, b); }
  Formula isNaN(Formula a) { return add(Builtin::FCmpUNO, a, a); }
  Formula onlyIf(Formula condition, Formula value) {
    return add(OnlyIf(), condition, value);
  }
  template <typename... Operands>
  Formula call(MathFunction function, Operands... operands) {
    return add(function, operands...);
  }

  struct OnlyIf {};
  struct Node {
    std::variant<size_t, double, Builtin, MathFunction, OnlyIf> operation;
    std::array<Formula, 3> operands;
  };
  std::vector<Node> nodes;
  std::vector<std::array<Formula, 4>> byPrimitive;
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

Formulas::Formulas() {
  Formula x = input(0), y = input(1), z = input(2), r = input(3), v = input(4);
#define PRIMITIVE(Id, name, swiftName, ...)                                    \
  byPrimitive.push_back({__VA_ARGS__});
#include "witness/Eval/Primitives.def"
}

Term Formulas::emit(Formula formula, const Inputs &inputs,
                    Algebra &algebra) const {
  const Node &node = nodes[formula.index];
  if (const size_t *position = std::get_if<size_t>(&node.operation))
    return inputs[*position];
  if (const double *value = std::get_if<double>(&node.operation))
    return algebra.constant(*value);
  SmallVector<Term, 3> operands;
  for (Formula operand : node.operands)
    if (operand.owner)
      operands.push_back(emit(operand, inputs, algebra));
  if (const Builtin *builtin = std::get_if<Builtin>(&node.operation))
    return algebra.apply(*builtin, operands);
  if (std::holds_alternative<OnlyIf>(node.operation))
    return algebra.onlyIf(operands[0], operands[1]);
  return algebra.call(std::get<MathFunction>(node.operation), operands);
}

static Term emitFormula(Algebra &algebra, Primitive primitive, size_t formula,
                        ArrayRef<Term> operands, Term value, Term factor) {
  static const Formulas formulas;
  return formulas.emit(primitive, formula,
                       {operands.front(), operands[operands.size() > 1],
                        operands.back(), value, factor},
                       algebra);
}

Term Algebra::valueOf(Primitive primitive, ArrayRef<Term> operands) {
  return emitFormula(*this, primitive, 0, operands, 0, 0);
}

Term Algebra::derivativeOf(Primitive primitive, ArrayRef<Term> operands,
                           Term value, size_t index, Term factor) {
  return emitFormula(*this, primitive, 1 + index, operands, value, factor);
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

Term ScalarAlgebra::onlyIf(Term condition, Term value) {
  return terms[condition].asReal() != 0 ? value : constant(0);
}
