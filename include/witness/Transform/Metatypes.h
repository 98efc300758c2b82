// The words that stand for types at run time.

#ifndef WITNESS_TRANSFORM_METATYPES_H
#define WITNESS_TRANSFORM_METATYPES_H

#include "witness/Transform/MemoryLayout.h"

namespace witness {

class Metatypes {
public:
  uint64_t wordOf(TypeId type) {
    auto [entry, isNew] = words.try_emplace(type, first + types.size());
    if (isNew)
      types.push_back(type);
    return entry->second;
  }
  /// None if the word is no metatype.
  TypeId typeOf(uint64_t word) const {
    return word - first < types.size() ? types[word - first] : TypeId();
  }

private:
  static constexpr uint64_t first = MemoryLayouts::leastValidPointer;

  std::vector<TypeId> types;
  absl::flat_hash_map<TypeId, uint64_t> words;
};

/// The `T` of `@thick T.Type`, or none.
inline TypeId instanceTypeOf(const Context &context, TypeId metatype) {
  while (metatype && context[metatype].is(TypeKind::Modified))
    metatype = context[metatype][0];
  return metatype && context[metatype].is(TypeKind::Metatype)
             ? context[metatype][0]
             : TypeId();
}

/// The metatype of the same form for another instance type.
inline TypeId withInstanceType(Context &context, TypeId metatype, TypeId type) {
  return rewriteChildren(context, metatype, [&](TypeId child) {
    return context[metatype].is(TypeKind::Metatype)
               ? type
               : withInstanceType(context, child, type);
  });
}

inline bool hasDynamicSelf(const Context &context, TypeId type) {
  return type && (context[type].is(Modifier::DynamicSelf) ||
                  llvm::any_of(context[type].children(), [&](TypeId child) {
                    return hasDynamicSelf(context, child);
                  }));
}

inline TypeId replaceDynamicSelf(Context &context, TypeId type, TypeId self) {
  if (!self || !hasDynamicSelf(context, type))
    return type;
  return context[type].is(Modifier::DynamicSelf)
             ? self
             : rewriteChildren(context, type, [&](TypeId child) {
                 return replaceDynamicSelf(context, child, self);
               });
}

} // namespace witness

#endif // WITNESS_TRANSFORM_METATYPES_H
