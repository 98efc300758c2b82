// Chooses the library's modules, and looks things up in them.

#include "witness/Eval/LinkedProgram.h"
#include "witness/Eval/Builtins.h"
#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"

using namespace witness;
using namespace witness::eval;

static constexpr StringRef foundation = "Foundation";
/// The only types of Foundation that are linked. Its many others would take
/// names that programs use.
static constexpr StringRef geometry[] = {"CGFloat", "CGPoint", "CGSize",
                                         "CGRect"};

static bool usesGeometry(const Context &context,
                         ArrayRef<const Module *> modules) {
  return llvm::any_of(geometry,
                      [&](StringRef name) { return context.findName(name); }) &&
         llvm::any_of(modules, [](const Module *module) {
           return imports(*module, foundation);
         });
}

static std::unique_ptr<Module> extractGeometry(const Module &whole) {
  Context &context = whole.context;
  auto isGeometry = [&](TypeId type) {
    return type && context[type].is(TypeKind::Named) &&
           llvm::is_contained(geometry, context[context[type].name()]);
  };
  auto part = std::make_unique<Module>(context);
  for (const Declaration &declaration : whole.declarations())
    if (declaration.kind == DeclarationKind::Extension
            ? isGeometry(declaration.type)
            : declaration.name &&
                  llvm::is_contained(geometry, context[declaration.name]))
      part->add(declaration);
  for (const Table &table : whole.tables())
    if (table.kind == TableKind::WitnessTable &&
        isGeometry(ConformanceHeader::decode(context, table).type))
      part->add(table);
  return part;
}

LinkedProgram::LinkedProgram(Program &program, Toolchain *toolchain)
    : Program(program.context), program(program), toolchain(toolchain),
      all(program.modules()) {
  SmallVector<NameId> given;
  for (const Module *module : all)
    given.push_back(libraryNameOf(*module));
  isOnPrelude = !llvm::is_contained(given, names::swiftModule) &&
                !addFromToolchain("Swift", /*withTypes=*/true);
  if (isOnPrelude) {
    this->toolchain = nullptr;
    addEmbedded("Swift");
  }
  if (!llvm::is_contained(given, names::differentiationModule) &&
      !addFromToolchain("_Differentiation", /*withTypes=*/true))
    addEmbedded("_Differentiation");
  if (!this->toolchain)
    addEmbedded("Glibc");
  if (usesGeometry(context, program.modules()) &&
      !llvm::is_contained(given, context.getName(foundation)) &&
      !addFromToolchain(foundation, /*withTypes=*/true) && isOnPrelude)
    addEmbedded(foundation);
  // The last has the first say.
  if (!isOnPrelude) {
    addEmbedded("Supplement");
    supplement = parts.back().module.get();
  }
}

LinkedProgram::LinkedProgram(Program &fork, const LinkedProgram &base)
    : Program(fork.context), program(fork), toolchain(base.toolchain),
      supplement(base.supplement), isOnPrelude(base.isOnPrelude),
      all(base.all) {
  for (const Part &part : base.parts)
    parts.push_back({part.name, part.buffer, part.module});
}

/// Calls `reader` with the stored module. What stays damaged looks absent.
template <typename Read>
auto LinkedProgram::read(Part &part, Read reader) {
  using Result = std::invoke_result_t<Read, StoredModule &>;
  auto attempt = [&]() -> Result {
    if (!part.stored) {
      absl::StatusOr<StoredModule> opened = StoredModule::open(
          context,
          llvm::MemoryBuffer::getMemBuffer(part.buffer->getMemBufferRef(),
                                           /*RequiresNullTerminator=*/false));
      if (!opened.ok())
        return opened.status();
      part.stored = std::move(*opened);
    }
    return reader(*part.stored);
  };
  Result result = attempt();
  if (!result.ok() && !part.name.empty() &&
      !std::exchange(part.isRefilled, true))
    if (auto buffer = toolchain->refillLibraryModule(part.name); buffer.ok()) {
      part.stored.reset();
      part.buffer = std::move(*buffer);
      result = attempt();
    }
  return result.ok() ? std::move(*result) : typename Result::value_type();
}

bool LinkedProgram::finishPart(Part &part, StringRef name, bool withTypes) {
  std::unique_ptr<Module> module = read(part, [&](StoredModule &stored) {
    return withTypes ? stored.readUnindexed() : stored.readHeader();
  });
  if (!module)
    return false;
  if (withTypes && name == foundation)
    module = extractGeometry(*module);
  module->name =
      isToolchainModule(name) ? context.getName(name) : names::swiftModule;
  if (withTypes)
    all.push_back(module.get());
  part.module = std::move(module);
  return true;
}

void LinkedProgram::addEmbedded(StringRef name) {
  Part &part = parts.emplace_back(Part{
      "", llvm::MemoryBuffer::getMemBuffer(embeddedModule(name), name,
                                           /*RequiresNullTerminator=*/false)});
  [[maybe_unused]] bool isRead = finishPart(part, name, /*withTypes=*/true);
  assert(isRead && "the build has embedded a stored module");
}

LinkedProgram::Part *LinkedProgram::addFromToolchain(StringRef name,
                                                     bool withTypes) {
  if (!toolchain)
    return nullptr;
  Part part{name.str()};
  if (auto buffer = toolchain->libraryModule(name); buffer.ok())
    part.buffer = std::move(*buffer);
  bool isRead = part.buffer && finishPart(part, name, withTypes);
  // One of the others is remembered even if it is missing.
  if (!withTypes)
    return &others.emplace_back(std::move(part));
  return isRead ? &parts.emplace_back(std::move(part)) : nullptr;
}

