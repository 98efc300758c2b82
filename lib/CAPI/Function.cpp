// Function bodies in C.

#include "Wrap.h"

using namespace witness;
using namespace witness::capi;

static_assert(WitnessOperandKeyword == int(Operand::Kind::Keyword));

static Context &contextOf(WitnessFunction *function) {
  return function->owner->editor->context;
}

/// Runs one step of building, and reports the function's error if it has one.
template <typename Step>
static auto build(WitnessFunction *function, WitnessStatus *status, Step step) {
  using Result = decltype(step(function->builder));
  if constexpr (std::is_void_v<Result>) {
    build(function, status, [&](FunctionBuilder &f) {
      step(f);
      return true;
    });
  } else {
    if (!mayRun(status, function))
      return Result();
    Result result = step(function->builder);
    const absl::Status &error = function->builder.status();
    return error.ok() || report(status, error) ? result : Result();
  }
}

WitnessFunction *witnessFunctionCreate(WitnessModule *module, const char *name,
                                       WitnessType type,
                                       const WitnessFunctionOptions *options,
                                       WitnessStatus *status) {
  if (!mayRun(status, module))
    return nullptr;
  Builder &b = *module->editor;
  WitnessFunctionOptions given = options ? *options : WitnessFunctionOptions{};
  std::unique_ptr<WitnessFunction> function(new WitnessFunction{
      module,
      {b,
       unwrap(name),
       unwrap(b.context, type),
       {unwrapEnum<Linkage>(given.linkage),
        unwrap(given.attributes, given.numAttributes), given.replace}}});
  return report(status, function->builder.status()) ? function.release()
                                                    : nullptr;
}

void witnessFunctionFinish(WitnessFunction *function, WitnessStatus *status) {
  if (mayRun(status, function))
    report(status, function->builder.finish());
}

void witnessFunctionDestroy(WitnessFunction *function) { delete function; }

WitnessType witnessFunctionTypeOf(WitnessFunction *function, WitnessValue value,
                                  WitnessStatus *status) {
  TypeId type = build(function, status, [&](FunctionBuilder &f) {
    return f.typeOf(unwrap(value));
  });
  return type ? wrap(contextOf(function), type) : WitnessType{};
}

static Operand convertOperand(Context &context, const WitnessOperand &operand) {
  auto kind = unwrapEnum<Operand::Kind>(operand.kind);
  switch (kind) {
  case Operand::Kind::Value:
    return unwrap(operand.value);
  case Operand::Kind::Block:
    return unwrap(operand.block);
  case Operand::Kind::Type:
  case Operand::Kind::FormalType:
  case Operand::Kind::Signature:
    return {kind, unwrap(context, operand.type).index};
  case Operand::Kind::Substitutions:
    return Operand::substitutions(TypeBuilder(context).list(
        unwrap(context, operand.types, operand.count)));
  case Operand::Kind::Flag:
    if (!operand.count)
      return Operand::flag(unwrap(operand.text));
    return operand.indices
               ? Operand::flag(
                     unwrap(operand.text),
                     context.getIndexSubset({operand.indices, operand.count}))
               : Operand(ValueRef());
  default:
    return {kind, uint64_t(operand.number), unwrap(operand.text)};
  }
}

void witnessEmitInstruction(WitnessFunction *function, const char *mnemonic,
                            const WitnessOperand *operands, size_t numOperands,
                            const WitnessType *resultTypes,
                            WitnessValue *results, size_t numResults,
                            WitnessStatus *status) {
  ValueRef first = build(function, status, [&](FunctionBuilder &f) {
    Context &context = contextOf(function);
    return f.instruction(names::toOpcode(context.getName(unwrap(mnemonic))),
                         convertAll(operands, numOperands,
                                    [&](const WitnessOperand &operand) {
                                      return convertOperand(context, operand);
                                    }),
                         unwrap(context, resultTypes, numResults));
  });
  for (size_t index = 0; results && index < numResults; ++index)
    results[index] = first ? wrap(FunctionBuilder::nextResult(first, index))
                           : WitnessValue{};
}

WitnessBlock witnessFunctionEntryBlock(WitnessFunction *function,
                                       WitnessStatus *status) {
  return wrap(build(function, status,
                    [&](FunctionBuilder &f) { return f.entryBlock(); }));
}

WitnessBlock witnessFunctionAddBlock(WitnessFunction *function,
                                     const WitnessType *argumentTypes,
                                     size_t numArguments,
                                     WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.addBlock(unwrap(contextOf(function), argumentTypes, numArguments));
  }));
}

void witnessFunctionSetBlock(WitnessFunction *function, WitnessBlock block,
                             WitnessStatus *status) {
  build(function, status,
        [&](FunctionBuilder &f) { f.setBlock(unwrap(block)); });
}

WitnessValue witnessFunctionArgument(WitnessFunction *function, uint32_t index,
                                     WitnessStatus *status) {
  return wrap(build(function, status,
                    [&](FunctionBuilder &f) { return f.argument(index); }));
}

WitnessValue witnessFunctionBlockArgument(WitnessFunction *function,
                                          WitnessBlock block, uint32_t index,
                                          WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.argument(unwrap(block), index);
  }));
}

WitnessValue witnessEmitInteger(WitnessFunction *function, WitnessType type,
                                int64_t value, WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.integerLiteral(unwrap(contextOf(function), type), value);
  }));
}

WitnessValue witnessEmitFloat(WitnessFunction *function, WitnessType type,
                              double value, WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.floatLiteral(unwrap(contextOf(function), type), value);
  }));
}

