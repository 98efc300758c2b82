// Splits a nominal type into its declaration and its generic arguments.

#ifndef WITNESS_LIB_IR_DECLAREDTYPE_H
#define WITNESS_LIB_IR_DECLAREDTYPE_H

#include "witness/IR/Context.h"

namespace witness {

/// Gives `A.B` for `A<X>.B<Y>`, and appends `X` and `Y` to `arguments`. Gives
/// none if the type is not nominal.
inline TypeId declaredTypeOf(Context &context, TypeId type,
                             SmallVectorImpl<TypeId> &arguments) {
  TypeNode node = context[type];
  if (node.is(TypeKind::Named)) {
    llvm::append_range(arguments, node.children());
    return node.numChildren ? context.getNamed(node.name()) : type;
  }
  if (!node.is(TypeKind::Member))
    return {};
  TypeId base = declaredTypeOf(context, node[0], arguments);
  llvm::append_range(arguments, node.children().drop_front());
  return base ? context.getMember(base, node.name()) : TypeId();
}

} // namespace witness

#endif // WITNESS_LIB_IR_DECLAREDTYPE_H
