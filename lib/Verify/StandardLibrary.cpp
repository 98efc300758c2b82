// The tables of the standard library's types and protocols.

#include "StandardLibrary.h"

using namespace witness;

static constexpr StandardType standardTypes[] = {
#define TYPE(name, module, kind, parameters, tangent, layout, storage)         \
  {name,                                                                       \
   module,                                                                     \
   DeclarationKind::kind,                                                      \
   parameters,                                                                 \
   TangentRule::tangent,                                                       \
   LayoutRule::layout,                                                         \
   storage},
#include "StandardTypes.def"
};

static constexpr StandardProtocol standardProtocols[] = {
#define PROTOCOL(...) {__VA_ARGS__},
#include "StandardProtocols.def"
};

template <typename Row>
static const Row *findByName(ArrayRef<Row> table, StringRef name) {
  const Row *found =
      llvm::find_if(table, [&](const Row &row) { return row.name == name; });
  return found == table.end() ? nullptr : found;
}

const StandardType *witness::findStandardType(StringRef name) {
  return findByName(ArrayRef(standardTypes), name);
}

const StandardProtocol *witness::findStandardProtocol(StringRef name) {
  return findByName(ArrayRef(standardProtocols), name);
}
