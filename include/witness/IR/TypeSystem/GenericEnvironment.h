// What follows from the requirements of a generic signature.

#ifndef WITNESS_IR_TYPESYSTEM_GENERICENVIRONMENT_H
#define WITNESS_IR_TYPESYSTEM_GENERICENVIRONMENT_H

#include "witness/IR/Signature.h"
#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <deque>

namespace witness {

/// The answer to a question that the text may not decide.
enum class Verdict : uint8_t { No, Unknown, Yes };

/// Partitions generic parameters and their members into classes of equal types.
/// Protocols are recursive, so there are infinitely many: a protocol's own
/// requirements are applied to a class only when a question passes through it.
class GenericEnvironment {
public:
  struct Class {
    /// The smallest of the equal types.
    TypeId anchor;
    /// The type that the class is required to be, if any.
    TypeId concrete;
    /// Protocols, superclasses and layouts, with all that they imply.
    llvm::SmallSetVector<uint32_t, 4> bounds;
    /// A bound whose declaration has not been seen, and which may imply more.
    TypeId unknownBound;
    TypeId superclass;
  };

  /// The signature is canonical, or none.
  GenericEnvironment(TypeCatalog &catalog, TypeId signature);

  /// The class of a generic parameter or of a member of one.
  const Class &classOf(TypeId term);

  Verdict conforms(TypeId term, TypeId bound);
  Verdict isClassBound(TypeId term);
  /// Whether some type in the signature may be required to be trivial.
  bool mayHaveTrivialParameter() const {
    return hasTrivialBound || unknownBound;
  }

  /// The signature, and its parts.
  const TypeId signatureType;
  const Signature signature;
  /// A protocol anywhere in the signature whose declaration has not been seen.
  TypeId unknownBound;
  /// Two types that one class is required to be, if there are such.
  std::pair<TypeId, TypeId> conflict;
  /// For the type system to remember its answer in: nothing if it has not been
  /// asked, and no type while it is computed. It may move at the next call.
  std::optional<TypeId> &reducedOf(TypeId type) {
    // Only the empty environment sees enough types for a table to pay.
    return signatureType ? reduced[type] : reducedWithoutSignature[type];
  }

private:
  struct Node : Class {
    uint32_t representative;
    uint32_t numProtocolsApplied = 0;
    /// Bounds whose requirements have not been applied yet.
    SmallVector<TypeId, 2> pending;
    /// In the order of their making, which unlike that of ids is always the
    /// same.
    llvm::SmallMapVector<uint32_t, uint32_t, 2> members;
  };

  uint32_t addNode(TypeId anchor);
  uint32_t find(uint32_t node);
  uint32_t memberOf(uint32_t node, NameId name);
  /// `self` is the class that τ_0_0 means within a protocol's requirements.
  uint32_t nodeOf(TypeId term, std::optional<uint32_t> self);
  uint32_t expandedNodeOf(TypeId term);
  void apply(TypeId requirement, std::optional<uint32_t> self);
  void addBound(uint32_t node, TypeId bound);
  void setConcrete(uint32_t node, TypeId type);
  void merge(uint32_t a, uint32_t b);
  void improveAnchors(uint32_t node);
  uint32_t expand(uint32_t node);

  TypeCatalog &catalog;
  Context &context;
  bool hasTrivialBound = false;
  std::deque<Node> nodes;
  absl::flat_hash_map<TypeId, std::optional<TypeId>> reduced;
  SideTable<TypeId, std::optional<TypeId>> reducedWithoutSignature;
  absl::flat_hash_map<TypeId, uint32_t> parameterNodes;
};

} // namespace witness

#endif // WITNESS_IR_TYPESYSTEM_GENERICENVIRONMENT_H
