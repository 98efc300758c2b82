// The mistakes that people make in derivatives, as edits of SIL text.

#ifndef WITNESS_TEST_MUTATION_MUTATIONS_H
#define WITNESS_TEST_MUTATION_MUTATIONS_H

#include "witness/Support/LLVM.h"

#include <string>
#include <vector>

namespace witness::test {

struct Mutation {
  /// `sign`, `dropped term`, `swapped operands`, `index` or `constant`.
  StringRef kind;
  /// A line of the text, and what takes its place.
  StringRef line;
  std::string replacement;
};

/// Those of one instruction. Some may be ill typed, or change nothing.
std::vector<Mutation> findMutations(StringRef line);

} // namespace witness::test

#endif // WITNESS_TEST_MUTATION_MUTATIONS_H
