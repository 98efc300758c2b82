// The enums of a generic method's pullback are printed with only the innermost
// generic parameters, as `enum E<τ_1_0>`, but used as `E<τ_0_0, τ_1_0>`. They
// get all of them, by names that fit any depth.

#include "Rewrites.h"
#include "witness/IR/Signature.h"
#include "witness/IR/TypePrinter.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>

using namespace witness;

namespace {
/// What the mentions of a type show of its parameters.
struct Shown {
  size_t total() const {
    return std::reduce(counts.begin(), counts.end(), size_t(0));
  }

  /// For each depth, how many there are at least.
  SmallVector<uint32_t> counts;
  size_t numArguments = 0;
};
} // namespace

static void noteParameters(const Context &context, TypeId type, Shown &shown) {
  if (!type || !context[type].has(HasParameter))
    return;
  TypeNode node = context[type];
  if (node.is(TypeKind::Parameter)) {
    auto [depth, index] = node.parameter();
    shown.counts.resize(std::max<size_t>(shown.counts.size(), depth + 1), 1);
    shown.counts[depth] = std::max(shown.counts[depth], index + 1);
  }
  for (TypeId child : node.children())
    noteParameters(context, child, shown);
}

static NameId nameOf(Context &context, GenericParameter parameter) {
  return context.getName("T_" + llvm::utostr(parameter.depth) + "_" +
                         llvm::utostr(parameter.index));
}

static void nameParametersIn(Context &context, Declaration &declaration) {
  TypeRewriter rename(context, [&](TypeId type) {
    return context[type].is(TypeKind::Parameter)
               ? context.getNamed(nameOf(context, context[type].parameter()))
               : type;
  });
  for (TypeId *type : {&declaration.type, &declaration.parameters,
                       &declaration.inherited, &declaration.requirements})
    *type = rename(*type);
  declaration.text = context.getName(
      llvm::join(llvm::split(context[declaration.text], "τ_"), "T_"));
  llvm::MutableArrayRef<Declaration> members =
      context.copy(declaration.members);
  for (Declaration &member : members)
    nameParametersIn(context, member);
  declaration.members = members;
}

static void declareParameters(Context &context, Declaration &declaration,
                              Shown shown) {
  noteParameters(context, declaration.parameters, shown);
  noteParameters(context, declaration.requirements, shown);
  for (const Declaration &member : declaration.members)
    noteParameters(context, member.type, shown);
  constexpr size_t maxParameters = 1024;
  SmallVector<TypeId> parameters;
  size_t numShown = shown.total();
  // Another declaration of that name may have no parameters.
  if (!declaration.parameters || !numShown ||
      numShown > (shown.numArguments ? shown.numArguments : maxParameters))
    return;
  // No text names the rest, so their depth does not matter.
  shown.counts.front() += std::max(shown.numArguments, numShown) - numShown;
  for (auto [depth, count] : llvm::enumerate(shown.counts))
    for (uint32_t index = 0; index < count; ++index)
      parameters.push_back(context.getParameter({uint32_t(depth), index}));

  std::string written = "<" + spell(context, declaration.parameters) + ">";
  StringRef text = context[declaration.text];
  size_t start = text.find(written);
  if (start == StringRef::npos)
    return;
  declaration.parameters = context.getList(parameters);
  replaceText(context, declaration, text.substr(start, written.size()),
              "<" + spell(context, declaration.parameters) + ">");
  nameParametersIn(context, declaration);
}

void witness::declareAllGenericParameters(ModuleDraft &draft) {
  Context &context = draft.context;
  absl::flat_hash_map<NameId, Shown> nested;
  for (const Declaration &declaration : draft.all<Declaration>()) {
    Shown own;
    noteParameters(context, declaration.parameters, own);
    if (declaration.name && own.counts.size() > 1)
      nested[declaration.name] = {};
  }
  if (nested.empty())
    return;

  TypeRewriter noteUses(context, [&](TypeId type) {
    TypeNode node = context[type];
    auto entry =
        node.is(TypeKind::Named) ? nested.find(node.name()) : nested.end();
    if (entry == nested.end())
      return type;
    entry->second.numArguments = node.numChildren;
    // The pullback itself passes its own parameters on.
    Shown own;
    noteParameters(context, type, own);
    if (own.total() == node.numChildren && own.counts.size() > 1 &&
        own.counts > entry->second.counts)
      entry->second.counts = own.counts;
    return type;
  });
  draft.editTypes([&](TypeId type, auto...) { return noteUses(type); });
  for (const Declaration &declaration : draft.all<Declaration>())
    for (const Declaration &member : declaration.members)
      noteUses(member.type);
  for (Declaration &declaration : draft.all<Declaration>())
    if (auto entry = nested.find(declaration.name); entry != nested.end())
      declareParameters(context, declaration, entry->second);
}
