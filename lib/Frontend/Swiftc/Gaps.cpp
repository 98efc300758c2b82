// What a valid module may leave open, but swiftc needs.

#include "Gaps.h"
#include "../Drafts/Drafts.h"
#include "witness/IR/Builders/FunctionBuilder.h"
#include "llvm/Support/FormatVariadic.h"

using namespace witness;

Gaps Gaps::of(const Module &module) {
  Gaps gaps;
  for (const Function &function : module.functions())
    if (function.body && hasForwardUse(module.context, *function.body))
      gaps.bodies.insert(function.body);
  if (module.isCanonical())
    for (const Witness &witness : module.witnesses())
      if (witness.isDefinition && !(witness.jvp && witness.vjp))
        gaps.witnesses.insert(witness.key());
  return gaps;
}

Gaps Gaps::builtInto(const Module &module, const Gaps &loaded) {
  Gaps gaps = of(module);
  for (const Body *body : loaded.bodies)
    gaps.bodies.erase(body);
  for (const Witness &witness : module.witnesses())
    if (!(witness.jvp || witness.vjp) ||
        loaded.witnesses.contains(witness.key()))
      gaps.witnesses.erase(witness.key());
  return gaps;
}

/// Gives none if no function can have the type.
static FunctionRef addStub(Builder &builder, NameId original,
                           DerivativeKind kind, TypeId type, size_t index) {
  Context &context = builder.context;
  std::string name =
      llvm::formatv("{0}_no_{1}_{2}", context[original], spell(kind), index);
  while (builder.module.findFunction(context.getName(name)))
    name += '_';
  FunctionBuilder stub(builder, name, type, {Linkage::Private});
  std::string message = "the witness has no " + spell(kind).upper();
  stub.instruction(Opcode::CondFail,
                   {stub.integerLiteral(builtinType(context, "Int1"), -1),
                    Operand::string(message)});
  stub.unreachable();
  return stub.finish().ok() ? FunctionRef{context.getName(name), type}
                            : FunctionRef();
}

std::unique_ptr<Module> witness::fillGaps(const Module &module,
                                          const Gaps &gaps,
                                          TypedModuleOptions options) {
  ModuleDraft draft(module);
  for (Function &function : draft.all<Function>())
    if (gaps.bodies.contains(function.body))
      function.body = orderBlocks(module.context, *function.body).finish();
  if (!gaps.witnesses.empty())
    draft.addImport("Builtin");
  std::unique_ptr<Module> result = draft.finish();
  if (gaps.witnesses.empty())
    return result;

  TypedModule typed(module, std::move(options));
  Builder builder(*result);
  for (uint32_t index = 0; index < module.witnesses().size(); ++index) {
    Witness witness = module[WitnessId(index)];
    if (!gaps.witnesses.contains(witness.key()))
      continue;
    for (DerivativeKind kind : derivativeKinds)
      if (TypeId type = typed.derivativeTypeOf(witness, kind);
          type && !witness.derivative(kind))
        witness.derivative(kind) =
            addStub(builder, witness.original.name, kind, type, index);
    result->replace(WitnessId(index), witness);
  }
  return result;
}
