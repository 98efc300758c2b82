// What the translator needs to know of a body's control flow.

#ifndef WITNESS_LIB_EVAL_TRANSLATOR_BODYFACTS_H
#define WITNESS_LIB_EVAL_TRANSLATOR_BODYFACTS_H

#include "absl/container/flat_hash_map.h"
#include "witness/IR/Typed/TypedBody.h"
#include "llvm/ADT/BitVector.h"

namespace witness::eval {

/// They are the same for all instances of a function.
struct BodyFacts {
  /// No existential has been opened in the body.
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
  /// By the position of an op that opens an existential or begins a coroutine:
  /// that after the last op which depends on the type or on the coroutine. It
  /// is left out unless they are in one block.
  absl::flat_hash_map<uint32_t, uint32_t> versionEnds;
};

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_TRANSLATOR_BODYFACTS_H
