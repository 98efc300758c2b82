// Makes and keeps the TypeInfo of each type that crosses the interpreter's
// boundary.

#ifndef WITNESS_LIB_EVAL_INTERPRETER_TYPETABLE_H
#define WITNESS_LIB_EVAL_INTERPRETER_TYPETABLE_H

#include "witness/Eval/Limits.h"
#include "witness/Eval/TypeInfo.h"
#include "witness/Transform/MemoryLayout.h"

namespace witness::eval {

/// The class of a type always fits its layout.
class TypeTable {
public:
  TypeTable(Specializer &specializer, MemoryLayouts &layouts)
      : specializer(specializer), context(specializer.context),
        layouts(layouts) {}

  /// The type is as the specializer has it, or none.
  const TypeInfo &describe(TypeId type);
  const TypeInfo &tangentOf(const TypeInfo &type);

  /// Generic arguments that meet the requirements of all the signatures.
  std::optional<SmallVector<TypeId>> chooseArguments(ArrayRef<TypeId> scopes,
                                                     const Module *client);

private:
  void fill(TypeInfo &info);
  void fillFunction(TypeInfo &info);
  void fillDeclared(TypeInfo &info, const Aggregate &aggregate);
  void fillStandard(TypeInfo &info, const Aggregate &aggregate);
  SmallVector<TypeId> findCandidates(const Signature &signature);

  Specializer &specializer;
  Context &context;
  MemoryLayouts &layouts;
  absl::node_hash_map<TypeId, TypeInfo> infos;
  absl::flat_hash_map<TypeId, const TypeInfo *> tangents;
  unsigned depth = 0;
  /// The types that the outermost `describe` has led to.
  unsigned numDescribed = 0;
};

/// What an `ArraySlice` holds.
struct SliceBuffer {
  uint64_t owner, elements, start;
  /// The lowest bit says that the owner is the storage of an array.
  uint64_t twiceEndAndFlag;
};

/// That of the only field, and of its only field, and so on.
inline const MemoryLayout &innermostOf(const MemoryLayout &layout) {
  return layout.is(MemoryLayout::Kind::Record) && layout.numParts() == 1
             ? innermostOf(*layout.part(0).layout)
             : layout;
}

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_INTERPRETER_TYPETABLE_H
