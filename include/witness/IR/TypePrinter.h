// Spells types as the compiler does.

#ifndef WITNESS_IR_TYPEPRINTER_H
#define WITNESS_IR_TYPEPRINTER_H

#include "witness/IR/Context.h"

#include <string>

namespace witness {

/// Most of what is printed is a few bytes long, too short for memcpy to pay.
LLVM_ATTRIBUTE_ALWAYS_INLINE void appendText(SmallVectorImpl<char> &out,
                                             StringRef text) {
  size_t size = text.size();
  out.resize_for_overwrite(out.size() + size);
  char *target = out.end() - size;
  // Two copies of a fixed size cover the text, overlapping where they must.
  auto copyEnds = [&](size_t width) {
    std::memcpy(target, text.data(), width);
    std::memcpy(target + size - width, text.end() - width, width);
  };
  if (size > 16)
    std::memcpy(target, text.data(), size);
  else if (size >= 8)
    copyEnds(8);
  else if (size >= 4)
    copyEnds(4);
  else if (size >= 2)
    copyEnds(2);
  else if (size == 1)
    *target = text[0];
}

void appendType(const Context &context, TypeId type,
                SmallVectorImpl<char> &out);

std::string spell(const Context &context, TypeId type);

} // namespace witness

#endif // WITNESS_IR_TYPEPRINTER_H
