// What the checks of witnesses and of bodies share.

#include "ModuleChecks.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

static SmallVector<const Module *>
withImports(const Module &module, ArrayRef<const Module *> imports) {
  SmallVector<const Module *> all(imports);
  all.push_back(&module);
  return all;
}

/// Also a deinitializer.
static bool isInitializer(const Context &context, const Declaration &member) {
  StringRef head = context[member.text].take_until(
      [](char c) { return c == '{' || c == ':'; });
  return member.kind == DeclarationKind::Other &&
         llvm::any_of(llvm::split(head, ' '), [](StringRef word) {
           return word == "deinit" || word.take_while(llvm::isAlnum) == "init";
         });
}

ModuleChecks::ModuleChecks(const Module &module, Context &context,
                           Diagnostics &diagnostics,
                           const VerifyOptions &options, const Reading &reading)
    : module(module), context(context), diagnostics(diagnostics),
      options(options),
      typeSystem(context, withImports(module, options.imports),
                 options.tangentHook),
      types(typeSystem.spaces()), reading(reading) {
  types.catalog.mark(reading.homonyms, &Nominal::isAmbiguous);
  types.catalog.mark(reading.possibleHomonyms, &Nominal::mayHideAnother);
  if (reading.mayImportConformance)
    types.catalog.mark(context.getName("CGFloat"), &Nominal::isAmbiguous);
}

NameId ModuleChecks::findMisleadingParameter(TypeId function) const {
  if (!reading.misleadingParameters.empty())
    for (NameId name : namedParametersOf(context, function))
      if (reading.misleadingParameters.contains(name))
        return name;
  return {};
}

WitnessId ModuleChecks::findWitness(const WitnessKey &key, TypeId original) {
  if (!key.configuration.signature)
    return module.findWitness(key);
  auto minimalKeyOf = [&](const Witness &witness) {
    return typeSystem.minimalKey(witness.key(), witness.original.type);
  };
  WitnessKey wanted = typeSystem.minimalKey(key, original);
  if (WitnessId only = module.findOnlyWitness(key.original))
    return module[only].configuration.signature &&
                   minimalKeyOf(module[only]) == wanted
               ? only
               : WitnessId();
  if (!genericWitnesses) {
    genericWitnesses.emplace();
    for (auto [index, witness] : llvm::enumerate(module.witnesses()))
      if (witness.configuration.signature &&
          !module.findOnlyWitness(witness.original.name))
        genericWitnesses->try_emplace(minimalKeyOf(witness), index);
  }
  auto found = genericWitnesses->find(wanted);
  return found == genericWitnesses->end() ? WitnessId() : found->second;
}

std::string ModuleChecks::spell(TypeId type) const {
  return spellBriefly(context, type);
}

std::string ModuleChecks::spellInScope(TypeId type) const {
  if (context[type].size > limits::messageLength)
    return spell(type);
  Signature scope =
      Signature::decode(context, signatureOf(context, currentType));
  SmallVector<TypeId> parameters;
  for (TypeId list : scope.parameterLists)
    for (TypeId entry : context[list].children())
      parameters.push_back(declaredParameter(context, entry));
  TypeId named = substitute(context, type, scope, parameters);
  return spell(named ? named : type);
}

void ModuleChecks::noteAt(Diagnostic &diagnostic, Location location,
                          const char *message) const {
  if (module.context.sources.hasText(location))
    diagnostic.note(location, message);
}

bool ModuleChecks::checkReference(const FunctionRef &reference,
                                  const Symbol *declaration, StringRef kind,
                                  TypeId written) {
  if (!declaration) {
    if (options.hasAllItems)
      report(Diag::UndefinedSymbol, reference.location, kind,
             context[reference.name]);
    return false;
  }
  auto typeOf = [&](TypeId type) {
    return kind == "function" ? symbolTypeOf(context, type)
                              : context.canonical(type);
  };
  if (!written || written == declaration->type ||
      findMisleadingParameter(declaration->type) ||
      mayBeSame(types, typeOf(written), typeOf(declaration->type),
                types.environmentOf({}), Strictness::Exact))
    return true;
  Diagnostic &error =
      report(Diag::ReferenceType, reference.location, context[reference.name])
          .note({}, "declared: {0}", spell(declaration->type))
          .note({}, "written:  {0}", spell(written));
  noteAt(error, declaration->location, "the declaration is here");
  return false;
}

bool ModuleChecks::checkFunctionRef(const FunctionRef &reference,
                                    bool mayBeUndeclared) {
  FunctionId id = module.findFunction(reference.name);
  return (!id && mayBeUndeclared) ||
         checkReference(reference, id ? &module[id] : nullptr, "function",
                        reference.type);
}

bool ModuleChecks::checkGlobalRef(const FunctionRef &reference,
                                  bool isAddress) {
  GlobalId id = module.findGlobal(reference.name);
  TypeId written = reference.type;
  if (isAddress && written && context[written].is(TypeKind::Address))
    written = context[written][0];
  return checkReference(reference, id ? &module[id] : nullptr, "global",
                        written);
}

