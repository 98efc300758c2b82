// The roots of `lowerToLLVM`: tables, linkage, and the line between Swift's
// symbols and lowered ones.

#include "ModuleLowering.h"
#include "witness/Link/Symbols.h"
#include "witness/Support/Status.h"

using namespace witness;
using namespace witness::lower;

namespace {
class TableLowering final : public ModuleLowering {
public:
  TableLowering(const Module &module, Diagnostics &diagnostics,
                const LowerOptions &options)
      : ModuleLowering(module, diagnostics, options),
        rootsInOrder(options.roots),
        roots(options.roots.begin(), options.roots.end()) {
    for (const Module *imported : options.imports)
      path.add(*imported);
  }

  std::optional<std::string> run();

private:
  /// Where the bodies of a witness's derivatives are.
  enum class Home : uint8_t { Here, Swift, Both };

  std::optional<Word> findForeignTable(const FunctionName &derivative) override;
  StringRef linkageOf(const Function &function) override;

  bool isRoot(const Witness &witness) const;
  FunctionId findBody(NameId name) const;
  Home homeOf(const Witness &witness) const;
  std::string symbolOf(const Witness &witness, StringRef prefix);
  std::string nativeTable(WitnessId id);
  void emitSwiftTable(const Witness &witness);
  void reachRoots();

  ArrayRef<NameId> rootsInOrder;
  absl::flat_hash_set<NameId> roots;
  SearchPath path{context, diagnostics};
  Provider &provider = path.add(module);
  SymbolNamer namer{path};
  SideTable<WitnessId, std::optional<std::string>> nativeTables;
};
} // namespace

/// The linkage and visibility that swiftc gives a definition on ELF. Other
/// object formats read `protected` as the default.
static StringRef swiftLinkage(Linkage linkage) {
  switch (linkage) {
  case Linkage::NonAbi:
  case Linkage::PackageNonAbi:
    return "weak_odr hidden ";
  case Linkage::Shared:
    return "linkonce_odr hidden ";
  case Linkage::Hidden:
    return "hidden ";
  case Linkage::Private:
    return "internal ";
  default:
    return "protected ";
  }
}

/// The module that a copy came from may never be lowered, so copies stay here.
static StringRef nativeLinkage(Linkage linkage) {
  if (isExternal(linkage))
    return "internal ";
  StringRef swift = swiftLinkage(linkage);
  return swift == "protected " ? "" : swift;
}

StringRef TableLowering::linkageOf(const Function &function) {
  return roots.contains(function.name) ? "" : nativeLinkage(function.linkage);
}

bool TableLowering::isRoot(const Witness &witness) const {
  return roots.empty() || roots.contains(witness.original.name);
}

FunctionId TableLowering::findBody(NameId name) const {
  FunctionId id = module.findFunction(name);
  return id && module[id].body ? id : FunctionId();
}

TableLowering::Home TableLowering::homeOf(const Witness &witness) const {
  bool isHere = false, isElsewhere = false;
  for (DerivativeKind kind : derivativeKinds)
    if (const FunctionRef &derivative = witness.derivative(kind))
      (findBody(derivative.name) ? isHere : isElsewhere) = true;
  return !isHere ? Home::Swift : isElsewhere ? Home::Both : Home::Here;
}

/// Whether a symbol of Swift's could be taken for one that lowered code uses.
static bool isReserved(StringRef symbol) {
  return symbol.starts_with(nativePrefix) ||
         symbol.starts_with("witness_rt_") || symbol.starts_with("llvm.") ||
         TypedMathFunction::parse(symbol);
}

std::string TableLowering::symbolOf(const Witness &witness, StringRef prefix) {
  absl::StatusOr<std::string> symbol = namer.witnessSymbol(witness, provider);
  if (symbol.ok() && prefix.empty() && isReserved(*symbol))
    symbol = absl::InvalidArgumentError("its symbol is reserved");
  if (symbol.ok())
    return claim(prefix + *symbol, witness.location);
  diagnostics.report(Diag::CannotLower, witness.location, "this witness",
                     messageOf(symbol.status()));
  return "";
}

std::optional<Word>
TableLowering::findForeignTable(const FunctionName &derivative) {
  WitnessKey key{derivative.name, derivative.configuration};
  std::optional<Found<Witness>> found = path.findWitness(key, &provider);
  WitnessId id = module.findWitness(found ? found->item.key() : key);
  if (!id || module[id].isDefinition)
    return std::nullopt;
  return Word::pointer(nativeTable(id));
}

