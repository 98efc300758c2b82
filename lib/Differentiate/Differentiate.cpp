// Decides which derivatives to generate, and puts them into the module.

#include "witness/Differentiate/Differentiate.h"
#include "Generator.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Link/Names.h"
#include "witness/Link/Symbols.h"
#include "witness/Support/Status.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/thread.h"

using namespace witness;
using namespace witness::ad;

namespace {
class ModuleDifferentiator {
public:
  ModuleDifferentiator(Module &module, Diagnostics &diagnostics,
                       const DifferentiateOptions &options)
      : module(module), diagnostics(diagnostics), options(options),
        list(context, modulesOf(module, options)),
        linked(list, options.toolchain),
        specializer(linked, options.hasSources), exporter(specializer, module),
        path(context, diagnostics) {
    specializer.hasWholeLibrary = !linked.usesPrelude();
    for (const Module *each : list.modules())
      providers.push_back(&path.add(*each));
  }

  std::optional<SmallVector<WitnessKey>> run();

private:
  static SmallVector<const Module *>
  modulesOf(const Module &module, const DifferentiateOptions &options) {
    SmallVector<const Module *> all{&module};
    llvm::append_range(all, options.imports);
    return all;
  }

  std::optional<std::string> findLoss();
  std::optional<Witness> witnessFor(const DerivativeRequest &request);
  bool lacks(const Witness &witness, DerivativeKind kind);
  void complete(Witness witness, bool isRequested);
  std::optional<Refusal> generate(Witness &witness, DerivativeKind kind);
  std::string symbolOf(const Witness &witness, mangle::AutoDiffKind kind);
  Generator &generatorFor(TypeId signature);
  std::pair<Location, std::string> locate(const opt::Origin &origin);
  void report(const Witness &witness, const Refusal &refusal, bool isError);
  void commit();

  Module &module;
  Context &context = module.context;
  Diagnostics &diagnostics;
  const DifferentiateOptions &options;
  ModuleList list;
  eval::LinkedProgram linked;
  Specializer specializer;
  opt::Exporter exporter;
  TypedModule typed{module, {options.imports}};
  SearchPath path;
  SmallVector<Provider *> providers;
  SymbolNamer namer{path};
  absl::flat_hash_map<TypeId, std::unique_ptr<Generator>> generators;
  std::optional<std::string> loss = findLoss();
  std::vector<Witness> completed;
  absl::flat_hash_map<std::string, std::pair<Location, StringRef>> sources;
};
} // namespace

/// Inlining such an accessor leaves the property, which has the same
/// attributes.
static bool accessesStoredProperty(const Context &context,
                                   const Function &function) {
  std::string name = demangledName(context[function.name]);
  return llvm::any_of(
      function.body->instructions, [&](const Instruction &each) {
        NameId member = context.view(*function.body, each).member();
        return member && infoOf(each.opcode).kind == OpKind::Field &&
               StringRef(name).starts_with(context[member].str() + ".");
      });
}

/// Why the module's bodies may no longer have the calls that derivatives go by.
std::optional<std::string> ModuleDifferentiator::findLoss() {
  if (llvm::any_of(module.functions(), [](const Function &function) {
        return function.body && !function.effects.empty() &&
               !isExternal(function.linkage) &&
               function.linkage != Linkage::Shared;
      }))
    return "optimized SIL, which may have lost 'withoutDerivative' and the "
           "calls of functions that have registered derivatives";
  if (options.hasSources)
    return std::nullopt;
  auto isTransparent = [&](const Function &function) {
    return function.body &&
           context.view(function.attributes).has(Flag::Transparent);
  };
  // Mandatory inlining leaves no call of a transparent function such as
  // Double's `*`.
  for (const Function &function : module.functions())
    if (!function.body &&
        context.view(function.attributes).has(Flag::Transparent) &&
        context[function.name].ends_with("FZ"))
      return std::nullopt;
  for (const Module *each : modulesOf(module, options)) {
    absl::flat_hash_set<NameId> registered;
    for (const Witness &witness :
         libraryNameOf(*each) ? ArrayRef<Witness>() : each->witnesses())
      if (llvm::any_of(derivativeKinds, [&](DerivativeKind kind) {
            return isHandWritten(linked, {witness, each}, kind);
          }))
        registered.insert(witness.original.name);
    for (const Function &function :
         libraryNameOf(*each) ? ArrayRef<Function>() : each->functions())
      if (isTransparent(function) && !isExternal(function.linkage) &&
          (registered.contains(function.name) ||
           (opt::isNonVarying(context, function) &&
            !accessesStoredProperty(context, function))))
        return "SIL in which '" + demangledName(context[function.name]) +
               "' may have been inlined, which loses its own derivative";
  }
  return std::nullopt;
}

