// Resolves functions and globals by name, and copies what is kept into one
// module.

#include "LinkState.h"
#include "witness/Link/Describe.h"
#include "witness/Link/Names.h"
#include "witness/Link/References.h"

using namespace witness;

Strength witness::strengthOf(Linkage linkage, bool hasBody) {
  if (!hasBody)
    return Strength::Declaration;
  if (isExternal(linkage))
    return Strength::Copy;
  return llvm::is_contained(
             {Linkage::Shared, Linkage::NonAbi, Linkage::PackageNonAbi},
             linkage)
             ? Strength::Shared
             : Strength::Definition;
}

NameId LinkState::makeUniqueName(NameId name) {
  StringRef stem = context[name];
  StringRef quote = stem.consume_back("\"") ? "\"" : "";
  while (true) {
    NameId fresh = context.getName(
        (stem + "." + llvm::Twine(++suffixes[name]) + quote).str());
    if (suffixes.try_emplace(fresh).second)
      return fresh;
  }
}

static auto symbolsOf(const Module &module) {
  auto asSymbol = [](const Symbol &symbol) -> const Symbol & { return symbol; };
  return llvm::concat<const Symbol>(
      llvm::map_range(module.globals(), asSymbol),
      llvm::map_range(module.functions(), asSymbol));
}

static void renamePrivateSymbols(LinkState &state) {
  auto isPrivate = [](const Symbol &symbol) {
    return visibilityOf(symbol.linkage) == Visibility::File;
  };
  absl::flat_hash_set<NameId> taken;
  for (LinkInput &input : state.inputs) {
    for (const Symbol &symbol : symbolsOf(input.module)) {
      state.suffixes.try_emplace(symbol.name);
      if (!isPrivate(symbol))
        taken.insert(symbol.name);
    }
  }
  for (LinkInput &input : state.inputs)
    for (const Symbol &symbol : symbolsOf(input.module))
      if (isPrivate(symbol) && !taken.insert(symbol.name).second)
        input.newNames[symbol.name] = state.makeUniqueName(symbol.name);
}

static Strength strengthOf(const Function &function) {
  return strengthOf(function.linkage, function.body);
}

/// The text is the same for a public global without an initializer as for the
/// declaration of one.
static Strength strengthOf(const Global &global) {
  return strengthOf(global.linkage,
                    global.body || global.linkage != Linkage::Default);
}

template <typename T>
static void resolveSymbols(LinkState &state, ItemKind kind,
                           ArrayRef<T> (Module::*store)() const) {
  absl::flat_hash_map<NameId, std::pair<LinkInput *, const T *>> chosen;
  for (LinkInput &input : state.inputs) {
    for (const T &symbol : (input.module.*store)()) {
      std::pair loser(&input, &symbol);
      auto [entry, isNew] =
          chosen.try_emplace(input.renamed(symbol.name), loser);
      if (isNew)
        continue;
      auto [firstInput, first] = entry->second;
      if (strengthOf(symbol) < strengthOf(*first))
        std::swap(loser, entry->second);
      else if (strengthOf(symbol) == Strength::Definition &&
               !state.reportedSymbols.contains(symbol.name) &&
               !state.diagnostics.isFull())
        state.diagnostics
            .report(Diag::ConflictingSymbol, symbol.location,
                    demangledName(state.context[symbol.name]),
                    describe(firstInput->provider), describe(input.provider))
            .note(first->location, "the other definition is here");
      loser.first->drop(kind,
                        loser.second - (loser.first->module.*store)().data());
    }
  }
}

static Stage resolveStage(LinkState &state) {
  const LinkInput *earliest = nullptr;
  for (const LinkInput &input : state.inputs) {
    Stage stage = input.module.stage;
    if (stage == Stage::Unspecified)
      continue;
    // Lowering changes the types of functions.
    if (earliest &&
        (stage == Stage::Lowered) != (earliest->module.stage == Stage::Lowered))
      state.diagnostics.report(
          Diag::StageMismatch,
          state.context.sources.addBinary(input.provider.file), spell(stage),
          spell(earliest->module.stage), earliest->provider.file);
    else if (!earliest || stage < earliest->module.stage)
      earliest = &input;
  }
  return earliest ? earliest->module.stage : Stage::Unspecified;
}

namespace {
/// Adds the items of one input to the result, with its symbols renamed and its
/// debug scopes numbered after those of earlier inputs.
class Copier {
public:
  Copier(LinkState &state, const LinkInput &input, uint32_t firstScope,
         Module &result)
      : state(state), context(state.context), input(input),
        firstScope(firstScope), result(result) {}

  void add(const Declaration &declaration) {
    if (declaration.kind != DeclarationKind::Import)
      result.add(declaration);
  }
  void add(const Function &function) { result.add(rewriteSymbol(function)); }
  void add(const Global &global) { result.add(rewriteSymbol(global)); }
  void add(Witness witness);
  void add(Table table);

