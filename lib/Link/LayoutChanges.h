// Compares the stored properties and cases of a type in two releases.

#ifndef WITNESS_LIB_LINK_LAYOUTCHANGES_H
#define WITNESS_LIB_LINK_LAYOUTCHANGES_H

#include "Release.h"
#include "witness/Link/Diff.h"

namespace witness {

/// Reduces the types of a release to what clients depend on. Two types with one
/// form are interchangeable for them.
class LayoutForms {
public:
  explicit LayoutForms(const Release &release)
      : release(release), context(release.context) {}

  /// Expands aliases, numbers generic parameters, and puts the layout of a type
  /// that is not exported in place of its name. `type` is written in `scope`.
  TypeId formOf(TypeId type, const DeclaredType *scope) {
    return reduce(context.canonical(type), scope, /*isInline=*/true);
  }

  const Release &release;
  /// Whether types were nested too deeply to reduce them all.
  bool wasCutShort = false;

private:
  TypeId reduce(TypeId type, const DeclaredType *scope, bool isInline);
  TypeId reduceNominal(const DeclaredType &type, bool isInline);

  Context &context;
  absl::flat_hash_map<std::tuple<TypeId, const DeclaredType *, bool>, TypeId>
      forms;
  unsigned depth = 0;
};

void compareLayouts(const DeclaredType &before, LayoutForms &oldForms,
                    const DeclaredType &after, LayoutForms &newForms,
                    TypeChange &change);

} // namespace witness

#endif // WITNESS_LIB_LINK_LAYOUTCHANGES_H
