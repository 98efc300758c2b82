// Adds functions and witnesses to a module, and changes them.

#include "witness/IR/Builders/Builder.h"
#include "witness/IR/TypePrinter.h"
#include "witness/IR/TypeSystem/CallTypes.h"

using namespace witness;
using llvm::Twine;
using Code = absl::StatusCode;

bool Builder::checkLinkage(Linkage linkage) {
  return linkage <= lastLinkage || fail("there is no such linkage");
}

bool Builder::checkFunction(StringRef name, TypeId type, Linkage linkage) {
  return checkSymbol(name) && checkType(type) && checkLinkage(linkage) &&
         (isFunctionType(context, type) ||
          fail("'" + spell(context, type) + "' is not a function type"));
}

FunctionId Builder::findFunction(StringRef name) {
  FunctionId id = module.findFunction(context.getName(name));
  if (!id)
    fail("the module has no function '@" + name + "'", Code::kNotFound);
  return id;
}

absl::Status Builder::declareFunction(StringRef name, TypeId type,
                                      Linkage linkage) {
  if (hasFailed() || !checkFunction(name, type, linkage))
    return takeStatus();
  NameId symbol = context.getName(name);
  if (FunctionId earlier = module.findFunction(symbol); !earlier)
    module.add(Function{{symbol, type, linkage}});
  else if (context.canonical(module[earlier].type) != context.canonical(type))
    fail("'@" + name + "' is already declared with another type",
         Code::kAlreadyExists);
  return takeStatus();
}

absl::Status Builder::removeFunctions(ArrayRef<StringRef> symbols) {
  SmallVector<FunctionId> ids;
  for (StringRef name : symbols)
    ids.push_back(findFunction(name));
  if (!hasFailed())
    module.remove(ids);
  return takeStatus();
}

bool Builder::putWitness(const WitnessSpec &spec, Action action) {
  auto refer = [&](StringRef name) {
    FunctionId id = findFunction(name);
    return id ? FunctionRef{module[id].name, module[id].type} : FunctionRef();
  };
  Witness witness{.original = refer(spec.original),
                  .configuration = spec.configuration,
                  .jvp = spec.jvp.empty() ? FunctionRef() : refer(spec.jvp),
                  .vjp = spec.vjp.empty() ? FunctionRef() : refer(spec.vjp),
                  .linkage = spec.linkage,
                  .isDefinition = action != Action::Declare,
                  .isSerialized = spec.isSerialized};
  if (hasFailed() || !checkConfiguration(spec.configuration) ||
      !checkLinkage(spec.linkage))
    return false;
  if (!witness.isDefinition &&
      (witness.jvp || witness.vjp || witness.isSerialized))
    return fail("a declared witness has no derivatives, and is not serialized");

  WitnessId earlier = module.findWitness(witness.key());
  if (!earlier && action == Action::Replace)
    return fail("there is no witness for '@" + spec.original +
                    "' with this key",
                Code::kNotFound);
  if (earlier && action != Action::Replace &&
      (action == Action::Declare || module[earlier].isDefinition))
    return fail("a witness for '@" + spec.original +
                    "' with this key already exists",
                Code::kAlreadyExists);
  if (earlier && action == Action::Define)
    witness.linkage = inheritLinkage(spec.linkage, module[earlier].linkage);
  if (earlier)
    module.replace(earlier, witness);
  else
    module.add(witness);
  return true;
}

absl::Status Builder::declareWitness(const WitnessSpec &spec) {
  putWitness(spec, Action::Declare);
  return takeStatus();
}

absl::Status Builder::defineWitness(const WitnessSpec &spec) {
  putWitness(spec, Action::Define);
  return takeStatus();
}

absl::Status Builder::replaceWitness(const WitnessSpec &spec) {
  putWitness(spec, Action::Replace);
  return takeStatus();
}

absl::Status Builder::removeWitnesses(ArrayRef<WitnessKey> keys) {
  SmallVector<WitnessId> ids;
  for (const WitnessKey &key : keys)
    if (checkConfiguration(key.configuration) &&
        !ids.emplace_back(module.findWitness(key)))
      fail("there is no witness with this key", Code::kNotFound);
  if (hasFailed())
    return takeStatus();
  ++revision;
  module.remove(ids);
  return takeStatus();
}