Generator &ModuleDifferentiator::generatorFor(TypeId signature) {
  std::unique_ptr<Generator> &generator = generators[signature];
  if (!generator)
    generator = std::make_unique<Generator>(linked, specializer, exporter,
                                            signature, options.hasSources);
  return *generator;
}

std::optional<Witness>
ModuleDifferentiator::witnessFor(const DerivativeRequest &request) {
  const Function &function = module[module.findFunction(request.function)];
  std::string name = demangledName(context[function.name]);
  TypeId type =
      specializer.resolveWritten(symbolTypeOf(context, function.type), &module);
  FunctionType original = *FunctionType::decode(context, type);
  TangentSpaces &spaces = specializer.rules.types;
  auto isDifferentiable = [&](TypeId entry, TypeId signature) {
    GenericEnvironment &environment = spaces.environmentOf(signature);
    Tangent tangent = spaces.tangentOf(
        spaces.reduce(Slot::decode(context, entry).type, environment),
        environment);
    return tangent.type && !tangent.doubt;
  };
  SmallVector<uint32_t> parameters(request.parameters.begin(),
                                   request.parameters.end()),
      results;
  for (auto [index, entry] : llvm::enumerate(original.parameters))
    if (request.parameters.empty() &&
        isDifferentiable(entry, original.signature))
      parameters.push_back(index);
  Configuration configuration{DifferentiabilityKind::Reverse,
                              context.getIndexSubset(parameters),
                              context.getIndexSubset({})};
  if (llvm::any_of(parameters,
                   [&](uint32_t index) {
                     return index >= original.parameters.size();
                   }) ||
      parameters.empty()) {
    diagnostics.report(Diag::CannotDifferentiate, function.location, name,
                       parameters.empty() ? "it has no differentiable parameter"
                                          : "it has no such parameter");
    return std::nullopt;
  }
  configuration.signature = requireDifferentiable(
      spaces, original, configuration, original.signature);
  SmallVector<std::string> names = parameterNames(context, function);
  for (uint32_t index : parameters)
    if (!isDifferentiable(original.parameters[index],
                          configuration.signature)) {
      diagnostics.report(
          Diag::CannotDifferentiate, function.location, name,
          "the parameter '" +
              (names[index].empty() ? std::to_string(index) : names[index]) +
              "' has the type '" +
              spell(context,
                    Slot::decode(context, original.parameters[index]).type) +
              "', which is not Differentiable");
      return std::nullopt;
    }
  // An inout parameter is a result if it is differentiated.
  uint32_t next = 0;
  for (TypeId entry : original.results)
    if (Slot::decode(context, entry).role == Slot::Role::Value &&
        (++next, isDifferentiable(entry, configuration.signature)))
      results.push_back(next - 1);
  for (auto [index, entry] : llvm::enumerate(original.parameters))
    if (Slot::decode(context, entry).isInout() &&
        (++next, llvm::is_contained(parameters, index)))
      results.push_back(next - 1);
  if (results.empty()) {
    diagnostics.report(Diag::CannotDifferentiate, function.location, name,
                       "it has no differentiable result");
    return std::nullopt;
  }
  configuration.results = context.getIndexSubset(results);
  configuration.signature =
      exporter.writtenTypeOf(configuration.signature, false);

  Witness witness{{function.name, function.type, function.location},
                  configuration};
  for (const Witness &known : module.witnesses())
    if (known.original.name == function.name &&
        known.configuration.parameters == configuration.parameters &&
        known.configuration.results == configuration.results)
      witness = known;
  if (!std::exchange(witness.isDefinition, true)) {
    // Only the module that has a function can give it a public witness.
    Linkage linkage = function.effectiveLinkage();
    witness.linkage = linkage == Linkage::Public ? Linkage::Default
                      : isExternal(linkage)      ? Linkage::Private
                                                 : linkage;
    witness.isSerialized = linkage == Linkage::Public;
    witness.location = function.location;
  }
  return witness;
}

bool ModuleDifferentiator::lacks(const Witness &witness, DerivativeKind kind) {
  Provided<Witness> provided{witness, &module};
  return !witness.derivative(kind) || isStub(linked, provided, kind) ||
         (options.replaces && !isHandWritten(linked, provided, kind));
}

