// The scalars, vectors and pointers into which a value is taken apart.

#ifndef WITNESS_LIB_LOWER_LEAVES_H
#define WITNESS_LIB_LOWER_LEAVES_H

#include "IRWriter.h"
#include "witness/Transform/MemoryLayout.h"

namespace witness::lower {

struct Leaf {
  /// Calls do not pass it, since every value has this in it.
  bool isImplied() const { return !constant.empty(); }

  IRType type;
  uint32_t offset = 0;
  /// How C extends it in a call: the attributes of a Word.
  StringRef extension;
  StringRef constant;
};

class Leaves {
public:
  explicit Leaves(Context &context) : context(context) {}

  /// In the order of their offsets. They do not overlap.
  const absl::StatusOr<std::vector<Leaf>> &of(const MemoryLayout &layout);

private:
  absl::StatusOr<std::vector<Leaf>> compute(const MemoryLayout &layout);

  Context &context;
  absl::node_hash_map<const MemoryLayout *, absl::StatusOr<std::vector<Leaf>>>
      known;
};

} // namespace witness::lower

#endif // WITNESS_LIB_LOWER_LEAVES_H
