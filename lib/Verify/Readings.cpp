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
/// The types that SIL prints without a parent.
struct UnqualifiedTypes {
  void collect(const mangle::Node &symbol);

  llvm::StringSet<> importedModules = {"_Concurrency", "__C"};
  llvm::StringSet<> all, importedOrLocal, outsideLibrary;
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
    if (!isLocal && parent->kind != mangle::NodeKind::Module)
      continue;
    StringRef text = name->child(0) ? name->child(0)->text : name->text;
    all.insert(text);
    if (isLocal || importedModules.contains(parent->text))
      importedOrLocal.insert(text);
    if (isLocal ||
        (parent->text != "Swift" && parent->text != "_Differentiation"))
      outsideLibrary.insert(text);
  }
}

/// Symbols tell types apart by their modules and their local contexts.
static void findHomonyms(const Module &module, Reading &reading) {
  const Context &context = module.context;
  UnqualifiedTypes mentioned;
  SmallVector<NameId> declared;
  for (const Declaration &declaration : module.declarations()) {
    if (declaration.name && declaration.kind == DeclarationKind::Import)
      mentioned.importedModules.insert(context[declaration.name]);
    else if (declaration.name && declaration.hasMembers())
      declared.push_back(declaration.name);
  }
  Demangler demangler;
  for (const Function &function : module.functions())
    if (const mangle::Node *symbol = demangler.parse(context[function.name]))
      mentioned.collect(*symbol);

  for (NameId name : declared)
    if (mentioned.importedOrLocal.contains(context[name]))
      reading.homonyms.push_back(name);
  // Another file or module may have a type that is named like the library's.
  for (NameId name : declared)
    mentioned.outsideLibrary.erase(context[name]);
  for (StringRef name : mentioned.outsideLibrary.keys())
    if (NameId id = context.findName(name); id && findStandardDeclaration(name))
      reading.homonyms.push_back(id);
  for (const Function &function : module.functions())
    for (NameId name :
         Signature::decode(context, signatureOf(context, function.type))
             .parameterNames(context))
      if (mentioned.all.contains(context[name]))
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

Reading witness::findProvenReading(const Module &module) {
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
