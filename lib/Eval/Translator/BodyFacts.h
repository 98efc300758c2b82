// What the translator needs to know of a body's control flow.

#ifndef WITNESS_LIB_EVAL_TRANSLATOR_BODYFACTS_H
#define WITNESS_LIB_EVAL_TRANSLATOR_BODYFACTS_H

#include "witness/IR/Typed/TypedBody.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

namespace witness::eval {

/// They are the same for all instances of a function.
struct BodyFacts {
  /// None of the body's `@opened` types has been replaced.
  BodyFacts(const Context &context, const TypedBody &body);

  /// The blocks from which every way ends in `unreachable`.
  llvm::BitVector doomed;
  llvm::BitVector loopHeaders;
  /// Whether a cycle can be entered at two blocks.
  bool isIrreducible = false;
  /// Whether several blocks return, or throw, or unwind.
  bool hasRepeatedExit = false;
  unsigned numYields = 0;
  /// The instructions that do something, in blocks that are not doomed.
  unsigned size = 0;
  /// For the position of an op that opens a type or begins a coroutine, that
  /// after the last op which depends on it, if all those are in its block.
  /// These ranges nest.
  llvm::DenseMap<uint32_t, uint32_t> endsOfScopes;
};

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_TRANSLATOR_BODYFACTS_H
