// The tables of the standard library's types and protocols.

#include "witness/IR/TypeSystem/StandardLibrary.h"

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

static constexpr StandardDeclaration standardDeclarations[] = {
#define DECLARATION(name, kind, ...) {name, DeclarationKind::kind, __VA_ARGS__},
#include "StandardDeclarations.def"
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

const StandardDeclaration *witness::findStandardDeclaration(StringRef name) {
  const StandardDeclaration *found = llvm::partition_point(
      standardDeclarations,
      [&](const StandardDeclaration &row) { return row.name < name; });
  return found != std::end(standardDeclarations) && found->name == name
             ? found
             : nullptr;
}

bool witness::isToolchainModule(StringRef name) {
  static constexpr StringRef modules[] = {"Builtin",
                                          "Swift",
                                          "SwiftShims",
                                          "_Concurrency",
                                          "_Differentiation",
                                          "Foundation",
                                          "FoundationEssentials",
                                          "Dispatch",
                                          "Synchronization",
                                          "Darwin",
                                          "Glibc",
                                          "Musl",
                                          "Android",
                                          "WASILibc",
                                          "ucrt",
                                          "CRT"};
  return llvm::is_contained(modules, name);
}
