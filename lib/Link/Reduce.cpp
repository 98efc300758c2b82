// Strips a module to its interface, or to what some functions reach.

#include "witness/Link/Reduce.h"
#include "absl/container/flat_hash_set.h"
#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "witness/Link/Dependencies.h"
#include "witness/Link/References.h"
#include "witness/Text/MemberText.h"
#include "llvm/ADT/DenseSet.h"

using namespace witness;

Function witness::asDeclaration(Function function) {
  function.body = nullptr;
  function.effects = {};
  if (function.linkage == Linkage::Package)
    function.linkage = Linkage::PackageExternal;
  else if (function.linkage == Linkage::Public ||
           function.linkage == Linkage::PublicExternal)
    function.linkage = Linkage::Default;
  else if (function.linkage != Linkage::Default &&
           !isExternal(function.linkage))
    function.linkage = Linkage::HiddenExternal;
  return function;
}

static std::unique_ptr<Module> makeEmptyLike(const Module &module) {
  auto result = std::make_unique<Module>(module.context);
  result->stage = module.stage;
  // Without its definitions, a module no longer shows its name.
  result->name = module.name ? module.name : inferSwiftModule(module);
  return result;
}

static bool isOwnInterface(const Context &context, const Table &table) {
  return table.kind != TableKind::Scope &&
         table.kind != TableKind::CoverageMap &&
         table.kind != TableKind::Property &&
         !isExternal(linkageOf(context, table));
}

std::unique_ptr<Module> witness::stripBodies(const Module &module) {
  Context &context = module.context;
  absl::flat_hash_set<NameId> named;
  for (const Witness &witness : module.witnesses())
    named.insert({witness.original.name, witness.jvp.name, witness.vjp.name});
  for (const Table &table : module.tables())
    if (isOwnInterface(context, table))
      for (const Table::Entry &entry : table.entries)
        named.insert(context.view(entry.phrase).symbol());

  std::unique_ptr<Module> result = makeEmptyLike(module);
  auto add = llvm::makeVisitor(
      [&](const Declaration &declaration) {
        if (!isLinearMapType(context, declaration))
          result->add(declaration);
      },
      [&](Global global) {
        global.body = nullptr;
        if (isExported(resolveDefault(global.linkage, true)))
          result->add(global);
      },
      [&](const Function &function) {
        if (named.contains(function.name) ||
            isExported(function.effectiveLinkage()))
          result->add(asDeclaration(function));
      },
      [&](const Witness &witness) { result->add(witness); },
      [&](const Table &table) {
        if (isOwnInterface(context, table))
          result->add(table);
      });
  for (Item item : module.items())
    module.visit(item, add);
  return result;
}

std::unique_ptr<Module> witness::isolate(Context &context,
                                         ArrayRef<Found<Witness>> witnesses) {
  auto result = std::make_unique<Module>(context);
  for (StringRef name : {"Builtin", "Swift", "_Differentiation"})
    result->add(Declaration{.kind = DeclarationKind::Import,
                            .text = context.getName("import " + name.str()),
                            .name = context.getName(name)});
  for (const Found<Witness> &found : witnesses) {
    result->stage = std::max(result->stage, found.provider->stage());
    result->add(*found);
  }
  for (const Found<Witness> &found : witnesses)
    for (NameId symbol :
         {found->original.name, found->jvp.name, found->vjp.name})
      if (symbol && !result->findFunction(symbol))
        if (std::optional<Function> function =
                found.provider->findFunction(symbol))
          result->add(asDeclaration(*function));
  return result;
}

namespace {
/// Marks the items that some functions reach.
class Extractor {
public:
  explicit Extractor(const Module &module)
      : module(module), context(module.context), dependencies(module),
        kept(module.items().size()) {}

  std::unique_ptr<Module> run(ArrayRef<NameId> symbols);

private:
  enum class Kept : uint8_t { No, Declared, Waiting, Whole };