std::string ModuleDifferentiator::symbolOf(const Witness &witness,
                                           mangle::AutoDiffKind kind) {
  absl::StatusOr<mangle::SymbolKey> key = namer.keyOf(witness, *providers[0]);
  if (key.ok())
    key->kind = kind;
  // The derivatives of a C function go by its name in C.
  if (FunctionId id = module.findFunction(witness.original.name);
      id && key.ok())
    if (NameId name =
            context.view(module[id].attributes).stringOf(Flag::AsmName))
      key->original = context[name].str();
  absl::StatusOr<std::string> symbol =
      key.ok() ? Mangler().mangle(*key) : key.status();
  constexpr StringRef suffixes[] = {"_jvp", "_vjp", "_differential",
                                    "_pullback"};
  return symbol.ok()
             ? *symbol
             : (context[witness.original.name] +
                suffixes[size_t(kind) - size_t(mangle::AutoDiffKind::JVP)])
                   .str();
}

std::optional<Refusal> ModuleDifferentiator::generate(Witness &witness,
                                                      DerivativeKind kind) {
  using mangle::AutoDiffKind;
  bool isJVP = kind == DerivativeKind::JVP;
  std::optional<Provided<Function>> original =
      linked.findFunction(witness.original.name, &module);
  if (!original)
    original = {Function{{witness.original.name, witness.original.type}},
                &module};
  Configuration configuration = witness.configuration;
  configuration.signature =
      specializer.resolveWritten(configuration.signature, &module);
  TypeId originalType = specializer.resolveWritten(
      typed.originalTypeOf(witness.original.name, witness.original.type),
      &module);
  FunctionRef &reference = witness.derivative(kind);
  absl::StatusOr<TypeId> type =
      specializer.typeSystem.derivativeType(originalType, configuration, kind);
  if (reference)
    type = specializer.resolveWritten(symbolTypeOf(context, reference.type),
                                      &module);
  if (!type.ok())
    return Refusal{"a function whose derivatives' types are not known: " +
                   messageOf(type.status()).str()};

  // A signature that fixes every parameter leaves the derivative with none.
  TypeId signature = signatureOf(context, context.canonical(*type));
  Generator &generator = generatorFor(signature);
  opt::Types fixed(specializer,
                   signature ? signature
                             : combineSignatures(
                                   specializer.rules.types,
                                   *FunctionType::decode(context, originalType),
                                   configuration.signature));
  Generator::Request request{
      {*original, fixed.parameters()}, configuration, kind};
  request.original.arguments.truncate(
      std::min(request.original.arguments.size(),
               countGenericParameters(context, original->item.type)));
  request.parameterNames = parameterNames(context, original->item);
  request.mapName = symbolOf(witness, isJVP ? AutoDiffKind::Differential
                                            : AutoDiffKind::Pullback);
  if (Rule rule =
          generator.rules.ruleOf({witness, &module}, request.original.arguments,
                                 /*isHandWrittenOnly=*/true);
      rule.has(isJVP ? DerivativeKind::VJP : DerivativeKind::JVP))
    request.rule = rule;
  else if (loss)
    return Refusal{*loss,
                   {},
                   {},
                   "give the Swift source, or make the SIL with 'swiftc "
                   "-emit-sil -Xllvm -sil-disable-pass=mandatory-inlining'"};

  // A stub that someone wrote is still a function of its own.
  NameId name = context.getName(
      symbolOf(witness, isJVP ? AutoDiffKind::JVP : AutoDiffKind::VJP));
  if (name != reference.name)
    name = exporter.freshName(context[name]);
  FunctionId old = module.findFunction(name);
  Linkage linkage = old && module[old].body       ? module[old].linkage
                    : isExternal(witness.linkage) ? Linkage::Private
                                                  : witness.linkage;
  request.derivative = {
      {name, context.canonical(*type), linkage, original->item.location}};
  if (std::optional<Refusal> refusal = generator.generate(request))
    return refusal;
  reference = {name, exporter.writtenTypeOf(request.derivative.type),
               reference.location};
  return std::nullopt;
}

