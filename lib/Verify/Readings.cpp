// Finds out what a module's text means where SIL prints two things alike.

#include "Readings.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/Signature.h"
#include "witness/IR/TypeSystem/StandardLibrary.h"
#include "witness/Mangle/Demangler.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

namespace {
/// The types that SIL prints without a parent, and where symbols say they are.
struct UnqualifiedTypes {
  void collect(const mangle::Node &symbol);

  /// The modules that have a type of each name. A function counts as "".
  llvm::StringMap<llvm::StringSet<>> homes;
};
} // namespace

void UnqualifiedTypes::collect(const mangle::Node &symbol) {
  llvm::SmallPtrSet<const mangle::Node *, 32> seen;
  for (SmallVector<const mangle::Node *> work = {&symbol}; !work.empty();) {
    const mangle::Node *node = work.pop_back_val();
    if (!node || !seen.insert(node).second)
      continue;
    llvm::append_range(work, node->children);
    if (!node->isNominal())
      continue;
    const mangle::Node *parent = node->child(0), *name = node->child(1);
    bool isLocal = name->kind == mangle::NodeKind::LocalName;
    if (isLocal || parent->kind == mangle::NodeKind::Module)
      homes[name->child(0) ? name->child(0)->text : name->text].insert(
          isLocal ? "" : parent->text);
  }
}

/// The modules whose types are not this one's own. `sil-opt` prints a compiled
/// module with an import of itself, which has most of the declared types.
static llvm::StringSet<> findOtherHomes(const Module &module,
                                        ArrayRef<NameId> declared,
                                        const UnqualifiedTypes &mentioned) {
  const Context &context = module.context;
  llvm::StringMap<size_t> numDeclared;
  for (NameId name : declared)
    if (auto found = mentioned.homes.find(context[name]);
        found != mentioned.homes.end())
      for (StringRef home : found->second.keys())
        ++numDeclared[home];
  constexpr size_t tooManyForChance = 10;
  llvm::StringSet<> others = {"", "_Concurrency", "__C"};
  for (const Declaration &import : module.declarations())
    if (import.name && import.kind == DeclarationKind::Import &&
        numDeclared.lookup(context[import.name]) <
            std::max(tooManyForChance, declared.size() / 3))
      others.insert(context[import.name]);
  return others;
}

/// Symbols tell types apart by their modules and their local contexts.
static void findHomonyms(const Module &module, Reading &reading) {
  const Context &context = module.context;
  UnqualifiedTypes mentioned;
  Demangler demangler;
  for (const Function &function : module.functions())
    if (const mangle::Node *symbol = demangler.parse(context[function.name]))
      mentioned.collect(*symbol);
  SmallVector<NameId> declared;
  for (const Declaration &declaration : module.declarations())
    if (declaration.name && declaration.hasMembers())
      declared.push_back(declaration.name);
  llvm::StringSet<> others = findOtherHomes(module, declared, mentioned);

  absl::flat_hash_set<NameId> isDeclared(declared.begin(), declared.end());
  for (const auto &[text, homes] : mentioned.homes) {
    NameId name = context.findName(text);
    // Another file or module may also use a name of the standard library.
    auto isAnother = [&](StringRef home) {
      return isDeclared.contains(name)
                 ? others.contains(home)
                 : findStandardDeclaration(context[name]) && home != "Swift" &&
                       home != "_Differentiation";
    };
    if (name && llvm::any_of(homes.keys(), isAnother))
      reading.homonyms.push_back(name);
  }
  for (const Function &function : module.functions())
    for (NameId name :
         Signature::decode(context, signatureOf(context, function.type))
             .parameterNames(context))
      if (mentioned.homes.contains(context[name]))
        reading.misleadingParameters.insert(name);
}

namespace {
/// What entry blocks say about `-enable-sil-opaque-values`, which leaves no
/// other mark.
struct PassingEvidence {
  explicit PassingEvidence(const Module &module);

  bool allowsOpaque() const { return byValue && !byAddress; }

