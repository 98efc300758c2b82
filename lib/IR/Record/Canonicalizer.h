// Computes and remembers the canonical forms of a context's types.

#ifndef WITNESS_LIB_IR_RECORD_CANONICALIZER_H
#define WITNESS_LIB_IR_RECORD_CANONICALIZER_H

#include "absl/container/flat_hash_map.h"
#include "witness/IR/Context.h"
#include "witness/IR/Signature.h"

namespace witness {

class Context::Canonicalizer {
public:
  explicit Canonicalizer(Context &context) : context(context) {}

  TypeId run(TypeId type, TypeId signature) {
    return visit(type, enterScope(signature));
  }

  /// Whether a node may have to change even if its children do not.
  static bool mayRewrite(const Context &context, const TypeNode &node);

private:
  /// Returns the signature, or none if it declares no names.
  TypeId enterScope(TypeId signature);
  TypeId visit(TypeId type, TypeId scope);
  TypeId compute(TypeId type, TypeId scope);
  TypeId computeSignature(TypeId signature);
  TypeId desugar(TypeId type);
  TypeId swapModifiers(TypeNode outer);
  void addRequirement(TypeId requirement, SmallVectorImpl<TypeId> &all);

  Context &context;
  SideTable<TypeId, TypeId> unscoped;
  /// Keyed by type and scope. Entering a scope adds its parameters here.
  absl::flat_hash_map<std::pair<TypeId, TypeId>, TypeId> scoped;
  absl::flat_hash_map<TypeId, bool> declaresNames;
};

} // namespace witness

#endif // WITNESS_LIB_IR_RECORD_CANONICALIZER_H
