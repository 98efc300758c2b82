// The linear nodes for arithmetic on floats, from the formulas of
// Primitives.def.

#include "Linear.h"
#include "witness/Eval/Primitives.h"

using namespace witness;
using namespace witness::ad;

namespace {
/// Records a formula as nodes on one type of float.
class NodeAlgebra final : public Algebra {
public:
  NodeAlgebra(NodeBuilder &builder, TypeId type)
      : builder(builder), type(type) {}

  Term add(Node *node) {
    terms.push_back(node);
    return terms.size() - 1;
  }
  Term constant(double value) override {
    return add(builder.real(type, value));
  }
  Term apply(Builtin builtin, ArrayRef<Term> operands) override {
    Node *result = builder.compute(builtin, lookUp(operands));
    return add(result->type == type
                   ? result
                   : builder.select(result, builder.real(type, 1),
                                    builder.real(type, 0)));
  }
  Term call(MathFunction function, ArrayRef<Term> operands) override {
    if (!builder.types.isVector(type))
      return add(callOnLane(function, lookUp(operands)));
    Node *result = terms[operands[0]];
    for (uint32_t index = 0; index < builder.types.countLanes(type); ++index) {
      Node *position = builder.laneNumber(index);
      SmallVector<Node *, 3> lanes = lookUp(operands);
      for (Node *&operand : lanes)
        operand = builder.lane(operand, position);
      result = builder.withLane(result, callOnLane(function, lanes), position);
    }
    return add(result);
  }
  Term onlyIf(Term condition, Term value) override {
    selects = true;
    return add(builder.select(
        builder.compute(Builtin::FCmpUNE,
                        {terms[condition], builder.real(type, 0)}),
        terms[value], builder.real(type, 0)));
  }

  SmallVector<Node *, 16> terms;
  bool selects = false;

private:
  SmallVector<Node *, 3> lookUp(ArrayRef<Term> operands) const {
    return llvm::to_vector<3>(
        llvm::map_range(operands, [&](Term term) { return terms[term]; }));
  }
  Node *callOnLane(MathFunction function, SmallVector<Node *, 3> operands) {
    // C has no functions on Float16.
    TypeId own = operands[0]->type,
           wide = builder.types.laneOf(own)->width == 16
                      ? builtinType(builder.context, "FPIEEE32")
                      : own;
    for (Node *&operand : operands)
      operand = builder.convert(Builtin::FPExt, operand, wide);
    return builder.convert(
        Builtin::FPTrunc,
        builder.add(NodeKind::Math, wide, operands, uint32_t(function)), own);
  }

  NodeBuilder &builder;
  TypeId type;
};
} // namespace

static std::optional<Primitive> primitiveOf(const Node &node) {
  using enum Builtin;
  std::optional<MathFunction> function = MathFunction(node.index);
  if (node.is(NodeKind::Builtin))
    switch (Builtin builtin = node.builtin->name.builtin) {
    case FAdd:
      return Primitive::Add;
    case FSub:
      return Primitive::Subtract;
    case FMul:
      return Primitive::Multiply;
    case FNeg:
      return Primitive::Negate;
    case FAbs:
      return Primitive::Magnitude;
    case CopySign:
      return Primitive::Copysign;
    case IntMinimum:
      return Primitive::Minimum;
    case IntMaximum:
      return Primitive::Maximum;
    case RoundEven:
      return Primitive::Round;
    default:
      function = findMathFunction(builtin);
    }
  if (!function)
    return std::nullopt;
  switch (*function) {
  case MathFunction::Fabs:
    return Primitive::Magnitude;
  case MathFunction::Fmin:
    return Primitive::Minimum;
  case MathFunction::Fmax:
    return Primitive::Maximum;
  case MathFunction::Rint:
  case MathFunction::Nearbyint:
  case MathFunction::Logb:
    return Primitive::Round;
  default:
    return findPrimitive(infoOf(*function).name);
  }
}

Node *ShadowBuilder::differentiate(Node *node,
                                   function_ref<Node *(Node *)> shadowOf) {
  using enum Builtin;
  TypeId type = shadows.linear(node->type);
  Node *none = graph.undefined(type);
  auto of = [&](size_t n) { return shadowOf((*node)[n]); };
  if (llvm::all_of(node->operands, [&](Node *operand) {
        return !types.isFloat(operand->type) || isZero(shadowOf(operand));
      }))
    return none;
  if (node->is(FPExt) || node->is(FPTrunc))
    return op(LinearOp::Resize, type, of(0));
  if (node->is(IntCanonicalize))
    return of(0);
  if (node->is(Extractelement))
    return op(LinearOp::Lane, type, {of(0), (*node)[1]});
  if (node->is(Insertelement))
    return op(LinearOp::WithLane, type, {of(0), of(1), (*node)[2]});
  if (node->is(Shufflevector)) {
    Node *mask = (*node)[2], *result = none;
    uint32_t width = types.countLanes((*node)[0]->type);
    for (uint32_t index = 0; index < types.countLanes(node->type); ++index) {
      Node *from = lane(mask, laneNumber(index));
      if (!from->is(NodeKind::Constant))
        return nullptr;
      Node *moved =
          op(LinearOp::Lane, shadows.linear(types.laneTypeOf(node->type)),
             {of(from->bits >= width), laneNumber(from->bits % width)});
      result = op(LinearOp::WithLane, type, {result, moved, laneNumber(index)});
    }
    return result;
  }
  if (node->is(Select))
    return op(LinearOp::Choose, type, {(*node)[0], of(1), of(2)});

  // A slope may be infinite where the value is not used, or does not vary.
  bool isTame = !node->has(opt::IsSpeculated) &&
                (node->is(FAdd) || node->is(FSub) || node->is(FMul));
  uint16_t flags = isTame ? 0 : ZeroWins;
  auto scale = [&](Node *shadow, Node *factor) {
    return isZero(shadow) || factor == real(node->type, 0) ? none
           : factor == real(node->type, 1)                 ? shadow
           : factor == real(node->type, -1)
               ? op(LinearOp::Negate, type, shadow)
               : op(LinearOp::Scale, type, {shadow, factor}, 0, flags);
  };
  // One division, and no square that could overflow.
  if (node->is(FDiv))
    return scale(sum(of(0), scale(of(1), compute(FNeg, node))),
                 compute(FDiv, {real(node->type, 1), (*node)[1]}));
  if (node->is(FMul) && (*node)[0] == (*node)[1])
    return scale(of(0), compute(FAdd, node->operands));

  std::optional<Primitive> primitive = node->is(NodeKind::Math) || node->builtin
                                           ? primitiveOf(*node)
                                           : std::nullopt;
  if (!primitive)
    return nullptr;
  NodeAlgebra algebra(*this, node->type);
  SmallVector<Algebra::Term, 3> operands;
  for (Node *operand : node->operands)
    operands.push_back(algebra.add(operand));
  Algebra::Term value = algebra.add(node), one = algebra.constant(1);
  Node *total = none;
  for (size_t index = 0; index < operands.size(); ++index) {
    if (isZero(of(index)))
      continue;
    Algebra::Term partial =
        algebra.derivativeOf(*primitive, operands, value, index, one);
    Node *factor = algebra.terms[partial], *shadow = of(index);
    // The operand that is not chosen gets nothing, even of an infinite adjoint.
    if (algebra.selects)
      shadow =
          op(LinearOp::Choose, type,
             {compute(FCmpUNE, {factor, real(node->type, 0)}), shadow, none});
    total = sum(total, scale(shadow, factor));
  }
  return total;
}
