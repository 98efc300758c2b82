// One face for modules in memory, texts and stored modules.

#include "witness/Link/Provider.h"
#include "witness/Link/Names.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/MapVector.h"

using namespace witness;

Visibility witness::visibilityOf(Linkage linkage) {
  switch (linkage) {
  case Linkage::Private:
  case Linkage::PrivateExternal:
    return Visibility::File;
  // swiftc makes `non_abi` a weak hidden symbol, and each client its own copy.
  case Linkage::NonAbi:
  case Linkage::PackageNonAbi:
  case Linkage::Hidden:
  case Linkage::HiddenExternal:
    return Visibility::SwiftModule;
  // `package` is exported like `public`: only the type checker knows packages.
  default:
    return Visibility::Everyone;
  }
}

NameId witness::inferSwiftModule(const Module &module) {
  Context &context = module.context;
  Demangler demangler;
  llvm::MapVector<uint32_t, size_t> votes;
  auto vote = [&](NameId symbol, Linkage linkage) {
    if (isExternal(linkage) || linkage == Linkage::Shared)
      return;
    const mangle::Node *root = demangler.parse(context[symbol]);
    if (StringRef name = root && root->isEntity() ? getModuleName(*root) : "";
        !name.empty())
      ++votes[context.getName(name).index];
  };
  for (const Function &function : module.functions())
    if (function.body)
      vote(function.name, function.linkage);
  // Without bodies, what no other module could have defined still tells.
  if (votes.empty())
    for (const Witness &witness : module.witnesses())
      if (witness.linkage == Linkage::Hidden)
        vote(witness.original.name, witness.linkage);
  return votes.empty()
             ? NameId()
             : NameId(llvm::max_element(votes, llvm::less_second())->first);
}

Provider::Provider(const Module &module, StringRef file)
    : context(module.context), file(file), whole(&module) {}

Provider::Provider(Context &context, std::unique_ptr<llvm::MemoryBuffer> buffer,
                   Diagnostics &diagnostics, const ParseOptions &options)
    : context(context), file(buffer->getBufferIdentifier()),
      diagnostics(&diagnostics), threads(options.threads) {
  if (!isBinaryModule(buffer->getBuffer())) {
    owned = parseModule(context, std::move(buffer), diagnostics, options);
    whole = owned.module.get();
    return;
  }
  stored = orReport<std::optional<StoredModule>>(
      StoredModule::open(context, std::move(buffer)));
}

/// After damage, the provider goes on as an empty module.
template <typename T>
T Provider::orReport(absl::StatusOr<T> read) {
  if (read.ok())
    return std::move(*read);
  diagnostics->report(Diag::UnreadableBinary, context.sources.addBinary(file),
                      messageOf(read.status()));
  owned = {std::make_unique<Module>(context), /*hasAllItems=*/false};
  whole = owned.module.get();
  return T();
}

const Module &Provider::module() {
  if (!whole) {
    if (std::unique_ptr<Module> read = orReport(stored->readModule(threads))) {
      owned.module = std::move(read);
      whole = owned.module.get();
    }
  }
  return *whole;
}

ParsedModule Provider::take() && {
  module();
  return std::move(owned);
}

const Module &Provider::typeInformation() {
  if (!whole && !types)
    types = orReport(stored->readTypeInformation());
  return types ? *types : *whole;
}

const Module &Provider::header() {
  if (!whole && !storedHeader)
    storedHeader = orReport(stored->readHeader());
  return whole ? *whole : *storedHeader;
}

NameId Provider::swiftModule() {
  if (!knownName) {
    NameId given = header().name;
    knownName = given ? given : inferSwiftModule(module());
  }
  return *knownName;
}

std::vector<Witness> Provider::findWitnesses(NameId original) {
  if (!whole)
    return orReport(stored->findWitnesses(original));
  if (witnessesByOriginal.empty())
    for (auto [index, witness] : llvm::enumerate(whole->witnesses()))
      witnessesByOriginal[witness.original.name].emplace_back(index);
  std::vector<Witness> witnesses;
  if (auto found = witnessesByOriginal.find(original);
      found != witnessesByOriginal.end())
    for (WitnessId id : found->second)
      witnesses.push_back((*whole)[id]);
  return witnesses;
}

Provider::Parameters Provider::parametersOf(const FunctionRef &reference) {
  if (auto known = knownParameters.find(reference.name);
      known != knownParameters.end())
    return known->second;
  Function function = findFunction(reference.name)
                          .value_or(Function{{reference.name, reference.type}});
  Parameters parameters{parameterNames(context, function),
                        function.body != nullptr};
  constexpr size_t longBody = 64;
  if (function.body && function.body->instructions.size() > longBody)
    knownParameters[reference.name] = parameters;
  return parameters;
}

std::optional<Function> Provider::findFunction(NameId symbol) {
  if (!whole)
    return orReport(stored->findFunction(symbol));
  FunctionId id = whole->findFunction(symbol);
  return id ? std::optional((*whole)[id]) : std::nullopt;
}

bool Provider::canSee(Provider &owner, Linkage linkage) {
  Visibility visibility = visibilityOf(linkage);
  if (this == &owner || visibility == Visibility::Everyone)
    return true;
  return visibility == Visibility::SwiftModule && swiftModule() &&
         swiftModule() == owner.swiftModule();
}