bool ModuleChecks::checkIndices(const FunctionType &original,
                                const Configuration &configuration,
                                Location location) {
  auto check = [&](StringRef noun, ArrayRef<uint32_t> indices, size_t count,
                   const char *counting) {
    if (indices.empty())
      report(Diag::EmptyIndices, location, noun);
    else if (indices.back() >= count)
      report(Diag::IndexOutOfRange, location, noun, indices.back(),
             counted(count, noun))
          .note({}, counting);
    return !indices.empty() && indices.back() < count;
  };
  bool areParametersValid =
      check("parameter", context[configuration.parameters],
            original.parameters.size(),
            "parameters count from 0, and '@out' results are not among them");
  return check("result", context[configuration.results],
               semanticResults(context, original).size(),
               "results count from 0: formal results, then inout parameters, "
               "then yields") &&
         areParametersValid;
}

TypeId ModuleChecks::originalTypeOf(NameId original, TypeId written) {
  TypeId type = symbolTypeOf(context, written);
  // Only a function that takes a function can be such a thunk, and few do.
  std::optional<FunctionType> thunk = FunctionType::decode(context, type);
  if (!thunk || thunk->parameters.empty())
    return type;
  TypeId &last = thunk->parameters.back();
  std::optional<FunctionType> wrapped =
      FunctionType::decode(context, Slot::decode(context, last).type);
  FunctionId id = wrapped ? module.findFunction(original) : FunctionId();
  if (!id ||
      !context.view(module[id].attributes).hasFlag("reabstraction_thunk"))
    return type;
  if (!wrapped->findAttribute(context, Modifier::Differentiable))
    wrapped->attributes.push_back(names::differentiableReverse);
  last = replaceSlotType(context, last, wrapped->encode(context));
  TypeId marked = thunk->encode(context);
  return context[marked].exceedsLimits() ? type : context.canonical(marked);
}

/// swiftc prints the declarations of one file, which another may extend. It
/// prints their initializers too, so a struct or a class that has none was
/// written as SIL, where a module is one file.
bool ModuleChecks::mayConformElsewhere(TypeId type) {
  const Declaration *declaration = types.catalog.find(type)->declaration;
  return !declaration || declaration->kind == DeclarationKind::Enum ||
         llvm::any_of(declaration->members, [&](const Declaration &member) {
           return isInitializer(context, member);
         });
}

bool ModuleChecks::checkDifferentiable(Derivation &derivation,
                                       Location location) {
  bool isValid = true;
  for (Selected &selected : derivation.selected) {
    TypeId type = selected.slot.type, extensible = selected.tangent.extensible;
    if (selected.tangent.type)
      continue;
    if (extensible &&
        (!options.hasAllItems || mayConformElsewhere(extensible))) {
      selected.tangent = {
          types.unknown(context.getMember(type, names::tangentVector)),
          extensible};
      selected.layout = {Layout::Trivial, extensible};
      continue;
    }
    // An inout parameter is a result too, and one error is enough.
    if (selected.isSelectedInout || diagnostics.isFull())
      continue;
    isValid = false;
    Diagnostic &error = report(Diag::NotDifferentiable, location,
                               selected.isParameter ? "parameter" : "result",
                               selected.index, spellInScope(type));
    if (isTypeParameter(context, type))
      error.note({}, "the signature does not require '{0} : Differentiable'",
                 spellInScope(type));
    else if (extensible)
      error.note({},
                 "if another file makes '{0}' conform to 'Differentiable', "
                 "give its SIL with -I",
                 spell(extensible));
  }
  return isValid && !derivation.findNonDifferentiable();
}

void ModuleChecks::checkDerivative(DerivativeCheck &check,
                                   const Derivation &derivation,
                                   DerivativeKind kind, TypeId actual,
                                   Location location) {
  std::string difference = check.findDifference(kind, actual);
  if (!difference.empty())
    report(Diag::DerivativeType, location, witness::spell(kind).upper(),
           difference)
        .note({}, "expected: {0}", spell(derivation.derivativeType(kind)))
        .note({}, "actual:   {0}", spell(actual));
}

void ModuleChecks::leaveUnchecked(Location location, TypeId doubt) {
  // Name the type, and not its tangent or its arguments.
  if (TypeId inner = types.findUnknown(doubt))
    doubt = inner;
  while (context[doubt].is(TypeKind::Member) &&
         context[doubt].name() == names::tangentVector)
    doubt = context[doubt][0];
  const Nominal *nominal = types.catalog.find(doubt);
  using enum Unchecked::Cause;
  if (!nominal)
    return unchecked.add(Unchecked::Subject::Derivatives, location,
                         spell(doubt), Opaque);
  bool isAmbiguous =
      nominal->isAmbiguous ||
      reading.misleadingParameters.contains(context[nominal->path].name());
  unchecked.add(Unchecked::Subject::Derivatives, location, spell(nominal->path),
                isAmbiguous          ? Ambiguous
                : nominal->isKnown() ? Declared
                                     : Undeclared);
}

void ModuleChecks::leaveKeyUnchecked(Unchecked::Subject subject,
                                     Location location, NameId original) {
  Demangler demangler;
  const mangle::Node *symbol = demangler.parse(context[original]);
  StringRef name = symbol ? mangle::getBaseName(*symbol) : "";
  unchecked.add(subject, location, name.empty() ? context[original] : name,
                Unchecked::Cause::LongSignature);
}
