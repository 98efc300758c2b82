// Strips a module to its interface, or to what some witnesses reach.

#include "witness/Link/Reduce.h"
#include "References.h"
#include "absl/container/flat_hash_set.h"

using namespace witness;

static Function asDeclaration(Function function) {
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
/// Marks what is reached. Each item waits for the facts that make it needed,
/// such as that a type is mentioned, and is scanned once for those it implies.
class Extractor {
public:
  explicit Extractor(const Module &module);

  std::unique_ptr<Module> run(ArrayRef<NameId> originals);

private:
  enum class Kind : uint8_t {
    Symbol,
    Declared,
    WitnessesOf,
    Configuration,
    Type,
    Method,
    Scope
  };
  /// For a configuration, the original and its parameters.
  using Fact = std::tuple<Kind, uint32_t, uint32_t>;
  static Fact fact(Kind kind, NameId name) { return {kind, name.index, 0}; }
  static Fact fact(const WitnessKey &key) {
    return {Kind::Configuration, key.original.index,
            key.configuration.parameters.index};
  }

  /// The `#Type.method` of a table entry or an instruction, without `!kind`.
  NameId methodOf(const PhraseView &phrase);
  NameId rootOf(TypeId type) const;
  SmallVector<Fact, 2> triggersOf(const Declaration &declaration);
  SmallVector<Fact, 2> triggersOf(const Symbol &symbol);
  SmallVector<Fact, 2> triggersOf(const Witness &witness);
  SmallVector<Fact, 2> triggersOf(const Table &table);

  void reach(Fact reachedFact);
  void scan(TypeId type);
  void scan(const PhraseView &phrase, Kind symbols = Kind::Symbol);
  void scan(const Declaration &declaration);
  void scan(const Symbol &symbol);
  void scan(const Witness &witness);
  void scan(const Table &table);
  bool isCalled(const Table::Entry &entry);

  const Module &module;
  Context &context;
  /// Positions among the module's items.
  absl::flat_hash_map<Fact, SmallVector<uint32_t, 1>> waiting;
  /// The entries of needed tables whose method is not known to be called.
  absl::flat_hash_map<Fact, SmallVector<NameId, 1>> implementations;
  absl::flat_hash_set<Fact> reached;
  absl::flat_hash_set<TypeId> scannedTypes;
  std::vector<Fact> pending;
};
} // namespace

NameId Extractor::methodOf(const PhraseView &phrase) {
  return phrase.member()
             ? context.getName(context[phrase.member()].rsplit('!').first)
             : NameId();
}

NameId Extractor::rootOf(TypeId type) const {
  while (type && context[type].is(TypeKind::Member))
    type = context[type][0];
  return type && context[type].is(TypeKind::Named) ? context[type].name()
                                                   : NameId();
}

SmallVector<Extractor::Fact, 2>
Extractor::triggersOf(const Declaration &declaration) {
  // The fact about no name always holds.
  if (declaration.kind == DeclarationKind::Import)
    return {fact(Kind::Declared, {})};
  if (declaration.kind == DeclarationKind::Extension)
    return {fact(Kind::Type, rootOf(context.canonical(declaration.type)))};
  if (declaration.hasMembers() ||
      declaration.kind == DeclarationKind::TypeAlias)
    return {fact(Kind::Type, declaration.name)};
  return {};
}

SmallVector<Extractor::Fact, 2> Extractor::triggersOf(const Symbol &symbol) {
  return {fact(Kind::Symbol, symbol.name), fact(Kind::Declared, symbol.name)};
}

SmallVector<Extractor::Fact, 2> Extractor::triggersOf(const Witness &witness) {
  SmallVector<Fact, 2> triggers = {
      fact(Kind::WitnessesOf, witness.original.name), fact(witness.key())};
  // Raw SIL does not yet say which witnesses its calls will use.
  if (module.stage == Stage::Raw)
    triggers.push_back(fact(Kind::Symbol, witness.original.name));
  return triggers;
}

SmallVector<Extractor::Fact, 2> Extractor::triggersOf(const Table &table) {
  PhraseView header = context.view(table.header);
  if (table.kind == TableKind::Scope && header.number())
    return {{Kind::Scope, *header.number(), 0}};
  if (table.kind == TableKind::WitnessTable)
    return {fact(Kind::Type, rootOf(header.formalType()))};
  if (size_t name = header.find(OperandKind::Literal);
      table.kind == TableKind::VTable && name < header.operands.size())
    return {fact(Kind::Type, NameId(header.operands[name]))};
  return {};
}

