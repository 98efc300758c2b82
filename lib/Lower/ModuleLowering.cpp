// Tables, linkage, and the line between Swift's symbols and lowered ones.

#include "ModuleLowering.h"
#include "FunctionLowering.h"
#include "witness/Support/Status.h"

using namespace witness;
using namespace witness::lower;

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

static SmallVector<const Module *> withImports(const Module &module,
                                               const LowerOptions &options) {
  SmallVector<const Module *> modules{&module};
  llvm::append_range(modules, options.imports);
  return modules;
}

ModuleLowering::ModuleLowering(Provider &provider, SearchPath &path,
                               Diagnostics &diagnostics,
                               const LowerOptions &options)
    : module(provider.module()), context(module.context),
      diagnostics(diagnostics), program(context, withImports(module, options)),
      specializer(program), types(specializer.rules),
      rootsInOrder(options.roots),
      roots(options.roots.begin(), options.roots.end()), path(path),
      provider(provider), namer(path) {}

bool ModuleLowering::isRoot(const Witness &witness) const {
  return roots.empty() || roots.contains(witness.original.name);
}

FunctionId ModuleLowering::findBody(NameId name) const {
  FunctionId id = module.findFunction(name);
  return id && module[id].body ? id : FunctionId();
}

ModuleLowering::Home ModuleLowering::homeOf(const Witness &witness) const {
  bool isHere = false, isElsewhere = false;
  for (DerivativeKind kind : derivativeKinds)
    if (const FunctionRef &derivative = witness.derivative(kind))
      (findBody(derivative.name) ? isHere : isElsewhere) = true;
  return !isHere ? Home::Swift : isElsewhere ? Home::Both : Home::Here;
}

std::string ModuleLowering::claim(const Twine &symbol, Location location) {
  std::string name = globalName(symbol);
  if (!claimed.insert(name).second)
    diagnostics.report(Diag::CannotLower, location, "this",
                       "'" + symbol.str() + "' is already a symbol");
  return name;
}

/// Whether a symbol of Swift's could be taken for one that lowered code uses.
static bool isReserved(StringRef symbol) {
  return symbol.starts_with(nativePrefix) ||
         symbol.starts_with("witness_rt_") || symbol.starts_with("llvm.") ||
         TypedMathFunction::parse(symbol);
}

std::string ModuleLowering::symbolOf(const Witness &witness, StringRef prefix) {
  absl::StatusOr<std::string> symbol = namer.witnessSymbol(witness, provider);
  if (symbol.ok() && prefix.empty() && isReserved(*symbol))
    symbol = absl::InvalidArgumentError("its symbol is reserved");
  if (symbol.ok())
    return claim(prefix + *symbol, witness.location);
  diagnostics.report(Diag::CannotLower, witness.location, "this witness",
                     messageOf(symbol.status()));
  return "";
}

std::string ModuleLowering::reach(FunctionId id, ArrayRef<TypeId> arguments) {
  std::pair key(id, context.getList(arguments));
  std::string &symbol = functionSymbols[key];
  if (symbol.empty()) {
    // Types may be too long to spell out.
    std::string suffix =
        arguments.empty() ? "" : ".instance" + std::to_string(functions.size());
    symbol = claim(nativePrefix + context[module[id].name] + suffix,
                   module[id].location);
    functions.push_back(key);
  }
  return symbol;
}

absl::StatusOr<std::string> ModuleLowering::reach(const WitnessKey &key) {
  std::optional<Found<Witness>> found = path.findWitness(key, &provider);
  WitnessId id = module.findWitness(found ? found->item.key() : key);
  if (!id)
    return absl::NotFoundError("the module has no such witness");
  if (module[id].isDefinition && homeOf(module[id]) != Home::Here)
    return absl::FailedPreconditionError(
        "the witness's derivatives have no bodies here, and lowered code "
        "cannot call code that Swift compiled");
  return nativeTable(id);
}

std::string ModuleLowering::nativeTable(WitnessId id) {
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
    return derivative ? reach(findBody(derivative.name)) : "null";
  };
  std::string jvp = entry(witness.jvp), vjp = entry(witness.vjp);
  StringRef linkage = roots.contains(witness.original.name)
                          ? ""
                          : nativeLinkage(witness.linkage);
  writer.declare(name, name + " = " + linkage + "constant { ptr, ptr } { ptr " +
                           jvp + ", ptr " + vjp + " }, align 8");
  return name;
}

void ModuleLowering::emitSwiftTable(const Witness &witness) {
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

void ModuleLowering::reachRoots() {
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
      reach(original);
  }

  for (auto [index, function] : llvm::enumerate(module.functions()))
    if (function.body && roots.contains(function.name)) {
      reach(FunctionId(index));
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

std::optional<std::string> ModuleLowering::run() {
  size_t numErrors = diagnostics.numErrors();
  reachRoots();
  for (size_t next = 0; next < functions.size() && !diagnostics.isFull() &&
                        writer.size() <= limits::loweredSize;
       ++next) {
    auto [id, list] = functions[next];
    ArrayRef<TypeId> arguments = context[list].children();
    lowerFunction(*this, module[id], arguments, reach(id, arguments),
                  !arguments.empty() ? "internal "
                  : roots.contains(module[id].name)
                      ? ""
                      : nativeLinkage(module[id].linkage));
  }

  // Last, since a declaration that lowered code uses is not Swift's.
  for (auto [index, witness] : llvm::enumerate(module.witnesses()))
    if (isRoot(witness) && homeOf(witness) == Home::Swift &&
        !nativeTables.lookup(WitnessId(index)))
      emitSwiftTable(witness);

  if (writer.size() > limits::loweredSize)
    diagnostics.report(Diag::CannotLower, Location(), "this module",
                       "its LLVM IR would be too large");
  if (diagnostics.numErrors() != numErrors || diagnostics.isFull())
    return std::nullopt;
  return writer.finish();
}

std::optional<std::string> witness::lowerToLLVM(const Module &module,
                                                Diagnostics &diagnostics,
                                                const LowerOptions &options) {
  SearchPath path(module.context, diagnostics);
  Provider &provider = path.add(module);
  for (const Module *imported : options.imports)
    path.add(*imported);
  return ModuleLowering(provider, path, diagnostics, options).run();
}
