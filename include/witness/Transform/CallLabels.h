// Tells apart members that differ only in their argument labels.

#ifndef WITNESS_TRANSFORM_CALLLABELS_H
#define WITNESS_TRANSFORM_CALLLABELS_H

#include "absl/container/flat_hash_set.h"
#include "witness/IR/Module.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

namespace witness {

/// SIL prints `T.log(x)` and `T.log(onePlus: x)` alike. But with `-g` it gives
/// the place of the call, and there the Swift source has the label. So this is
/// only for SIL that has just been made from its source.
class CallLabels {
public:
  CallLabels(Context &context, ArrayRef<const Module *> modules);

  /// The first label of the call that a `witness_method` or a `class_method` is
  /// for, which is empty for `_`. None if it is not needed, or cannot be told.
  NameId find(const PhraseView &method, const Module &module);

  /// The same of a function's symbol.
  static std::optional<std::string> firstLabelOf(StringRef symbol);

private:
  struct Source {
    std::unique_ptr<llvm::MemoryBuffer> buffer;
    SmallVector<StringRef, 0> lines;
  };

  StringRef textAt(const PhraseView &instruction);
  bool mayBeInlined(NameId member, StringRef name, StringRef label,
                    const Module &module);

  Context &context;
  /// The members that a table has twice with one type.
  absl::flat_hash_set<NameId> overloaded;
  llvm::StringMap<Source> sources;
  /// The transparent functions of a module that call each of those members.
  absl::flat_hash_map<const Module *,
                      absl::flat_hash_map<NameId, SmallVector<NameId, 1>>>
      transparentCallers;
};

} // namespace witness

#endif // WITNESS_TRANSFORM_CALLLABELS_H
