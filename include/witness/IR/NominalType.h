// Splits a nominal type into its qualified name and its generic arguments.

#ifndef WITNESS_IR_NOMINALTYPE_H
#define WITNESS_IR_NOMINALTYPE_H

#include "witness/IR/Context.h"

namespace witness {

/// The `X` of `Builtin.X`, or an empty string.
inline StringRef builtinNameOf(const Context &context, TypeId type) {
  TypeNode node = context[type];
  bool isBuiltin =
      node.is(TypeKind::Member) && context[node[0]].isNamed(names::builtin);
  return isBuiltin ? context[node.name()] : StringRef();
}

inline TypeId builtinType(Context &context, StringRef name) {
  return context.getMember(context.getNamed(names::builtin),
                           context.getName(name));
}

/// Gives `A.B` for `A<X>.B<Y>`, and none if the type is not nominal.
inline TypeId pathOf(Context &context, TypeId type) {
  TypeNode node = context[type];
  if (node.is(TypeKind::Named))
    return node.numChildren ? context.getNamed(node.name()) : type;
  if (!node.is(TypeKind::Member))
    return {};
  TypeId parent = pathOf(context, node[0]);
  if (parent == node[0] && node.numChildren == 1)
    return type;
  return parent ? context.getMember(parent, node.name()) : TypeId();
}

/// Gives `X` and `Y` for `A<X>.B<Y>`.
inline SmallVector<TypeId, 4> genericArgumentsOf(const Context &context,
                                                 TypeId type) {
  SmallVector<TypeId, 4> arguments;
  TypeNode node = context[type];
  for (; node.is(TypeKind::Member); node = context[node[0]])
    llvm::append_range(arguments, llvm::reverse(node.children().drop_front()));
  llvm::append_range(arguments, llvm::reverse(node.children()));
  std::reverse(arguments.begin(), arguments.end());
  return arguments;
}

} // namespace witness

#endif // WITNESS_IR_NOMINALTYPE_H
