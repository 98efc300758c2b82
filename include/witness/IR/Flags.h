// The flags of an instruction or a function, such as `[take]` and `[ossa]`.

#ifndef WITNESS_IR_FLAGS_H
#define WITNESS_IR_FLAGS_H

#include "witness/Support/LLVM.h"

namespace witness {

enum class Flag : uint8_t {
#define FLAG(Id, spelling) Id,
#include "witness/IR/Flags.def"
  /// Any that is not in the table.
  Other,
};

Flag classifyFlag(StringRef spelling);

class Flags {
public:
  /// All that are written in the text of a shape.
  static Flags in(StringRef shapeText);

  bool empty() const { return bits == 0; }
  /// Whether there is any of these.
  template <typename... Others>
  bool has(Flag flag, Others... others) const {
    return bits & (maskOf(flag) | ... | maskOf(others));
  }
  void add(Flag flag) { bits |= maskOf(flag); }

private:
  static_assert(unsigned(Flag::Other) < 64);
  static constexpr uint64_t maskOf(Flag flag) {
    return uint64_t(1) << unsigned(flag);
  }

  uint64_t bits = 0;
};

/// One `[word ...]` in a shape.
struct WrittenFlag {
  enum class Place : uint8_t { BeforeOperands, AfterTo, Elsewhere };

  StringRef word;
  Place place;
  /// The position of its first operand, and how many it has.
  uint32_t firstOperand, numOperands;
};

SmallVector<WrittenFlag, 4> findFlags(StringRef shapeText);

} // namespace witness

#endif // WITNESS_IR_FLAGS_H