bool LinkedProgram::isPart(const Module *module) const {
  return llvm::any_of(
      llvm::concat<const Part>(parts, others),
      [&](const Part &part) { return part.module.get() == module; });
}

std::optional<Provided<Function>> LinkedProgram::findInPart(Part &part,
                                                            NameId symbol) {
  auto [entry, isNew] = part.functions.try_emplace(symbol);
  if (isNew && part.module)
    entry->second = read(part, [&](StoredModule &stored) {
      return stored.findFunction(symbol);
    });
  if (!entry->second)
    return std::nullopt;
  return {{*entry->second, part.module.get()}};
}

/// The toolchain's module that a symbol names, such as `Glibc`.
LinkedProgram::Part *LinkedProgram::findOtherModule(NameId symbol) {
  Demangler demangler;
  const mangle::Node *root =
      toolchain ? demangler.parse(context[symbol]) : nullptr;
  StringRef name = root ? mangle::getModuleName(*root) : "";
  auto isIt = [&](const Part &part) { return part.name == name; };
  if (!isToolchainModule(name) || name == context[names::swiftModule] ||
      llvm::any_of(parts, isIt))
    return nullptr;
  auto found = llvm::find_if(others, isIt);
  return found != others.end() ? &*found
                               : addFromToolchain(name, /*withTypes=*/false);
}

/// The library's definition wins over a program's copy of it, which may call
/// what only another release has. So the order is: the program's own function,
/// the linked parts', that of another module of the toolchain, and the copy.
std::optional<Provided<Function>>
LinkedProgram::findFunction(NameId symbol, const Module *client) {
  std::optional<Provided<Function>> own =
      program.findFunction(symbol, isPart(client) ? nullptr : client);
  bool hasBody = own && own->item.body;
  if (hasBody && !isPart(client) && !isExternal(own->item.linkage) &&
      own->item.linkage != Linkage::Shared &&
      (isOnPrelude ||
       !isToolchainModule(own->module->name ? context[own->module->name] : "")))
    return own;
  for (Part &part : llvm::reverse(parts))
    if (std::optional<Provided<Function>> found = findInPart(part, symbol)) {
      if (found->item.body)
        return found;
      own = own ? own : found;
    }
  if (Part *part = hasBody ? nullptr : findOtherModule(symbol))
    if (std::optional<Provided<Function>> found = findInPart(*part, symbol);
        found && (found->item.body || !own))
      return found;
  for (Part &part : others)
    if (std::optional<Provided<Function>> found = part.module.get() == client
                                                      ? findInPart(part, symbol)
                                                      : std::nullopt;
        found && !hasBody)
      return found;
  return own;
}

std::optional<Provided<Global>>
LinkedProgram::findGlobal(NameId symbol, const Module *client) {
  std::optional<Provided<Global>> found =
      isPart(client) ? std::nullopt : program.findGlobal(symbol, client);
  for (const Part &part : parts)
    if (GlobalId id = part.module->findGlobal(symbol);
        id && (!found || isExternal(found->item.linkage)))
      found = {(*part.module)[id], part.module.get()};
  return found;
}

SmallVector<Provided<Witness>, 1>
LinkedProgram::findLibraryWitnesses(NameId original) {
  SmallVector<Provided<Witness>, 1> found;
  for (Part &part : llvm::reverse(parts))
    for (const Witness &witness : read(part, [&](StoredModule &stored) {
           return stored.findWitnesses(original);
         }))
      if (witness.isDefinition)
        found.push_back({witness, part.module.get()});
  return found;
}

std::optional<Provided<Witness>>
LinkedProgram::findInLibrary(const WitnessKey &key) {
  for (const Provided<Witness> &witness : findLibraryWitnesses(key.original))
    if (witness->configuration.parameters == key.configuration.parameters &&
        witness->configuration.results == key.configuration.results &&
        hasKey(
            context, [&]() -> TypeSystem & { return types(); }, witness.item,
            key))
      return witness;
  return std::nullopt;
}

/// Swift 6.0 calls a C function `cos`, and Swift 6.3 `$sSo3cosyS2dFTo`. Only
/// those on `double` have witnesses.
static std::string otherSymbolOf(StringRef symbol) {
  std::optional<TypedMathFunction> math = TypedMathFunction::parse(symbol);
  if (!math)
    return "";
  constexpr StringRef types[] = {"S2d", "S2d_Sdt", "S2d_S2dt"};
  return symbol != math->spell()
             ? math->spell()
             : ("$sSo" + llvm::Twine(symbol.size()) + symbol + "y" +
                types[infoOf(math->function).arity - 1] + "FTo")
                   .str();
}

std::optional<Provided<Witness>>
LinkedProgram::findWitness(const WitnessKey &key, const Module *client) {
  std::optional<Provided<Witness>> own =
      program.findWitness(key, isPart(client) ? nullptr : client);
  // The optimizer's copy of a witness may name derivatives that have no body.
  if (own && own->item.isDefinition &&
      !isExternal(own->item.effectiveLinkage()) && !isPart(client))
    return own;
  std::optional<Provided<Witness>> found = findInLibrary(key);
  if (std::string other = found ? "" : otherSymbolOf(context[key.original]);
      !other.empty())
    found = findInLibrary({context.getName(other), key.configuration});
  return found ? found : own;
}
