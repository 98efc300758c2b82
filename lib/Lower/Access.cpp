// Finds the access level that a function is declared with.

#include "Boundary.h"
#include "witness/Text/MemberText.h"

using namespace witness;
using namespace witness::lower;

static bool declares(const MemberText &text, const ExportedFunction &function) {
  return !text.keyword.empty() && text.name == function.baseName &&
         (text.has("static") || text.keyword == "init") == function.isStatic &&
         llvm::equal(
             llvm::map_range(text.parameters,
                             std::mem_fn(&MemberText::Parameter::label)),
             function.labels);
}

/// `container` is null at the top level.
static StringRef accessOf(const Context &context, const Declaration *container,
                          const Declaration &member) {
  MemberText text(context, member);
  if (text.has("public") || text.has("package"))
    return text.has("public") ? "public " : "package ";
  if (text.has("@usableFromInline") || text.has("@inlinable")) {
    bool inherits = container && !text.has("internal") &&
                    container->kind == DeclarationKind::Extension &&
                    container->has(IsExported);
    if (!inherits)
      return "@usableFromInline ";
  }
  if (!container || !isExportedIn(context, container, member))
    return "";
  return hasModifier(context, *container, "package") ? "package " : "public ";
}

StringRef lower::findDeclaredAccess(ModuleLowering &lowering,
                                    const ExportedFunction &function,
                                    Linkage linkage) {
  const Context &context = lowering.context;
  SmallVector<StringRef, 2> overloads;
  auto search = [&](const Declaration *container,
                    ArrayRef<Declaration> members) {
    for (const Declaration &member : members)
      if (declares(MemberText(context, member), function))
        overloads.push_back(accessOf(context, container, member));
  };
  if (!function.owner) {
    search(nullptr, lowering.module.declarations());
  } else if (const Nominal *owner =
                 lowering.specializer.rules.types.catalog.find(
                     function.owner)) {
    if (owner->declaration)
      search(owner->declaration, owner->declaration->members);
    for (const Declaration *extension : owner->extensions)
      search(extension, extension->members);
  }

  // Of overloads that differ only by their types, take one that fits.
  StringRef implied = linkage == Linkage::Public    ? "public "
                      : linkage == Linkage::Package ? "package "
                                                    : "";
  if (overloads.empty() || llvm::is_contained(overloads, implied))
    return implied;
  return *llvm::max_element(overloads, [](StringRef left, StringRef right) {
    return left.empty() && !right.empty();
  });
}