WitnessValue witnessEmitBuiltin(WitnessFunction *function, const char *name,
                                const WitnessValue *arguments, size_t count,
                                WitnessType result, WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.builtin(unwrap(name), unwrap(arguments, count),
                     unwrap(contextOf(function), result));
  }));
}

WitnessValue witnessEmitArithmetic(WitnessFunction *function,
                                   const char *operation,
                                   const WitnessValue *arguments, size_t count,
                                   WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.arithmetic(unwrap(operation), unwrap(arguments, count));
  }));
}

WitnessValue witnessEmitStruct(WitnessFunction *function, WitnessType type,
                               const WitnessValue *fields, size_t count,
                               WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.makeStruct(unwrap(contextOf(function), type),
                        unwrap(fields, count));
  }));
}

WitnessValue witnessEmitTuple(WitnessFunction *function,
                              const WitnessValue *elements, size_t count,
                              WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.makeTuple(unwrap(elements, count));
  }));
}

WitnessValue witnessEmitField(WitnessFunction *function, WitnessValue aggregate,
                              const char *name, WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.field(unwrap(aggregate), unwrap(name));
  }));
}

WitnessValue witnessEmitElement(WitnessFunction *function, WitnessValue tuple,
                                uint32_t index, WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.element(unwrap(tuple), index);
  }));
}

WitnessValue witnessEmitAllocStack(WitnessFunction *function, WitnessType type,
                                   WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.allocStack(unwrap(contextOf(function), type));
  }));
}

void witnessEmitDeallocStack(WitnessFunction *function, WitnessValue address,
                             WitnessStatus *status) {
  build(function, status,
        [&](FunctionBuilder &f) { f.deallocStack(unwrap(address)); });
}

WitnessValue witnessEmitLoad(WitnessFunction *function, WitnessValue address,
                             const char *qualifier, WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.load(unwrap(address), unwrap(qualifier));
  }));
}

void witnessEmitStore(WitnessFunction *function, WitnessValue value,
                      WitnessValue address, const char *qualifier,
                      WitnessStatus *status) {
  build(function, status, [&](FunctionBuilder &f) {
    f.store(unwrap(value), unwrap(address), unwrap(qualifier));
  });
}

WitnessValue witnessEmitFunctionRef(WitnessFunction *function, const char *name,
                                    WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.functionRef(unwrap(name));
  }));
}

WitnessValue witnessEmitApply(WitnessFunction *function, WitnessValue callee,
                              const WitnessValue *arguments,
                              size_t numArguments,
                              const WitnessType *substitutions,
                              size_t numSubstitutions, WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.apply(
        unwrap(callee), unwrap(arguments, numArguments),
        unwrap(contextOf(function), substitutions, numSubstitutions));
  }));
}

WitnessValue
witnessEmitPartialApply(WitnessFunction *function, WitnessValue callee,
                        const WitnessValue *captures, size_t numCaptures,
                        const WitnessType *substitutions,
                        size_t numSubstitutions, WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.partialApply(
        unwrap(callee), unwrap(captures, numCaptures),
        unwrap(contextOf(function), substitutions, numSubstitutions));
  }));
}

WitnessValue witnessEmitThinToThick(WitnessFunction *function,
                                    WitnessValue thin, WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.thinToThick(unwrap(thin));
  }));
}

WitnessValue witnessEmitWitnessFunction(WitnessFunction *function,
                                        WitnessDerivative kind,
                                        const char *original,
                                        WitnessConfiguration configuration,
                                        WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.witnessFunction(unwrapEnum<DerivativeKind>(kind), unwrap(original),
                             unwrap(contextOf(function), configuration));
  }));
}

WitnessValue witnessEmitDifferentiableFunction(
    WitnessFunction *function, WitnessValue original,
    WitnessConfiguration configuration, WitnessValue jvp, WitnessValue vjp,
    WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.differentiableFunction(unwrap(original),
                                    unwrap(contextOf(function), configuration),
                                    unwrap(jvp), unwrap(vjp));
  }));
}

WitnessValue witnessEmitExtractOriginal(WitnessFunction *function,
                                        WitnessValue bundle,
                                        WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.extractFunction(unwrap(bundle), std::nullopt);
  }));
}

WitnessValue witnessEmitExtractDerivative(WitnessFunction *function,
                                          WitnessValue bundle,
                                          WitnessDerivative kind,
                                          WitnessStatus *status) {
  return wrap(build(function, status, [&](FunctionBuilder &f) {
    return f.extractFunction(unwrap(bundle), unwrapEnum<DerivativeKind>(kind));
  }));
}

void witnessEmitBranch(WitnessFunction *function, WitnessBlock target,
                       const WitnessValue *arguments, size_t count,
                       WitnessStatus *status) {
  build(function, status, [&](FunctionBuilder &f) {
    f.branch(unwrap(target), unwrap(arguments, count));
  });
}

void witnessEmitCondBranch(WitnessFunction *function, WitnessValue condition,
                           WitnessBlock ifTrue, WitnessBlock ifFalse,
                           WitnessStatus *status) {
  build(function, status, [&](FunctionBuilder &f) {
    f.condBranch(unwrap(condition), unwrap(ifTrue), unwrap(ifFalse));
  });
}

void witnessEmitReturn(WitnessFunction *function, const WitnessValue *results,
                       size_t count, WitnessStatus *status) {
  build(function, status,
        [&](FunctionBuilder &f) { f.ret(unwrap(results, count)); });
}

void witnessEmitUnreachable(WitnessFunction *function, WitnessStatus *status) {
  build(function, status, [&](FunctionBuilder &f) { f.unreachable(); });
}
