// Copies a body op by op, so that a pass can change it on the way.

#ifndef WITNESS_IR_BUILDERS_CLONER_H
#define WITNESS_IR_BUILDERS_CLONER_H

#include "witness/IR/Builders/FunctionBuilder.h"
#include "witness/IR/Typed/TypedBody.h"

namespace witness {

/// A FunctionBuilder that knows what each value and block of a source has
/// become. The source must verify, and be of the builder's context.
class Cloner : public FunctionBuilder {
public:
  /// Takes the source's place, or with a name adds a copy of it. Either keeps
  /// the type, the linkage and the attributes, but not the optimizer's summary
  /// of the function's effects.
  Cloner(Builder &builder, const TypedBody &source, StringRef name = {});
  /// Makes a function of another type. It is `[ossa]` if the source is. Say
  /// with `replace` what the source's arguments have become.
  Cloner(Builder &builder, const TypedBody &source, StringRef name, TypeId type,
         const FunctionOptions &options = {});
  /// The source must outlive the cloner.
  template <typename... Rest>
  Cloner(Builder &, TypedBody &&, Rest &&...) = delete;

  /// Gives `rewrite` each op that can be reached, definitions before their
  /// uses, and then finishes. It may clone the op, build something else, both
  /// or neither. What it builds has the op's location.
  absl::Status run(function_ref<void(const Op &)> rewrite);

  /// Copies an op, with the same flags and debug information, except that debug
  /// scopes stay with the source's name. Returns the first result.
  ValueRef clone(const Op &op);
  /// The same with other operands, one for each of its own. With operands of
  /// other types, `typeOf` does not know the results.
  ValueRef clone(const Op &op, ArrayRef<ValueRef> operands);

  /// Later uses of `old` are of `value`.
  void replace(ValueId old, ValueRef value);
  /// The same for an op's only result, if that has a name.
  void replace(const Op &op, ValueRef value);

  /// What it has become. It is an error to ask about a value that was dropped.
  ValueRef map(ValueId value);
  ValueRef map(const OpOperand &operand) { return map(operand.value); }
  SmallVector<ValueRef, 4> map(ArrayRef<OpOperand> operands);
  BlockRef map(BlockId block) const {
    return block.index < newBlocks.size() ? newBlocks[block.index] : BlockRef();
  }

private:
  static bool checkSource(Builder &builder, const TypedBody &source);
  TypeId typeOfOld(ValueId old);
  void cloneArguments(BlockId block);
  bool checkOp(const Op &op);
  bool cloneOperands(const Op &op, ArrayRef<ValueRef> operands);
  ShapeId dropStaleOperands(ShapeId id, uint32_t firstOperand);

  const TypedBody &source;
  std::vector<ValueRef> newValues;
  std::vector<BlockRef> newBlocks;
};

} // namespace witness

#endif // WITNESS_IR_BUILDERS_CLONER_H
