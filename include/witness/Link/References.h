// Walks over what bodies and tables refer to.

#ifndef WITNESS_LINK_REFERENCES_H
#define WITNESS_LINK_REFERENCES_H

#include "witness/IR/Module.h"

namespace witness {

/// Visits the instructions of a function or a global, if it has any.
template <typename Visitor>
void forEachPhrase(const Context &context, const Symbol &symbol,
                   Visitor visit) {
  if (symbol.body)
    for (const Instruction &instruction : symbol.body->instructions)
      visit(context.view(*symbol.body, instruction), instruction.opcode);
}

/// The key that a `differentiability_witness_function` asks for, and the type
/// that it gives the original.
inline std::pair<WitnessKey, TypeId>
referencedWitness(Context &context, const PhraseView &phrase) {
  return {{phrase.symbol(), configurationOf(context, phrase)},
          phrase.annotationOf(phrase.find(OperandKind::Symbol))};
}

/// The linkage that a table's header starts with.
inline Linkage linkageOf(const Context &context, const Table &table) {
  return parseLinkage(context.view(table.header).keyword())
      .value_or(Linkage::Default);
}

/// Whether other modules can link against a definition.
inline bool isExported(Linkage linkage) {
  return linkage == Linkage::Public || linkage == Linkage::Package;
}

inline bool declaresType(const Declaration &declaration) {
  return declaration.name && declaration.kind != DeclarationKind::Extension &&
         (declaration.hasMembers() ||
          declaration.kind == DeclarationKind::TypeAlias);
}

/// swiftc declares types such as `_AD__$s…F_bb0__Pred__src_0_wrt_0` for the
/// values that a pullback captures. Empty for the name of any other type.
inline StringRef originalOfLinearMapType(StringRef name) {
  return name.consume_front("_AD__") ? name.rsplit("_bb").first : StringRef();
}

inline bool isLinearMapType(const Context &context,
                            const Declaration &declaration) {
  return declaration.name &&
         !originalOfLinearMapType(context[declaration.name]).empty();
}

} // namespace witness

#endif // WITNESS_LINK_REFERENCES_H
