// What a module's text means where SIL prints two things alike.

#include "Reading.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/Signature.h"
#include "witness/IR/TypeSystem/StandardLibrary.h"
#include "witness/Mangle/Demangler.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

SmallVector<NameId> witness::namedParametersOf(const Context &context,
                                               TypeId function) {
  SmallVector<NameId> names;
  for (TypeId list : Signature::decode(context, signatureOf(context, function))
                         .parameterLists)
    for (TypeId entry : context[list].children())
      if (TypeNode parameter = context[declaredParameter(context, entry)];
          parameter.is(TypeKind::Named))
        names.push_back(parameter.name());
  return names;
}

namespace {
/// The types that SIL prints without a parent.
struct UnqualifiedTypes {
  void collect(const mangle::Node &symbol);

  llvm::StringSet<> importedModules = {"_Concurrency", "__C"};
  llvm::StringSet<> all, importedOrLocal;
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
  for (const Function &function : module.functions())
    for (NameId name : namedParametersOf(context, function.type))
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
    SmallVector<TypeId, 4> usual = CallTypes::of(context, *type).arguments,
                           opaque =
                               CallTypes::of(context, *type, Passing::Opaque)
                                   .arguments;
    if (usual == opaque)
      continue;
    byAddress |= given == usual;
    if (given != opaque || !context.view(function.attributes).hasFlag("ossa"))
      continue;
    byValue = true;
    genericByValue |= llvm::any_of(given, [&](TypeId argument) {
      return isTypeParameter(context, argument);
    });
  }
}

Reading Reading::shownBy(const Module &module) {
  Reading reading;
  findHomonyms(module, reading);
  if (PassingEvidence seen(module); seen.allowsOpaque() && seen.genericByValue)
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

Reading Reading::withDoubts(const Module &module,
                            ArrayRef<const Module *> imports) const {
  Reading reading = *this;
  if (PassingEvidence(module).allowsOpaque())
    reading.passing = Passing::Opaque;
  reading.mayImportConformance = importsUnseenModule(module, imports);

  // Only the optimizer prints effects.
  bool mayInlineUnseen =
      reading.mayImportConformance &&
      llvm::any_of(module.functions(), [](const Function &function) {
        return !function.effects.empty();
      });
  for (const Declaration &type : module.declarations())
    if (type.name && type.hasMembers() &&
        (mayInlineUnseen || findStandardDeclaration(module.context[type.name])))
      reading.possibleHomonyms.push_back(type.name);
  return reading;
}

std::string Reading::describeDoubts(const Context &context) const {
  SmallVector<std::string> doubts;
  if (passing == Passing::Opaque)
    doubts.emplace_back("the SIL was made with -enable-sil-opaque-values");
  if (possibleHomonyms.size() == 1)
    doubts.push_back("inlined code means another module's '" +
                     context[possibleHomonyms[0]].str() + "'");
  else if (!possibleHomonyms.empty())
    doubts.emplace_back(
        "inlined code means another module's type of that name");
  if (mayImportConformance)
    doubts.emplace_back("an imported module gives 'CGFloat' another tangent");
  return llvm::join(doubts, ", or ");
}