/// In the Swift source if that was the input. Else it is in the SIL, and the
/// text says where that came from.
std::pair<Location, std::string>
ModuleDifferentiator::locate(const opt::Origin &origin) {
  std::optional<opt::SwiftPosition> position =
      options.hasSources ? opt::positionOf(origin, context) : std::nullopt;
  if (position) {
    auto [entry, isNew] = sources.try_emplace(position->file);
    auto &[start, text] = entry->second;
    if (isNew)
      if (auto buffer = llvm::MemoryBuffer::getFile(position->file)) {
        text = (*buffer)->getBuffer();
        start = context.sources.addText(std::move(*buffer));
      }
    StringRef rest = text;
    for (uint32_t line = 1; line < position->line; ++line)
      rest = rest.split('\n').second;
    if (start && position->column && position->column <= rest.size())
      return {Location(start.index + (rest.data() - text.data()) +
                       position->column - 1),
              ""};
  }
  return {origin.location(), opt::sourceOf(origin, context)};
}

void ModuleDifferentiator::report(const Witness &witness,
                                  const Refusal &refusal, bool isError) {
  const DiagnosticInfo &info = infoOf(Diag::CannotDifferentiate);
  auto [location, source] = locate(refusal.origin);
  Diagnostic diagnostic{
      Diag::CannotDifferentiate, isError ? Severity::Error : Severity::Warning,
      location ? location : witness.location,
      llvm::formatv(info.format, demangledName(context[witness.original.name]),
                    "there is no derivative of " + refusal.what + source)};
  // The ends of a long path say most, and the last step at each place.
  constexpr size_t numShown = 3;
  for (auto [index, step] : llvm::enumerate(refusal.path)) {
    auto [at, suffix] = locate(step.first);
    bool isLast = index + 1 == refusal.path.size();
    if ((index < numShown || index + numShown >= refusal.path.size()) &&
        (isLast ||
         (at != location && at != locate(refusal.path[index + 1].first).first)))
      diagnostic.note(at, "{0}{1}", step.second, suffix);
  }
  diagnostic.note({}, "{0}", refusal.remedy);
  diagnostics.add(std::move(diagnostic));
}

void ModuleDifferentiator::complete(Witness witness, bool isRequested) {
  bool hasChanged = false;
  Witness before = witness;
  for (DerivativeKind kind : {DerivativeKind::VJP, DerivativeKind::JVP}) {
    if (!lacks(before, kind))
      continue;
    Witness attempt = before;
    if (std::optional<Refusal> refusal = generate(attempt, kind)) {
      report(witness, *refusal, isRequested || options.isStrict);
      break;
    }
    witness.derivative(kind) = attempt.derivative(kind);
    hasChanged = true;
  }
  if (hasChanged)
    completed.push_back(witness);
}

void ModuleDifferentiator::commit() {
  for (const Global &global : exporter.globals)
    module.add(global);
  for (const Function &function : exporter.functions)
    if (FunctionId old = module.findFunction(function.name))
      module.replace(old, function);
    else
      module.add(function);
  for (const Witness &witness :
       llvm::concat<Witness>(exporter.witnesses, completed))
    if (WitnessId old = module.findWitness(witness.key()))
      module.replace(old, witness);
    else
      module.add(witness);
}

std::optional<SmallVector<WitnessKey>> ModuleDifferentiator::run() {
  size_t numErrors = diagnostics.numErrors();
  SmallVector<WitnessKey> keys;
  for (const DerivativeRequest &request : options.requests)
    if (std::optional<Witness> witness = witnessFor(request)) {
      if (!llvm::is_contained(keys, witness->key()))
        complete(*witness, /*isRequested=*/true);
      keys.push_back(witness->key());
    }
  for (const Witness &witness :
       options.requests.empty() ? module.witnesses() : ArrayRef<Witness>())
    if (witness.isDefinition && !isExternal(witness.linkage) &&
        witness.configuration.kind != DifferentiabilityKind::Linear)
      complete(witness, /*isRequested=*/false);
  if (diagnostics.numErrors() != numErrors)
    return std::nullopt;
  commit();
  return keys;
}

std::optional<SmallVector<WitnessKey>>
witness::differentiate(Module &module, Diagnostics &diagnostics,
                       const DifferentiateOptions &options) {
  // It recurses as deep as the program's calls do, and the caller's stack may
  // be small.
  constexpr unsigned stackSize = 256 << 20;
  std::optional<SmallVector<WitnessKey>> keys;
  llvm::thread(std::optional(stackSize), [&] {
    keys = ModuleDifferentiator(module, diagnostics, options).run();
  }).join();
  return keys;
}

bool witness::hasHandWrittenDerivative(const Module &module,
                                       const Witness &witness,
                                       DerivativeKind kind) {
  ModuleList program(module.context, &module);
  return isHandWritten(program, {witness, &module}, kind);
}