  uint32_t numScopes = 0;

private:
  template <typename T>
  T rewriteSymbol(T symbol) {
    symbol.name = input.renamed(symbol.name);
    symbol.attributes = rewrite(symbol.attributes);
    if (symbol.body &&
        (firstScope || !input.newNames.empty() || !input.newOriginals.empty()))
      symbol.body = rewrite(*symbol.body);
    return symbol;
  }
  const Body *rewrite(Body body);
  Phrase rewrite(Phrase phrase, bool isScope = false);
  void rewriteOperands(const PhraseView &phrase, uint32_t *operands) const;
  NameId originalOf(const WitnessKey &key, TypeId type);

  LinkState &state;
  Context &context;
  const LinkInput &input;
  uint32_t firstScope;
  Module &result;
};
} // namespace

void Copier::rewriteOperands(const PhraseView &phrase,
                             uint32_t *operands) const {
  for (auto [position, operand] : llvm::enumerate(phrase.operands))
    if (phrase.isKind(position, OperandKind::Symbol))
      operands[position] = input.renamed(NameId(operand)).index;
    else if (operand && phrase.shape.refersToScope(position))
      operands[position] += firstScope;
}

Phrase Copier::rewrite(Phrase phrase, bool isScope) {
  PhraseView view = context.view(phrase);
  SmallVector<uint32_t> operands(view.operands);
  rewriteOperands(view, operands.data());
  if (isScope && view.isKind(0, OperandKind::Number)) {
    numScopes = std::max(numScopes, operands[0]);
    operands[0] += firstScope;
  }
  if (!view.operands.equals(operands))
    phrase.operands = context.copy<uint32_t>(operands).data();
  return phrase;
}

NameId Copier::originalOf(const WitnessKey &key, TypeId type) {
  auto found = input.newOriginals.empty()
                   ? input.newOriginals.end()
                   : input.newOriginals.find(state.minimalKey(key, type));
  return found == input.newOriginals.end() ? input.renamed(key.original)
                                           : found->second;
}

const Body *Copier::rewrite(Body body) {
  SmallVector<uint32_t, 0> operands(body.operands);
  for (const Instruction &instruction : body.instructions) {
    PhraseView phrase = context.view(body, instruction);
    uint32_t *own = operands.data() + instruction.firstOperand;
    rewriteOperands(phrase, own);
    if (instruction.opcode == Opcode::DifferentiabilityWitnessFunction) {
      auto [key, type] = referencedWitness(context, phrase);
      own[phrase.find(OperandKind::Symbol)] = originalOf(key, type).index;
    }
  }
  body.operands = context.copy<uint32_t>(operands);
  return context.copy<Body>(body).data();
}

void Copier::add(Witness witness) {
  witness.original.name = originalOf(witness.key(), witness.original.type);
  for (DerivativeKind kind : derivativeKinds)
    witness.derivative(kind).name =
        input.renamed(witness.derivative(kind).name);
  result.add(witness);
}

void Copier::add(Table table) {
  table.header = rewrite(table.header, table.kind == TableKind::Scope);
  SmallVector<Table::Entry> entries(table.entries);
  for (Table::Entry &entry : entries)
    entry.phrase = rewrite(entry.phrase);
  table.entries = context.copy<Table::Entry>(entries);
  result.add(table);
}

static void copyInputs(LinkState &state, Module &result) {
  absl::flat_hash_set<NameId> imports;
  for (const LinkInput &input : state.inputs)
    for (const Declaration &declaration : input.module.declarations())
      if (declaration.kind == DeclarationKind::Import &&
          imports.insert(declaration.text).second)
        result.add(declaration);

  uint32_t firstScope = 0;
  for (const LinkInput &input : state.inputs) {
    Copier copier(state, input, firstScope, result);
    for (Item item : input.module.items())
      if (input.isKept(item))
        input.module.visit(item,
                           [&](const auto &entity) { copier.add(entity); });
    firstScope += copier.numScopes;
  }

  for (auto [name, original] : state.copiedOriginals) {
    if (FunctionId id = result.findFunction(original)) {
      Function copy = result[id];
      copy.name = name;
      copy.linkage = copy.body ? Linkage::Private : Linkage::HiddenExternal;
      result.add(copy);
    }
  }
}

LinkedModule witness::link(ArrayRef<Provider *> inputs, SearchPath &path,
                           Diagnostics &diagnostics,
                           const LinkOptions &options) {
  LinkState state{path.context, path, diagnostics, options};
  for (Provider *provider : inputs)
    state.inputs.push_back({*provider, provider->module()});

  auto result = std::make_unique<Module>(path.context);
  result->stage = resolveStage(state);
  if (!inputs.empty() && llvm::all_equal(llvm::map_range(
                             inputs, std::mem_fn(&Provider::swiftModule))))
    result->name = inputs.front()->swiftModule();

  renamePrivateSymbols(state);
  std::vector<Dependency> dependencies = resolveWitnesses(state);
  resolveSymbols(state, ItemKind::Function, &Module::functions);
  resolveSymbols(state, ItemKind::Global, &Module::globals);
  resolveDeclarations(state);
  resolveTables(state);
  copyInputs(state, *result);
  return {std::move(result), std::move(dependencies)};
}
