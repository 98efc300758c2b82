// Indexes initializers by their type, and tells which only store their
// arguments.

#include "Initializers.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "witness/Transform/Specializer.h"

using namespace witness;

void Initializers::index() {
  byName.emplace();
  const Context &context = interpreter.program.context;
  Demangler demangler;
  for (const Module *module : interpreter.program.modules())
    for (const Function &function : module->functions()) {
      StringRef symbol = context[function.name];
      // This spares demangling nearly all symbols.
      if (!function.body || !symbol.ends_with("fC") ||
          function.linkage == Linkage::Private || isExternal(function.linkage))
        continue;
      const mangle::Node *root = demangler.parse(symbol),
                         *owner = root ? mangle::getContext(*root) : nullptr;
      if (owner && owner->kind == mangle::NodeKind::Extension)
        owner = owner->child(1);
      if (owner && mangle::getBaseName(*root) == "init")
        (*byName)[mangle::getBaseName(*owner)].push_back({function, module});
    }
}

static bool isMemberwise(const Convention &convention, const Body &body,
                         const TypeInfo &type) {
  bool computes =
      body.blocks.size() > 1 ||
      llvm::any_of(body.instructions, [&](const Instruction &instruction) {
        OpKind kind = infoOf(instruction.opcode).kind;
        // That of a class calls the one which fills in the object.
        return kind == OpKind::Builtin || kind == OpKind::CondFail ||
               (kind == OpKind::Apply && !type.is(TypeClass::Class));
      });
  // The last parameter is the metatype.
  return !computes && std::ranges::is_permutation(
                          llvm::to_vector(llvm::map_range(
                              ArrayRef(convention.parameters).drop_back(),
                              std::mem_fn(&Convention::Entry::type))),
                          llvm::to_vector(llvm::map_range(
                              type.members, std::mem_fn(&MemberInfo::type))));
}

SmallVector<Callable, 1> Initializers::find(const TypeInfo &type) {
  const Context &context = interpreter.program.context;
  if (!byName)
    index();
  StringRef name = context[context[type.type].name()];
  auto found = byName->find(name.substr(name.rfind('.') + 1));
  SmallVector<TypeId, 4> arguments = genericArgumentsOf(context, type.type);
  SmallVector<Callable, 1> usable;
  for (const Provided<Function> &function : found == byName->end()
                                                ? ArrayRef<Provided<Function>>()
                                                : found->second) {
    size_t count = countGenericParameters(context, function->type);
    absl::StatusOr<Callable> callable = interpreter.findFunction(
        function->name, function.module, ArrayRef(arguments).take_front(count));
    if (!callable.ok())
      continue;
    const Convention &convention = callable->convention();
    const TypeInfo *result =
        convention.results.size() == 1 ? convention.results[0].type : nullptr;
    if (!result || convention.parameters.empty() ||
        (result != &type &&
         !(result->is(TypeClass::Optional) && result->element == &type)))
      continue;
    if (isMemberwise(convention, *function->body, type))
      return {};
    if (llvm::none_of(convention.parameters,
                      [&](const Convention::Entry &parameter) {
                        return parameter.type == &type ||
                               parameter.type->is(TypeClass::Unknown);
                      }))
      usable.push_back(*callable);
  }
  return usable;
}

ArrayRef<Callable> Initializers::of(const TypeInfo &type) {
  if (!type.is(TypeClass::Struct) && !type.is(TypeClass::Class))
    return {};
  auto [entry, isNew] = known.try_emplace(&type);
  if (isNew)
    entry->second = find(type);
  return entry->second;
}
