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
  /// the type, the linkage and the attributes.
  Cloner(Builder &builder, const TypedBody &source, StringRef name = {});
  /// Makes a function of another type. Say with `replace` what the source's
  /// entry arguments have become.
  Cloner(Builder &builder, const TypedBody &source, StringRef name, TypeId type,
         const FunctionOptions &options = {});

  /// Gives `rewrite` each op that can be reached, definitions before their
  /// uses, and then finishes. It may clone the op, build something else, both
  /// or neither. What it builds has the op's location.
  absl::Status run(function_ref<void(const Op &)> rewrite);

  /// Copies an op, with the same flags and debug information. Returns the first
  /// result.
  ValueRef clone(const Op &op);
  /// The same with other operands, one for each of its own.
  ValueRef clone(const Op &op, ArrayRef<ValueRef> operands);

  /// Later uses of `old` are of `value`.
  void replace(ValueId old, ValueRef value);
  /// The same for an op's only result, if that has a name.
  void replace(const Op &op, ValueRef value) {
    if (op.numResults())
      replace(op.result(), value);
  }

  /// What it has become. It is an error to ask about a value that was dropped.
  ValueRef map(ValueId value);
  SmallVector<ValueRef, 4> map(ArrayRef<OpOperand> operands);
  BlockRef map(BlockId block) const {
    return block.index < newBlocks.size() ? newBlocks[block.index] : BlockRef();
  }

private:
  void cloneArguments(BlockId block);

  const TypedBody &source;
  std::vector<ValueRef> newValues;
  std::vector<BlockRef> newBlocks;
};

} // namespace witness

#endif // WITNESS_IR_BUILDERS_CLONER_H
