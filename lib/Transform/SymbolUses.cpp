// Which items of a module refer to each function.

#include "witness/Transform/SymbolUses.h"

using namespace witness;

namespace {
/// Gives `visit` every name in an item that may be a function's.
struct NameWalker {
  void walk(const PhraseView &phrase,
            OperandKind wanted = OperandKind::Symbol) {
    for (auto [kind, operand] : llvm::zip(phrase.shape.kinds, phrase.operands))
      if (kind == wanted)
        visit(NameId(operand));
  }

  void operator()(const Declaration &) {}
  void operator()(const Symbol &symbol) {
    // As in `[dynamic_replacement_for "name"]`.
    walk(context.view(symbol.attributes), OperandKind::String);
    walk(context.view(symbol.attributes));
    if (symbol.body)
      for (const Instruction &instruction : symbol.body->instructions)
        walk(context.view(*symbol.body, instruction));
  }
  void operator()(const Witness &witness) {
    for (const FunctionRef &part : {witness.original, witness.jvp, witness.vjp})
      if (part)
        visit(part.name);
  }
  void operator()(const Table &table) {
    if (table.kind != TableKind::Scope)
      walk(context.view(table.header));
    for (const Table::Entry &entry : table.entries)
      walk(context.view(entry.phrase));
  }

  const Context &context;
  function_ref<void(NameId)> visit;
};
} // namespace

SymbolUses::SymbolUses(const Module &module)
    : users(module.functions().size()), used(module.functions().size()) {
  for (Item item : module.items()) {
    auto add = [&](NameId name) {
      FunctionId function = module.findFunction(name);
      if (!function)
        return;
      SmallVectorImpl<Item> &known = users[function.index];
      if (!known.empty() && known.back() == item)
        return;
      known.push_back(item);
      if (item.kind == ItemKind::Function)
        used[item.index].push_back(function);
    };
    module.visit(item, NameWalker{module.context, add});
  }
}

/// Whether something outside the module may need this very definition.
static bool isKeptForOthers(const Context &context, const Function &function) {
  Linkage linkage = function.effectiveLinkage();
  return context[function.attributes.shape].flags.has(
             Flag::Used, Flag::DynamicReplacement) ||
         !(isExternal(linkage) || linkage == Linkage::Private ||
           linkage == Linkage::Shared || !function.body);
}

size_t witness::removeDeadFunctions(Module &module) {
  SymbolUses uses(module);
  SmallVector<FunctionId> work;
  for (auto [index, function] : llvm::enumerate(module.functions()))
    if (isKeptForOthers(module.context, function) ||
        llvm::any_of(uses.usersOf(FunctionId(index)),
                     [](Item user) { return user.kind != ItemKind::Function; }))
      work.emplace_back(index);

  std::vector<bool> isLive(module.functions().size());
  while (!work.empty())
    if (FunctionId next = work.pop_back_val(); !isLive[next.index]) {
      isLive[next.index] = true;
      llvm::append_range(work, uses.usedBy(next));
    }
  SmallVector<FunctionId> dead;
  for (uint32_t index = 0; index < isLive.size(); ++index)
    if (!isLive[index])
      dead.emplace_back(index);
  module.remove(dead);
  return dead.size();
}