Extractor::Extractor(const Module &module)
    : module(module), context(module.context) {
  for (auto [position, item] : llvm::enumerate(module.items()))
    module.visit(item, [&, position = position](const auto &entity) {
      for (Fact trigger : triggersOf(entity))
        waiting[trigger].push_back(position);
    });
}

void Extractor::reach(Fact reachedFact) {
  if (reached.insert(reachedFact).second)
    pending.push_back(reachedFact);
}

void Extractor::scan(TypeId type) {
  if (!type || !scannedTypes.insert(type).second)
    return;
  TypeNode node = context[type];
  if (node.is(TypeKind::Named) || node.is(TypeKind::Member))
    reach(fact(Kind::Type, node.name()));
  // `[Float]` mentions Array.
  if (isSugar(node.kind))
    scan(context.canonical(type));
  for (TypeId child : node.children())
    scan(child);
}

void Extractor::scan(const PhraseView &phrase, Kind symbols) {
  for (auto [position, kind, operand] :
       llvm::enumerate(phrase.shape.kinds, phrase.operands)) {
    if (holdsType(kind))
      scan(TypeId(operand));
    else if (kind == OperandKind::Symbol)
      reach(fact(symbols, NameId(operand)));
    else if (kind == OperandKind::Member)
      reach(fact(Kind::Type,
                 context.getName(context[NameId(operand)].split('.').first)));
    else if (phrase.shape.refersToScope(position))
      reach({Kind::Scope, operand, 0});
  }
}

void Extractor::scan(const Declaration &declaration) {
  for (TypeId type : {declaration.type, declaration.parameters,
                      declaration.inherited, declaration.requirements})
    scan(type);
  for (const Declaration &member : declaration.members)
    scan(member);
}

void Extractor::scan(const Symbol &symbol) {
  scan(symbol.type);
  if (!symbol.body || !reached.contains(fact(Kind::Symbol, symbol.name)))
    return;
  for (const Value &value : symbol.body->values)
    scan(value.type);
  forEachPhrase(context, symbol, [&](const PhraseView &phrase, Opcode opcode) {
    scan(phrase);
    if (NameId method = methodOf(phrase))
      reach(fact(Kind::Method, method));
    if (opcode == Opcode::DifferentiabilityWitnessFunction)
      reach(fact(referencedWitness(context, phrase).first));
  });
}

void Extractor::scan(const Witness &witness) {
  scan(witness.configuration.signature);
  for (const FunctionRef &function :
       {witness.original, witness.jvp, witness.vjp}) {
    scan(function.type);
    reach(fact(Kind::Symbol, function.name));
  }
}

bool Extractor::isCalled(const Table::Entry &entry) {
  NameId method = methodOf(context.view(entry.phrase));
  return !method || reached.contains(fact(Kind::Method, method));
}

void Extractor::scan(const Table &table) {
  // A scope may be that of a function which was inlined.
  scan(context.view(table.header), Kind::Declared);
  for (const Table::Entry &entry : table.entries) {
    PhraseView phrase = context.view(entry.phrase);
    if (isCalled(entry))
      scan(phrase);
    else
      implementations[fact(Kind::Method, methodOf(phrase))].push_back(
          phrase.symbol());
  }
}

std::unique_ptr<Module> Extractor::run(ArrayRef<NameId> originals) {
  reach(fact(Kind::Declared, {}));
  for (NameId original : originals)
    reach(fact(Kind::WitnessesOf, original));
  std::vector<bool> isNeeded(module.items().size());
  while (!pending.empty()) {
    Fact next = pending.back();
    pending.pop_back();
    for (NameId symbol : std::exchange(implementations[next], {}))
      reach(fact(Kind::Symbol, symbol));
    for (uint32_t position : waiting[next]) {
      isNeeded[position] = true;
      module.visit(module.items()[position],
                   [&](const auto &entity) { scan(entity); });
    }
  }

  std::unique_ptr<Module> result = makeEmptyLike(module);
  auto add = llvm::makeVisitor(
      [&](const Function &function) {
        result->add(reached.contains(fact(Kind::Symbol, function.name))
                        ? function
                        : asDeclaration(function));
      },
      [&](const Table &table) {
        SmallVector<Table::Entry> entries(llvm::make_filter_range(
            table.entries,
            [&](const Table::Entry &entry) { return isCalled(entry); }));
        Table kept = table;
        kept.entries = context.copy<Table::Entry>(entries);
        result->add(kept);
      },
      [&](const auto &entity) { result->add(entity); });
  for (auto [position, item] : llvm::enumerate(module.items()))
    if (isNeeded[position])
      module.visit(item, add);
  return result;
}

std::unique_ptr<Module> witness::extract(const Module &module,
                                         ArrayRef<NameId> originals) {
  return Extractor(module).run(originals);
}