  /// The `#Type.method` of a table entry or an instruction, without `!kind`.
  StringRef methodOf(const PhraseView &phrase) const {
    return phrase.member() ? context[phrase.member()].split('!').first : "";
  }
  const Table *asToolchainTable(uint32_t position) const;
  bool isCalled(const Table &table) const;
  void keep(uint32_t position);
  void keepAllThatIsNeeded();

  const Module &module;
  Context &context;
  Dependencies dependencies;
  std::vector<Kept> kept;
  std::vector<uint32_t> pending, waiting;
  llvm::DenseSet<StringRef> calledMethods;
};
} // namespace

/// Null unless the item is a copy of a table that every reader has anyway.
const Table *Extractor::asToolchainTable(uint32_t position) const {
  Item item = module.items()[position];
  if (item.kind != ItemKind::Table)
    return nullptr;
  const Table &table = module[TableId(item.index)];
  if (table.kind != TableKind::WitnessTable ||
      !isExternal(linkageOf(context, table)))
    return nullptr;
  NameId owner = ConformanceHeader::decode(context, table).module;
  return owner && isToolchainModule(context[owner]) ? &table : nullptr;
}

bool Extractor::isCalled(const Table &table) const {
  return llvm::any_of(table.entries, [&](const Table::Entry &entry) {
    return calledMethods.contains(methodOf(context.view(entry.phrase)));
  });
}

void Extractor::keep(uint32_t position) {
  if (kept[position] >= Kept::Waiting)
    return;
  bool waits = asToolchainTable(position);
  kept[position] = waits ? Kept::Waiting : Kept::Whole;
  (waits ? waiting : pending).push_back(position);
}

void Extractor::keepAllThatIsNeeded() {
  while (!pending.empty()) {
    uint32_t position = pending.back();
    pending.pop_back();
    bool isWhole = kept[position] == Kept::Whole;
    for (auto [other, need] : dependencies.of(position, isWhole)) {
      if (need != Need::Declaration) {
        keep(other);
      } else if (kept[other] == Kept::No) {
        kept[other] = Kept::Declared;
        pending.push_back(other);
      }
    }
    if (Item item = module.items()[position];
        isWhole && item.kind == ItemKind::Function)
      forEachPhrase(context, module[FunctionId(item.index)],
                    [&](const PhraseView &phrase, Opcode) {
                      if (phrase.member())
                        calledMethods.insert(methodOf(phrase));
                    });
  }
}

std::unique_ptr<Module> Extractor::run(ArrayRef<NameId> symbols) {
  absl::flat_hash_set<NameId> wanted(symbols.begin(), symbols.end());
  for (auto [position, item] : llvm::enumerate(module.items())) {
    bool isRoot = false;
    module.visit(item, llvm::makeVisitor(
                           [&](const Declaration &declaration) {
                             isRoot =
                                 declaration.kind == DeclarationKind::Import ||
                                 isOperatorDeclaration(context, declaration);
                           },
                           [&](const Symbol &symbol) {
                             isRoot = wanted.contains(symbol.name);
                           },
                           [&](const Witness &witness) {
                             isRoot = wanted.contains(witness.original.name);
                           },
                           [](const Table &) {}));
    if (isRoot)
      keep(position);
  }
  while (!pending.empty()) {
    keepAllThatIsNeeded();
    llvm::erase_if(waiting, [&](uint32_t position) {
      if (!isCalled(*asToolchainTable(position)))
        return false;
      kept[position] = Kept::Whole;
      pending.push_back(position);
      return true;
    });
  }

  std::unique_ptr<Module> result = makeEmptyLike(module);
  for (auto [item, state] : llvm::zip(module.items(), kept))
    if (state == Kept::Whole)
      module.visit(item, [&](const auto &entity) { result->add(entity); });
    else if (state == Kept::Declared && item.kind == ItemKind::Function)
      result->add(asDeclaration(module[FunctionId(item.index)]));
  return result;
}

std::unique_ptr<Module> witness::extract(const Module &module,
                                         ArrayRef<NameId> symbols) {
  return Extractor(module).run(symbols);
}
