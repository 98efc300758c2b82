// What the checks of witnesses and of bodies share.

#include "ModuleChecks.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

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
      typed(module, {options.imports, options.tangentHook, reading, &context}),
      types(typed.rules.types) {}

std::string ModuleChecks::spell(TypeId type) const {
  return spellBriefly(context, type);
}

std::string ModuleChecks::spellInScope(TypeId type) const {
  if (!type)
    return "some type";
  if (context[type].size > limits::messageLength)
    return spell(type);
  return spell(
      nameParameters(context, type, signatureOf(context, currentType)));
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
      typed.findMisleadingParameter(declaration->type) ||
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
      nominal->isAmbiguous || typed.reading.misleadingParameters.contains(
                                  context[nominal->path].name());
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