std::string TableLowering::nativeTable(WitnessId id) {
  if (std::optional<std::string> known = nativeTables.lookup(id))
    return *known;
  const Witness &witness = module[id];
  std::string name = symbolOf(witness, nativePrefix);
  nativeTables.set(id, name);
  if (!witness.isDefinition) {
    writer.declare(name, name + " = external global { ptr, ptr }, align 8");
    return name;
  }
  auto entry = [&](const FunctionRef &derivative) {
    const opt::Routine *routine =
        derivative ? reachRoot(module[findBody(derivative.name)]) : nullptr;
    return routine ? reach(*routine).text : "null";
  };
  std::string jvp = entry(witness.jvp), vjp = entry(witness.vjp);
  StringRef linkage = roots.contains(witness.original.name)
                          ? ""
                          : nativeLinkage(witness.linkage);
  writer.declare(name, name + " = " + linkage + "constant { ptr, ptr } { ptr " +
                           jvp + ", ptr " + vjp + " }, align 8");
  return name;
}

void TableLowering::emitSwiftTable(const Witness &witness) {
  std::string name = symbolOf(witness, "");
  Linkage linkage = witness.effectiveLinkage();
  if (!witness.isDefinition || isExternal(linkage)) {
    bool isHidden =
        linkage == Linkage::HiddenExternal || linkage == Linkage::Hidden;
    return writer.declare(name, name + " = external " +
                                    (isHidden ? "hidden " : "") +
                                    "global { ptr, ptr }, align 8");
  }
  if (!witness.jvp && !witness.vjp)
    diagnostics.report(Diag::CannotLower, witness.location, "this witness",
                       "it has no derivatives yet, as in raw SIL");
  auto entry = [&](const FunctionRef &derivative) -> std::string {
    if (!derivative)
      return "null";
    StringRef symbol = context[derivative.name];
    std::string function = globalName(symbol);
    if (isReserved(symbol))
      diagnostics.report(Diag::CannotLower, derivative.location, "this witness",
                         "'" + symbol.str() + "' is a reserved symbol");
    // Private derivatives are out of the linker's reach, and nothing else can
    // refer to their table.
    if (!writer.isDeclared(function))
      writer.declare(claim(symbol, derivative.location),
                     Twine("declare ") +
                         (linkage == Linkage::Private ? "extern_weak " : "") +
                         "swiftcc void " + function + "()");
    return function;
  };
  std::string jvp = entry(witness.jvp), vjp = entry(witness.vjp);
  writer.declare(name, name + " = " + swiftLinkage(linkage) +
                           "global { ptr, ptr } { ptr " + jvp + ", ptr " + vjp +
                           " }, align 8");
}

void TableLowering::reachRoots() {
  absl::flat_hash_set<NameId> withoutWitness = roots;
  for (auto [index, witness] : llvm::enumerate(module.witnesses())) {
    withoutWitness.erase(witness.original.name);
    Home home = homeOf(witness);
    bool isCopy = isExternal(witness.effectiveLinkage());
    if (!isRoot(witness) || home == Home::Swift || (isCopy && roots.empty()))
      continue;
    if (home == Home::Both) {
      diagnostics.report(
          Diag::CannotLower, witness.location, "this witness",
          "only one derivative has a body, and a table has one convention");
      continue;
    }
    nativeTable(WitnessId(index));
    if (FunctionId original = findBody(witness.original.name))
      reachRoot(module[original]);
  }

  for (auto [index, function] : llvm::enumerate(module.functions()))
    if (function.body && roots.contains(function.name)) {
      reachRoot(function);
      withoutWitness.erase(function.name);
    }
  for (NameId name : rootsInOrder) {
    if (!withoutWitness.erase(name))
      continue;
    FunctionId id = module.findFunction(name);
    diagnostics.report(Diag::CannotLower, id ? module[id].location : Location(),
                       "'@" + context[name].str() + "'",
                       "it has neither a body nor a witness");
  }
}

std::optional<std::string> TableLowering::run() {
  reachRoots();
  lowerReached();
  // Last, since a declaration that lowered code uses is not Swift's.
  for (auto [index, witness] : llvm::enumerate(module.witnesses()))
    if (isRoot(witness) && homeOf(witness) == Home::Swift &&
        !nativeTables.lookup(WitnessId(index)))
      emitSwiftTable(witness);
  return hasFailed() ? std::nullopt : std::optional(writer.finish());
}

std::optional<std::string> witness::lowerToLLVM(const Module &module,
                                                Diagnostics &diagnostics,
                                                const LowerOptions &options) {
  return TableLowering(module, diagnostics, options).run();
}