  bool byAddress = false, byValue = false;
  /// Without that flag, no value has an unconstrained generic type.
  bool genericByValue = false;
};
} // namespace

PassingEvidence::PassingEvidence(const Module &module) {
  if (module.stage != Stage::Raw)
    return;
  Context context(module.context, Context::Extension());
  for (const Function &function : module.functions()) {
    std::optional<FunctionType> type =
        function.body
            ? FunctionType::decode(context, context.canonical(function.type))
            : std::nullopt;
    if (!type || !type->applySubstitutions(context))
      continue;
    SmallVector<TypeId, 4> given;
    for (const Value &argument :
         function.body->argumentsOf(function.body->blocks[0]))
      given.push_back(context.canonical(argument.type,
                                        signatureOf(context, function.type)));
    SmallVector<TypeId> usual = CallTypes::of(context, *type).argumentTypes(),
                        opaque = CallTypes::of(context, *type, Passing::Opaque)
                                     .argumentTypes();
    if (usual == opaque)
      continue;
    byAddress |= given == usual;
    if (given != opaque || !context.view(function.attributes).has(Flag::Ossa))
      continue;
    byValue = true;
    genericByValue |= llvm::any_of(given, [&](TypeId argument) {
      return isTypeParameter(context, argument);
    });
  }
}

/// swiftc prints the declarations of a file's functions and initializers.
static bool isFromSwiftSource(const Module &module) {
  auto isCode = [](const Declaration &declaration) {
    return declaration.kind == DeclarationKind::Other;
  };
  return llvm::any_of(module.declarations(), [&](const Declaration &outer) {
    return isCode(outer) || llvm::any_of(outer.members, isCode);
  });
}

/// No source names this import, but swiftc prints it for every file.
bool witness::isCompilerOutput(const Module &module) {
  return llvm::any_of(module.declarations(), [&](const Declaration &import) {
    return import.kind == DeclarationKind::Import && import.name &&
           module.context[import.name] == "SwiftShims";
  });
}

Reading witness::findEvidentReading(const Module &module) {
  Reading reading;
  findHomonyms(module, reading);
  if (PassingEvidence seen(module);
      seen.allowsOpaque() && seen.genericByValue && isFromSwiftSource(module))
    reading.passing = Passing::Opaque;
  return reading;
}

static bool importsUnseenModule(const Module &module,
                                ArrayRef<const Module *> imports) {
  return llvm::any_of(module.declarations(), [&](const Declaration &import) {
    return import.kind == DeclarationKind::Import && import.name &&
           !isToolchainModule(module.context[import.name]) &&
           llvm::none_of(imports, [&](const Module *other) {
             return other->name == import.name;
           });
  });
}

LenientReading::LenientReading(const Module &module,
                               ArrayRef<const Module *> imports,
                               const Reading &proven)
    : reading(proven) {
  const Context &context = module.context;
  if (proven.passing != Passing::Opaque &&
      PassingEvidence(module).allowsOpaque()) {
    reading.passing = Passing::Opaque;
    suppositions.emplace_back(
        "the SIL was made with -enable-sil-opaque-values");
  }

  // Only the optimizer prints effects.
  bool importsUnseen = importsUnseenModule(module, imports);
  bool mayInlineUnseen =
      importsUnseen &&
      llvm::any_of(module.functions(), [](const Function &function) {
        return !function.effects.empty();
      });
  for (const Declaration &type : module.declarations())
    if (type.name && type.hasMembers() &&
        (mayInlineUnseen || findStandardDeclaration(context[type.name])))
      reading.possibleHomonyms.push_back(type.name);
  if (!reading.possibleHomonyms.empty())
    suppositions.emplace_back(
        "inlined code means another module's type of that name");

  if (NameId real = context.findName("CGFloat"); real && importsUnseen) {
    reading.homonyms.push_back(real);
    suppositions.emplace_back(
        "an imported module gives 'CGFloat' another tangent");
  }
}
