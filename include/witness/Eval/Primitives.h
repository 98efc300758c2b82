// The differentiable operations of Primitives.def, for any engine that can add,
// multiply and call a maths function.

#ifndef WITNESS_EVAL_PRIMITIVES_H
#define WITNESS_EVAL_PRIMITIVES_H

#include "witness/Eval/Builtins.h"

namespace witness {

enum class Primitive : uint8_t {
#define PRIMITIVE(Id, ...) Id,
#include "witness/Eval/Primitives.def"
};

struct PrimitiveInfo {
  /// Such as `add`, which is unique, and `+`, which is so with the arity.
  StringRef name, swiftName;
  uint8_t arity;
};

const PrimitiveInfo &infoOf(Primitive primitive);
std::optional<Primitive> findPrimitive(StringRef name);
std::optional<Primitive> findSwiftPrimitive(StringRef swiftName, size_t arity);

/// Arithmetic on numbers of one floating-point type. One engine computes them,
/// and another may record instructions.
class Algebra {
public:
  /// A number, by whatever index the engine gives it.
  using Term = uint32_t;

  virtual ~Algebra() = default;

  virtual Term constant(double value) = 0;
  /// The builtin is on floats. A comparison gives the number 1 or 0.
  virtual Term apply(Builtin builtin, ArrayRef<Term> operands) = 0;
  virtual Term call(MathFunction function, ArrayRef<Term> operands) = 0;
  /// `value` if the condition is 1, and zero if it is 0. A product would give
  /// NaN for a value that is not finite.
  virtual Term onlyIf(Term condition, Term value) = 0;

  /// There must be as many operands as the primitive takes.
  Term valueOf(Primitive primitive, ArrayRef<Term> operands);
  /// `factor` times the partial derivative by operand `index`, where `value` is
  /// the primitive's.
  Term derivativeOf(Primitive primitive, ArrayRef<Term> operands, Term value,
                    size_t index, Term factor);
};

/// The engine that computes.
class ScalarAlgebra final : public Algebra {
public:
  explicit ScalarAlgebra(ScalarType type,
                         Precision precision = Precision::Native)
      : type(type), precision(precision) {}

  Scalar operator[](Term term) const { return terms[term]; }

  Term constant(double value) override;
  Term apply(Builtin builtin, ArrayRef<Term> operands) override;
  Term call(MathFunction function, ArrayRef<Term> operands) override;
  Term onlyIf(Term condition, Term value) override;

private:
  SmallVector<Scalar, 3> lookUp(ArrayRef<Term> operands) const;

  ScalarType type;
  Precision precision;
  SmallVector<Scalar, 16> terms;
};

} // namespace witness

#endif // WITNESS_EVAL_PRIMITIVES_H
